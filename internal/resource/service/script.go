package service

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/sys/process"
)

// ScriptOptions say how an init script is run.
type ScriptOptions struct {
	OpenRC bool
	// Arguments follow each verb.
	Arguments []string
	// Pattern, if set, is looked for in the command lines of processes, in place of asking the script.
	Pattern string
	// Pause is the time between the stop and the start of a restart.
	Pause *time.Duration
	// Runlevels is empty for the usual ones.
	Runlevels []string
}

// Script is a Service that has a file in /etc/init.d, under OpenRC or System V's init.
type Script struct {
	// Last is the output of the last program that changed anything, or nil.
	Last *process.Output

	host    resource.Host
	name    string
	options ScriptOptions
	crashed bool // as OpenRC last said
}

// NewScript returns a script by its name.
func NewScript(h resource.Host, name string, options ScriptOptions) (*Script, error) {
	if options.OpenRC && len(options.Runlevels) == 0 {
		options.Runlevels = []string{"default"}
	}
	return &Script{host: h, name: name, options: options}, resource.CheckNames(append([]string{name}, options.Runlevels...)...)
}

// Name implements Service.
func (s *Script) Name() string { return s.name }

func (s *Script) path() string { return s.host.Root + "/etc/init.d/" + s.name }

func (s *Script) exists() bool { return !strings.Contains(s.name, "/") && isRegular(s.path()) }

// Exists implements Service.
func (s *Script) Exists(context.Context) (bool, error) { return s.exists(), nil }

// Masked implements Service.
func (s *Script) Masked(context.Context) (bool, error) {
	return false, errors.New("only systemd can mask a service")
}

func (s *Script) run(ctx context.Context, verb Verb) (process.Output, error) {
	argv := []string{s.path(), string(verb)}
	if s.options.OpenRC {
		argv = []string{"rc-service", s.name, string(verb)}
	} else if s.host.Root == "" && s.host.Has("service") { // it gives the daemon a clean environment
		argv = []string{"service", s.name, string(verb)}
	}
	return s.host.Run(ctx, append(argv, s.options.Arguments...)...)
}

// Activity implements Service.
func (s *Script) Activity(ctx context.Context) (Activity, error) {
	running, err := s.isRunning(ctx)
	if running {
		return Running, err
	}
	return Stopped, err
}

func (s *Script) isRunning(ctx context.Context) (bool, error) {
	if !s.exists() {
		return false, nil
	}
	if s.options.Pattern != "" {
		return s.anyProcessMatches(), nil
	}
	output, err := s.run(ctx, "status")
	s.crashed = s.options.OpenRC && strings.Contains(output.Stdout+output.Stderr, "status: crashed")
	// Some scripts exit with 0 whatever they find.
	status := strings.ReplaceAll(strings.ToLower(output.Stdout), strings.ToLower(s.name), "")
	mentions := func(text string) bool { return strings.Contains(status, text) }
	saysStopped := strings.Count(status, "\n") <= 1 && slices.ContainsFunc([]string{"not running", "stopped", "dead"}, mentions)
	return output.ExitCode == 0 && !saysStopped, err
}

func (s *Script) anyProcessMatches() bool {
	paths, _ := filepath.Glob(s.host.Root + "/proc/[0-9]*/cmdline")
	return slices.ContainsFunc(paths, func(path string) bool {
		content, _ := os.ReadFile(path) // the process may have ended
		line := strings.ReplaceAll(string(content), "\x00", " ")
		// A `drover call` on this host has the pattern in its own command line.
		return strings.Contains(line, s.options.Pattern) && !strings.Contains(line, "pattern=")
	})
}

// Boot implements Service.
func (s *Script) Boot(context.Context) (Boot, error) {
	if s.isEnabled() {
		return Enabled, nil
	}
	return Disabled, nil
}

// isEnabled reads the links that start the service: in each of the runlevels, or else in any.
func (s *Script) isEnabled() bool {
	if len(s.options.Runlevels) == 0 {
		return s.startsIn("?")
	}
	return !slices.ContainsFunc(s.options.Runlevels, func(level string) bool { return !s.startsIn(level) })
}

func (s *Script) startsIn(level string) bool {
	if s.options.OpenRC {
		_, err := os.Lstat(s.host.Root + "/etc/runlevels/" + level + "/" + s.name)
		return err == nil
	}
	links, _ := filepath.Glob(s.host.Root + "/etc/rc" + level + ".d/S[0-9][0-9]" + s.name)
	return len(links) > 0
}

// Do implements Service.
func (s *Script) Do(ctx context.Context, verb Verb) error {
	switch {
	case verb == Enable || verb == Disable:
		return s.link(ctx, verb)
	case s.crashed: // OpenRC will not start what it believes it has started
		s.crashed = false
		if err := s.Do(ctx, "zap"); err != nil {
			return err
		}
	// Not every script knows restart; OpenRC's also restarts what depends on the service.
	case verb == Restart && (!s.options.OpenRC || s.options.Pause != nil):
		return s.stopAndStart(ctx)
	}
	output, err := s.run(ctx, verb)
	s.Last = &output
	if err == nil && output.ExitCode != 0 {
		return unableTo(verb, s.name, output)
	}
	return err
}

func (s *Script) stopAndStart(ctx context.Context) error {
	if err := s.Do(ctx, Stop); err != nil {
		return err
	}
	if s.options.Pause != nil {
		if err := delay.Sleep(ctx, *s.options.Pause); err != nil {
			return err
		}
	}
	return s.Do(ctx, Start)
}

// link runs commands until the script is enabled or disabled.
func (s *Script) link(ctx context.Context, verb Verb) error {
	for _, argv := range s.linkCommands(verb) {
		output, err := s.host.Run(ctx, argv...)
		if err := cmp.Or(err, resource.Failure(argv, output)); err != nil {
			return err
		}
		s.Last = &output
		if s.isEnabled() == (verb == Enable) {
			break
		}
	}
	return nil
}

func (s *Script) linkCommands(verb Verb) [][]string {
	levels, rcVerb, setting := s.options.Runlevels, "add", "on"
	if verb == Disable {
		rcVerb, setting = "delete", "off"
	}
	switch {
	case s.options.OpenRC:
		return [][]string{append([]string{"rc-update", rcVerb, s.name}, levels...)}
	case s.host.Has("chkconfig"):
		argv := resource.Argv{"chkconfig"}
		argv.Flag(len(levels) > 0, "--level", strings.Join(levels, ""))
		return [][]string{{"chkconfig", "--add", s.name}, append(argv, s.name, setting)}
	}
	// "defaults" makes the links if there are none, and "enable" turns them on.
	return [][]string{{"update-rc.d", s.name, "defaults"}, append([]string{"update-rc.d", s.name, string(verb)}, levels...)}
}

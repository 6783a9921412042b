package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module/managed"
	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/sys/process"
)

type scriptArgs struct {
	Arguments string `arg:"arguments" alias:"args" doc:"Further words for an init script."`
	Pattern   string `arg:"pattern" doc:"For an init script without a status: the service runs if a process's command line holds this."`
	Sleep     *int   `arg:"sleep" doc:"For an init script: the seconds between the stop and the start of a restart."`
}

// script is a service that has a file in /etc/init.d, under OpenRC or System V's init.
type script struct {
	tool.Host
	scriptArgs
	name      string
	openRC    bool
	crashed   bool            // as OpenRC last said
	runlevels []string        // empty for the usual ones
	last      *process.Output // of the last program that changed anything
}

func (s *script) path() string { return s.Root + "/etc/init.d/" + s.name }

func (s *script) exists() bool {
	return !strings.Contains(s.name, "/") && managed.Peek(s.path(), true).IsRegular()
}

func (s *script) reach(ctx context.Context, g goal) (*result, error) {
	if g.State == "" && g.Enabled == nil {
		return nil, errors.New("one of the following is required: state, enabled")
	}
	if err := tool.CheckNames(append([]string{s.name}, s.runlevels...)...); err != nil {
		return nil, err
	}
	if !s.exists() {
		return nil, notFound(s.name)
	}
	r := &result{Name: &s.name, State: g.endState(), Enabled: g.Enabled}
	if r.Changed = g.Enabled != nil && *g.Enabled != s.isEnabled(); r.Changed && !s.Check {
		if err := s.setEnabled(ctx, *g.Enabled); err != nil {
			return nil, err
		}
	}
	if g.State == "" {
		return r, nil
	}
	running, err := s.isRunning(ctx)
	verb := g.action(running)
	if err != nil || verb == "" {
		return r, err
	}
	if r.Changed = true; s.Check {
		return r, nil
	}
	if s.crashed { // OpenRC will not start what it believes it has started
		if err := s.control(ctx, "zap"); err != nil {
			return nil, err
		}
	}
	return r, s.control(ctx, verb)
}

func (s *script) run(ctx context.Context, verb string) (process.Output, error) {
	arguments, err := words.Split(s.Arguments)
	if err != nil {
		return process.Output{}, fmt.Errorf("arguments: %w", err)
	}
	argv := []string{s.path(), verb}
	if s.openRC {
		argv = []string{"rc-service", s.name, verb}
	} else if s.Root == "" && s.Has("service") { // it gives the daemon a clean environment
		argv = []string{"service", s.name, verb}
	}
	return s.Run(ctx, append(argv, arguments...)...)
}

func (s *script) control(ctx context.Context, verb string) error {
	// Not every script knows restart; OpenRC's also restarts what depends on the service.
	if verb == "restart" && (!s.openRC || s.Sleep != nil) {
		if err := s.control(ctx, "stop"); err != nil {
			return err
		}
		if s.Sleep != nil {
			if err := tool.Sleep(ctx, time.Duration(*s.Sleep)*time.Second); err != nil {
				return err
			}
		}
		verb = "start"
	}
	output, err := s.run(ctx, verb)
	if s.last = &output; err == nil && output.ExitCode != 0 {
		return fmt.Errorf("Unable to %s service %s: %s", verb, s.name, output.Stdout+output.Stderr)
	}
	return err
}

func (s *script) isRunning(ctx context.Context) (bool, error) {
	if s.Pattern != "" {
		return s.anyProcessMatches(), nil
	}
	output, err := s.run(ctx, "status")
	s.crashed = s.openRC && strings.Contains(output.Stdout+output.Stderr, "status: crashed")
	// Some scripts exit with 0 whatever they find.
	said := strings.ReplaceAll(strings.ToLower(output.Stdout), strings.ToLower(s.name), "")
	denies := strings.Count(said, "\n") <= 1 && slices.ContainsFunc([]string{"not running", "stopped", "dead"}, func(text string) bool {
		return strings.Contains(said, text)
	})
	return output.ExitCode == 0 && !denies, err
}

func (s *script) anyProcessMatches() bool {
	paths, _ := filepath.Glob(s.Root + "/proc/[0-9]*/cmdline")
	return slices.ContainsFunc(paths, func(path string) bool {
		content, _ := os.ReadFile(path) // the process may have ended
		line := strings.ReplaceAll(string(content), "\x00", " ")
		// A `drover call` on this host has the pattern in its own command line.
		return strings.Contains(line, s.Pattern) && !strings.Contains(line, "pattern=")
	})
}

func (s *script) levels() []string {
	if s.openRC && len(s.runlevels) == 0 {
		return []string{"default"}
	}
	return s.runlevels
}

// isEnabled reads the links that start the service: in each of the runlevels, or else in any.
func (s *script) isEnabled() bool {
	startsIn := func(level string) bool {
		if s.openRC {
			return managed.Peek(s.Root+"/etc/runlevels/"+level+"/"+s.name, false) != nil
		}
		links, _ := filepath.Glob(s.Root + "/etc/rc" + level + ".d/S[0-9][0-9]" + s.name)
		return len(links) > 0
	}
	if len(s.levels()) == 0 {
		return startsIn("?")
	}
	return !slices.ContainsFunc(s.levels(), func(level string) bool { return !startsIn(level) })
}

func (s *script) setEnabled(ctx context.Context, enabled bool) error {
	pick := func(on, off string) string { return map[bool]string{true: on, false: off}[enabled] }
	var commands [][]string
	switch {
	case s.openRC:
		commands = [][]string{append([]string{"rc-update", pick("add", "delete"), s.name}, s.levels()...)}
	case s.Has("chkconfig"):
		argv := tool.Argv{"chkconfig"}
		argv.Flag(len(s.runlevels) > 0, "--level", strings.Join(s.runlevels, ""))
		commands = [][]string{{"chkconfig", "--add", s.name}, append(argv, s.name, pick("on", "off"))}
	default: // "defaults" makes the links if there are none, and "enable" turns them on
		commands = [][]string{{"update-rc.d", s.name, "defaults"}, append([]string{"update-rc.d", s.name, pick("enable", "disable")}, s.runlevels...)}
	}
	for _, argv := range commands {
		output, err := s.Run(ctx, argv...)
		if err = cmp.Or(err, tool.Failure(argv, output)); err != nil {
			return err
		}
		if s.last = &output; s.isEnabled() == enabled {
			break
		}
	}
	return nil
}

package service

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/managed"
	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/sys/process"
)

type unitArgs struct {
	Name string `arg:"name" alias:"service,unit" doc:"The service, or any one unit of systemd."`
	goal
	Masked       *bool  `arg:"masked" doc:"Whether systemd should refuse to start it."`
	DaemonReload bool   `arg:"daemon_reload" alias:"daemon-reload" doc:"Have systemd read its files again first."`
	DaemonReexec bool   `arg:"daemon_reexec" alias:"daemon-reexec" doc:"Have systemd execute itself again first."`
	Scope        string `arg:"scope" choices:"system,user,global" default:"system" doc:"The system's units, this user's, or those of all users."`
	Force        bool   `arg:"force" doc:"Replace links that are in systemd's way."`
	NoBlock      bool   `arg:"no_block" doc:"Queue the job with systemd, and do not wait for it."`
}

func (a *unitArgs) check() error {
	if i := strings.IndexAny(a.Name, "*?["); i >= 0 {
		return fmt.Errorf("This module does not currently support using glob patterns, found '%c' in service name: %s", a.Name[i], a.Name)
	}
	i := slices.Index([]bool{a.State != "", a.Enabled != nil, a.Masked != nil}, true)
	if i >= 0 && a.Name == "" {
		return fmt.Errorf("missing parameter(s) required by '%s': name", []string{"state", "enabled", "masked"}[i])
	}
	return nil
}

// unit is one run of the systemd module.
type unit struct {
	tool.Host
	*unitArgs
	result result
	// fileState is the answer of `systemctl is-enabled`, and links are those that enable it.
	fileState, links string
	isUsable         bool // as its exit code says
}

func runSystemd(ctx context.Context, h tool.Host, args *unitArgs) (*result, error) {
	if err := args.check(); err != nil {
		return nil, err
	}
	u := &unit{Host: h, unitArgs: args, result: result{Status: value.NewDict(0)}}
	if err := u.reloadManager(ctx); err != nil {
		return nil, err
	}
	if args.Name == "" {
		return &u.result, nil
	}
	u.result.Name = &args.Name
	for _, step := range []func(context.Context) error{u.inspect, u.mask, u.enable, u.bringToState} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return &u.result, nil
}

func (u *unit) systemctl(ctx context.Context, words ...string) (process.Output, error) {
	argv := tool.Argv{"systemctl"}
	argv.Flag(u.Scope != "system", "--"+u.Scope)
	argv.Flag(u.NoBlock, "--no-block")
	argv.Flag(u.Force, "--force")
	command, err := u.Command(append(argv, words...)...)
	if err != nil {
		return process.Output{}, err
	}
	if _, ok := u.Env.Lookup("XDG_RUNTIME_DIR"); !ok { // sudo drops it, and the user's manager is found by it
		command.Env = command.Env.With(fmt.Sprintf("XDG_RUNTIME_DIR=/run/user/%d", os.Geteuid()))
	}
	return process.Run(ctx, command)
}

// isFile reports whether the unit is named by the path of its file.
func (u *unit) isFile() bool {
	return filepath.IsAbs(u.Name) && managed.Peek(u.Root+u.Name, true).IsRegular()
}

// unitName is what systemd calls the unit. It would take a path for a mount point.
func (u *unit) unitName() string {
	if u.isFile() {
		return filepath.Base(u.Name)
	}
	return u.Name
}

// change applies a verb to the unit, unless this is a dry run.
func (u *unit) change(ctx context.Context, verb string) error {
	u.result.Changed = true
	if u.Check {
		return nil
	}
	operand := u.unitName()
	if verb == "enable" { // given a path, it links the file too
		operand = u.Name
	}
	output, err := u.systemctl(ctx, verb, "--", operand)
	if err == nil && output.ExitCode != 0 {
		return fmt.Errorf("Unable to %s service %s: %s", verb, u.Name, output.Stdout+output.Stderr)
	}
	return err
}

// isOffline reports whether there is no manager to talk to by design, as when an image is built.
func (u *unit) isOffline() bool {
	offline, _ := u.Env.Lookup("SYSTEMD_OFFLINE")
	first := managed.Peek("/proc/1/root/.", true)
	return offline == "1" || first != nil && !first.SameFile(managed.Peek("/", true))
}

func (u *unit) reloadManager(ctx context.Context) error {
	var verbs tool.Argv
	verbs.Flag(u.DaemonReload && !u.Check, "daemon-reload")
	verbs.Flag(u.DaemonReexec && !u.Check, "daemon-reexec")
	for _, verb := range verbs {
		output, err := u.systemctl(ctx, verb)
		if err != nil {
			return err
		}
		if output.ExitCode != 0 && !u.isOffline() {
			return fmt.Errorf("failure %d during %s: %s", output.ExitCode, verb, output.Stderr)
		}
	}
	return nil
}

// inspect asks its two questions at once. The UnitFileState property cannot stand
// for the second: it is cached, and does not know of init scripts' links.
func (u *unit) inspect(ctx context.Context) error {
	var wait sync.WaitGroup
	var fileErr error
	if u.Enabled != nil || u.Masked != nil {
		wait.Go(func() { fileErr = u.readFileState(ctx) })
	}
	output, err := u.systemctl(ctx, "show", "--", u.unitName())
	wait.Wait()
	if err = cmp.Or(err, fileErr); err != nil {
		return err
	}
	u.result.Status = parseProperties(output.Stdout)
	if u.result.Status.Len() == 0 && u.State != "" && !u.isOffline() {
		return fmt.Errorf("Service is in unknown state: %s", strings.TrimSpace(output.Stderr))
	}
	if reason := u.result.Status.Text("LoadError"); reason != "" && !slices.Contains([]string{"masked", "not-found"}, u.result.Status.Text("LoadState")) {
		return fmt.Errorf("Error loading unit file '%s': %s", u.Name, reason)
	}
	return nil
}

func (u *unit) readFileState(ctx context.Context) error {
	output, err := u.systemctl(ctx, "is-enabled", "--full", "--", u.unitName())
	u.fileState, u.links, _ = strings.Cut(strings.TrimSpace(output.Stdout), "\n")
	u.isUsable = output.ExitCode == 0
	return err
}

// parseProperties reads `systemctl show`, in which only a command can span lines.
func parseProperties(text string) *value.Dict {
	properties := value.NewDict(256)
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		name, content, ok := strings.Cut(line, "=")
		if strings.HasPrefix(name, "Exec") && strings.HasPrefix(content, "{") && !strings.HasSuffix(content, "}") {
			if end := strings.Index(text, " }\n"); end > len(line) {
				content, rest = text[len(name)+1:end+2], text[end+3:]
			}
		}
		if text = rest; ok {
			properties.Set(name, strings.TrimSpace(content))
		}
	}
	return properties
}

func (u *unit) script() *script {
	return &script{Host: u.Host, name: strings.TrimSuffix(u.Name, ".service")}
}

func (u *unit) checkExists() error {
	loaded := u.result.Status.Text("LoadState")
	if loaded == "" { // there is no manager to ask, but its files can be read
		loaded = cmp.Or(u.fileState, "not-found")
	}
	if loaded == "not-found" && !u.script().exists() && !u.isFile() {
		return notFound(u.Name)
	}
	return nil
}

func (u *unit) mask(ctx context.Context) error {
	if u.Masked == nil || *u.Masked == (u.fileState == "masked") {
		return nil
	}
	if err := u.change(ctx, map[bool]string{true: "mask", false: "unmask"}[*u.Masked]); err != nil || u.Enabled == nil {
		return err
	}
	return u.readFileState(ctx)
}

func (u *unit) isEnabled() bool {
	switch u.fileState {
	case "alias", "indirect": // such as sshd on Debian, which is enabled under the name ssh
		return u.links != ""
	case "enabled-runtime":
		return false
	case "", "not-found": // an init script that systemd has yet to read
		return u.Scope == "system" && u.script().isEnabled()
	}
	return u.isUsable
}

func (u *unit) enable(ctx context.Context) error {
	if u.Enabled == nil {
		return nil
	}
	u.result.Enabled = u.Enabled
	if err := u.checkExists(); err != nil || u.isEnabled() == *u.Enabled {
		return err
	}
	return u.change(ctx, map[bool]string{true: "enable", false: "disable"}[*u.Enabled])
}

func (u *unit) bringToState(ctx context.Context) error {
	if u.State == "" {
		return nil
	}
	u.result.State = u.State
	active := u.result.Status.Text("ActiveState")
	if active == "" {
		u.Warn("Target is a chroot or systemd is offline. This can lead to false positives or prevent the init system tools from working.")
		return nil
	}
	if err := u.checkExists(); err != nil {
		return err
	}
	u.result.State = u.endState()
	running := slices.Contains([]string{"active", "activating", "reloading", "refreshing"}, active)
	if verb := u.action(running || active == "deactivating" && u.State == "stopped"); verb != "" {
		return u.change(ctx, verb)
	}
	return nil
}

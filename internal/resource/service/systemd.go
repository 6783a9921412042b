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
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/process"
)

// UnitOptions say how systemctl is run.
type UnitOptions struct {
	// Scope is "user" or "global", or else the system's.
	Scope string
	// Force replaces links that are in the way.
	Force bool
	// NoBlock queues a job, and does not wait for it.
	NoBlock bool
	// Runtime makes a change that lasts only until the next boot.
	Runtime bool
}

func (o UnitOptions) isSystem() bool { return o.Scope != "user" && o.Scope != "global" }

// Unit is a Service under systemd. It caches systemd's answers, so use it for only one call.
type Unit struct {
	host    resource.Host
	name    string
	options UnitOptions

	properties *value.Dict
	file       *unitFile
}

// unitFile is the answer of `systemctl is-enabled`.
type unitFile struct {
	state string
	// links are those that enable it.
	links string
	// isUsable is what the exit code says.
	isUsable bool
}

// NewUnit returns a unit by its name, or by the path of its file.
func NewUnit(h resource.Host, name string, options UnitOptions) *Unit {
	return &Unit{host: h, name: name, options: options}
}

// Name implements Service.
func (u *Unit) Name() string { return u.name }

func systemctl(ctx context.Context, h resource.Host, options UnitOptions, words ...string) (process.Output, error) {
	argv := resource.Argv{"systemctl"}
	argv.Flag(!options.isSystem(), "--"+options.Scope)
	argv.Flag(options.NoBlock, "--no-block")
	argv.Flag(options.Runtime, "--runtime")
	argv.Flag(options.Force, "--force")
	command, err := h.Command(append(argv, words...)...)
	if err != nil {
		return process.Output{}, err
	}
	if _, ok := h.Env.Lookup("XDG_RUNTIME_DIR"); !ok { // sudo drops it, and the user's manager is found by it
		command.Env = command.Env.With(fmt.Sprintf("XDG_RUNTIME_DIR=/run/user/%d", os.Geteuid()))
	}
	return process.Run(ctx, command)
}

// TellSystemd gives the manager itself an order, such as daemon-reload, unless this is a dry run.
func TellSystemd(ctx context.Context, h resource.Host, options UnitOptions, order string) error {
	if h.Check {
		return nil
	}
	output, err := systemctl(ctx, h, options, order)
	if err == nil && output.ExitCode != 0 && !isOffline(h) {
		return fmt.Errorf("failure %d during %s: %s", output.ExitCode, order, output.Stderr)
	}
	return err
}

// isOffline reports whether there is no manager to talk to by design, as when an image is built.
func isOffline(h resource.Host) bool {
	if offline, _ := h.Env.Lookup("SYSTEMD_OFFLINE"); offline == "1" {
		return true
	}
	first, firstErr := os.Stat("/proc/1/root/.")
	own, ownErr := os.Stat("/")
	return firstErr == nil && ownErr == nil && !os.SameFile(first, own)
}

// isFile reports whether the unit is named by the path of its file.
func (u *Unit) isFile() bool { return filepath.IsAbs(u.name) && isRegular(u.host.Root+u.name) }

// unitName is what systemd calls the unit. It would take a path for a mount point.
func (u *Unit) unitName() string {
	if u.isFile() {
		return filepath.Base(u.name)
	}
	return u.name
}

// Inspect runs in parallel the queries that Ensure will need for a goal, and returns the unit's properties.
func (u *Unit) Inspect(ctx context.Context, goal Goal) (*value.Dict, error) {
	var asking sync.WaitGroup
	var fileErr error
	if goal.Enabled != nil || goal.Masked != nil {
		asking.Go(func() { fileErr = u.readFile(ctx) })
	}
	err := u.readProperties(ctx, goal.Run != "")
	asking.Wait()
	return u.properties, cmp.Or(err, fileErr)
}

func (u *Unit) readProperties(ctx context.Context, needsManager bool) error {
	if u.properties != nil {
		return nil
	}
	output, err := systemctl(ctx, u.host, u.options, "show", "--", u.unitName())
	if err != nil {
		return err
	}
	u.properties = parseProperties(output.Stdout)
	if u.properties.Len() == 0 && needsManager && !isOffline(u.host) {
		return fmt.Errorf("Service is in unknown state: %s", strings.TrimSpace(output.Stderr))
	}
	reason := u.properties.Text("LoadError")
	if reason != "" && !slices.Contains([]string{"masked", "not-found"}, u.properties.Text("LoadState")) {
		return &LoadError{u.name, reason}
	}
	return nil
}

// LoadError is a unit whose file systemd cannot use.
type LoadError struct{ Name, Reason string }

func (e *LoadError) Error() string {
	return fmt.Sprintf("Error loading unit file '%s': %s", e.Name, e.Reason)
}

// readFile runs `systemctl is-enabled`. The property UnitFileState is not enough: it is cached, and
// ignores init scripts' links.
func (u *Unit) readFile(ctx context.Context) error {
	if u.file != nil {
		return nil
	}
	output, err := systemctl(ctx, u.host, u.options, "is-enabled", "--full", "--", u.unitName())
	state, links, _ := strings.Cut(strings.TrimSpace(output.Stdout), "\n")
	u.file = &unitFile{state, links, output.ExitCode == 0}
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
		if ok {
			properties.Set(name, strings.TrimSpace(content))
		}
		text = rest
	}
	return properties
}

// script is the init script that systemd may have yet to read.
func (u *Unit) script() *Script {
	return &Script{host: u.host, name: strings.TrimSuffix(u.name, ".service")}
}

// property returns one of the unit's properties, even if its file cannot be loaded.
func (u *Unit) property(ctx context.Context, name string) (string, error) {
	err := u.readProperties(ctx, false)
	if _, isLoadError := errors.AsType[*LoadError](err); isLoadError {
		err = nil
	}
	return u.properties.Text(name), err
}

// Exists implements Service.
func (u *Unit) Exists(ctx context.Context) (bool, error) {
	loaded, err := u.property(ctx, "LoadState")
	if err == nil && loaded == "" { // there is no manager to ask, but its files can be read
		err = u.readFile(ctx)
		loaded = cmp.Or(u.file.state, "not-found")
	}
	return loaded != "not-found" || u.script().exists() || u.isFile(), err
}

// Activity implements Service.
func (u *Unit) Activity(ctx context.Context) (Activity, error) {
	state, err := u.property(ctx, "ActiveState")
	switch state {
	case "":
		return Unknown, err
	case "active", "reloading", "refreshing":
		return Running, err
	case "activating":
		return Starting, err
	case "deactivating":
		return Stopping, err
	}
	return Stopped, err
}

// Boot implements Service.
func (u *Unit) Boot(ctx context.Context) (Boot, error) {
	if err := u.readFile(ctx); err != nil {
		return Disabled, err
	}
	switch state := u.file.state; {
	case state == "" || state == "not-found":
		if !u.options.isSystem() {
			return Disabled, nil
		}
		return u.script().Boot(ctx)
	case state == "enabled-runtime":
		return Unlinked, nil
	// Debian's sshd is an alias, and is enabled under the name ssh.
	case (state == "alias" || state == "indirect") && u.file.links == "":
		return Unlinked, nil
	case u.file.isUsable:
		return Enabled, nil
	}
	return Disabled, nil
}

// Masked implements Service.
func (u *Unit) Masked(ctx context.Context) (bool, error) {
	err := u.readFile(ctx)
	return u.file.state == "masked", err
}

// Do implements Service.
func (u *Unit) Do(ctx context.Context, verb Verb) error {
	operand := u.unitName()
	switch verb {
	case Enable: // given a path, it links the file too
		operand = u.name
	case Mask, Unmask:
		u.file = nil
	default:
	}
	output, err := systemctl(ctx, u.host, u.options, string(verb), "--", operand)
	if err == nil && output.ExitCode != 0 {
		return unableTo(verb, u.name, output)
	}
	return err
}

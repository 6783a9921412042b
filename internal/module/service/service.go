// Package service holds the modules that start, stop and enable services, under
// systemd, OpenRC or System V's init scripts.
package service

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/managed"
	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource/facts"
)

// Modules returns the package's modules.
func Modules() []*module.Module { return modulesAt("") }

func modulesAt(root string) []*module.Module {
	return append(saltFunctions(root),
		tool.Define(root, module.Spec{Name: "service", Summary: "Manage a service with the host's own service manager."}, runService),
		tool.Define(root, module.Spec{Name: "systemd_service", Aliases: []string{"systemd"}, Summary: "Manage a systemd unit."}, runSystemd),
		tool.Define(root, module.Spec{Name: "sysvinit", Summary: "Manage a service by its init script."}, runSysvinit),
		tool.Define(root, module.Spec{Name: "service_facts", Summary: "List the services and their states, as the fact `services`."}, runFacts),
	)
}

// goal is what a task wants of a service.
type goal struct {
	State   string `arg:"state" choices:"reloaded,restarted,started,stopped" doc:"started and stopped act only if they must; the others always do, and start a service that is stopped."`
	Enabled *bool  `arg:"enabled" doc:"Whether it should start at boot."`
}

// action returns the verb that reaches the state, or "" if none is needed.
func (g goal) action(running bool) string {
	switch {
	case g.State == "stopped" && running:
		return "stop"
	case g.State == "stopped" || g.State == "":
		return ""
	case !running:
		return "start"
	}
	return map[string]string{"restarted": "restart", "reloaded": "reload"}[g.State]
}

// endState is how a result names the state.
func (g goal) endState() string {
	if g.State == "restarted" || g.State == "reloaded" {
		return "started"
	}
	return g.State
}

type serviceArgs struct {
	unitArgs
	scriptArgs
	Runlevel string `arg:"runlevel" doc:"OpenRC's runlevel for the service, if not default."`
	Use      string `arg:"use" default:"auto" doc:"The manager to use: systemd, openrc, sysvinit, or service for whichever runs."`
}

type result struct {
	module.Result
	Name    *string     `json:"name"`
	State   string      `json:"state,omitempty"`
	Enabled *bool       `json:"enabled,omitempty"`
	Status  *value.Dict `json:"status,omitempty"`
}

func runService(ctx context.Context, h tool.Host, args *serviceArgs) (*result, error) {
	manager := args.Use
	if manager == "auto" {
		manager = facts.ServiceManager(h.Root, h.Env)
	}
	switch manager {
	case "systemd", "systemd_service", "ansible.builtin.systemd", "ansible.builtin.systemd_service":
		args.warnOfScriptOptions(h)
		return runSystemd(ctx, h, &args.unitArgs)
	case "launchd", "bsdinit", "smf", "openwrt_init", "dinit":
		return nil, fmt.Errorf("services under %s are not supported: run its own tool with the command module", manager)
	}
	if manager != "sysvinit" && runsSystemd(h) {
		r, err := runSystemd(ctx, h, &args.unitArgs)
		if r != nil {
			r.Status = nil
		}
		return r, err
	}
	if err := args.checkWithoutSystemd(); err != nil {
		return nil, err
	}
	s := &script{Host: h, scriptArgs: args.scriptArgs, name: args.Name, openRC: manager != "sysvinit" && runsOpenRC(h)}
	if s.openRC && args.Runlevel != "" {
		s.runlevels = []string{args.Runlevel}
	}
	// Under OpenRC, Ansible takes a service that does not exist for a stopped one.
	if s.openRC && !s.exists() && args.State == "stopped" && (args.Enabled == nil || !*args.Enabled) {
		return &result{Name: &s.name, State: args.State, Enabled: args.Enabled}, nil
	}
	return s.reach(ctx, args.goal)
}

func (a *serviceArgs) warnOfScriptOptions(h tool.Host) {
	given := []bool{a.Pattern != "", a.Runlevel != "", a.Sleep != nil, a.Arguments != ""}
	for i, name := range []string{"pattern", "runlevel", "sleep", "arguments"} {
		if given[i] {
			h.Warn("Ignoring %q as it is not used in \"systemd\"", name)
		}
	}
}

func (a *serviceArgs) checkWithoutSystemd() error {
	given := []bool{a.DaemonReexec, a.DaemonReload, a.Force, a.Masked != nil, a.NoBlock, a.Scope != "system"}
	if i := slices.Index(given, true); i >= 0 {
		name := []string{"daemon_reexec", "daemon_reload", "force", "masked", "no_block", "scope"}[i]
		return fmt.Errorf("Unsupported parameters for (service) module: %s, which needs systemd", name)
	}
	if a.Name == "" {
		return errors.New("missing required arguments: name")
	}
	return nil
}

func runsSystemd(h tool.Host) bool {
	return managed.Peek(h.Root+"/run/systemd/system", true) != nil && h.Has("systemctl")
}

func runsOpenRC(h tool.Host) bool { return h.Has("rc-service") && h.Has("rc-update") }

func notFound(name string) error {
	return fmt.Errorf("Could not find the requested service %s: host", name)
}

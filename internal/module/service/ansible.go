package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/facts"
	"example.com/drover/internal/resource/service"
)

// goal is what a task wants of a service.
type goal struct {
	State   string `arg:"state" choices:"reloaded,restarted,started,stopped" doc:"started and stopped act only if they must; the others always do, and start a service that is stopped."`
	Enabled *bool  `arg:"enabled" doc:"Whether it should start at boot."`
}

var verbs = map[string]service.Verb{"started": service.Start, "stopped": service.Stop, "restarted": service.Restart, "reloaded": service.Reload}

func (g goal) asGoal() service.Goal { return service.Goal{Run: verbs[g.State], Enabled: g.Enabled} }

// endState is how a result names the state.
func (g goal) endState() string {
	if g.State == "restarted" || g.State == "reloaded" {
		return "started"
	}
	return g.State
}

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

type scriptArgs struct {
	Arguments string `arg:"arguments" alias:"args" doc:"Further words for an init script."`
	Pattern   string `arg:"pattern" doc:"For an init script without a status: the service runs if a process's command line holds this."`
	Sleep     *int   `arg:"sleep" doc:"For an init script: the seconds between the stop and the start of a restart."`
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

func runService(ctx context.Context, h resource.Host, args *serviceArgs) (*result, error) {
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
	if manager != "sysvinit" && service.RunsSystemd(h) {
		r, err := runSystemd(ctx, h, &args.unitArgs)
		if r != nil {
			r.Status = nil
		}
		return r, err
	}
	if err := args.checkWithoutSystemd(); err != nil {
		return nil, err
	}
	options := service.ScriptOptions{OpenRC: manager != "sysvinit" && service.HasOpenRC(h)}
	if options.OpenRC && args.Runlevel != "" {
		options.Runlevels = []string{args.Runlevel}
	}
	script, err := args.script(h, args.Name, options)
	if err != nil {
		return nil, err
	}
	r := &result{Name: &args.Name, State: args.endState(), Enabled: args.Enabled}
	// Under OpenRC, Ansible takes a service that does not exist for a stopped one.
	wantsNothing := args.State == "stopped" && (args.Enabled == nil || !*args.Enabled)
	if exists, _ := script.Exists(ctx); !exists && options.OpenRC && wantsNothing {
		return r, nil
	}
	r.Changed, err = ensureScript(ctx, h, script, args.goal)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (a *serviceArgs) warnOfScriptOptions(h resource.Host) {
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

func runSystemd(ctx context.Context, h resource.Host, args *unitArgs) (*result, error) {
	if err := args.check(); err != nil {
		return nil, err
	}
	options := service.UnitOptions{Scope: args.Scope, Force: args.Force, NoBlock: args.NoBlock}
	var orders resource.Argv
	orders.Flag(args.DaemonReload, "daemon-reload")
	orders.Flag(args.DaemonReexec, "daemon-reexec")
	for _, order := range orders {
		if err := service.TellSystemd(ctx, h, options, order); err != nil {
			return nil, err
		}
	}
	if args.Name == "" {
		return &result{Status: value.NewDict(0)}, nil
	}
	unit := service.NewUnit(h, args.Name, options)
	wanted := args.asGoal()
	wanted.Masked = args.Masked
	status, err := unit.Inspect(ctx, wanted)
	if err != nil {
		return nil, err
	}
	changes, err := service.Ensure(ctx, h, unit, wanted)
	if err != nil {
		return nil, err
	}
	r := &result{Name: &args.Name, State: args.endState(), Enabled: args.Enabled, Status: status}
	r.Changed = len(changes) > 0
	if !status.Has("ActiveState") { // systemd is not running, so report the state that was asked for
		r.State = args.State
	}
	return r, nil
}

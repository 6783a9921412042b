package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/service"
)

type saltArgs struct {
	Name string `arg:"name,required" doc:"The service."`
}

type saltControlArgs struct {
	saltArgs
	NoBlock       bool `arg:"no_block" doc:"Queue the job with systemd, and do not wait for it."`
	Unmask        bool `arg:"unmask" doc:"Remove a lasting mask first."`
	UnmaskRuntime bool `arg:"unmask_runtime" doc:"Remove a mask that lasts until the next boot first."`
}

type statusArgs struct {
	saltArgs
	signatureArgs
}

type signatureArgs struct {
	Signature string `arg:"sig" doc:"Without systemd, text to look for in the command lines of processes, in place of asking the script."`
}

type powerArgs struct {
	AtTime *int `arg:"at_time" doc:"How many minutes to wait first."`
}

// predicate is a question about one service.
type predicate func(context.Context, service.Service) (bool, error)

func saltFunctions(root string) []*module.Module {
	control := func(name, summary string, g service.Goal) *module.Module {
		signature := "service." + name + " name no_block unmask unmask_runtime"
		return module.Function(signature, summary, func(ctx context.Context, call *module.Call, args *saltControlArgs) (any, error) {
			changes, err := ensure(ctx, call.HostAt(root), args, g)
			return module.Changed(err == nil && len(changes) > 0, err == nil), err
		})
	}
	question := func(name, summary string, holds predicate, want bool) *module.Module {
		return module.Function("service."+name+" name", summary, func(ctx context.Context, call *module.Call, args *saltArgs) (any, error) {
			got, err := ask(ctx, call.HostAt(root), args.Name, "", holds)
			return got == want, err
		})
	}
	list := func(name, summary, state string) *module.Module {
		return module.Function("service."+name, summary, func(ctx context.Context, call *module.Call, _ *struct{}) (any, error) {
			return listServices(ctx, call.HostAt(root), state)
		})
	}
	return append(systemdFunctions(root),
		control("start", "Start a service.", service.Goal{Run: service.Start}),
		control("stop", "Stop a service.", service.Goal{Run: service.Stop}),
		control("restart", "Restart a service.", service.Goal{Run: service.Restart}),
		control("reload", "Have a service read its configuration again.", service.Goal{Run: service.Reload}),
		control("force_reload", "Reload a service, or restart one that cannot be reloaded.", service.Goal{Run: service.ForceReload}),
		control("enable", "Have a service start at boot.", service.Goal{Enabled: new(true)}),
		control("disable", "Keep a service from starting at boot.", service.Goal{Enabled: new(false)}),
		module.Function("service.status name sig", "Say whether a service runs; for a pattern, say so of each that matches.",
			func(ctx context.Context, call *module.Call, args *statusArgs) (any, error) {
				return status(ctx, call.HostAt(root), args.Name, args.Signature)
			}),
		question("enabled", "Say whether a service starts at boot.", isEnabled, true),
		question("disabled", "Say whether a service does not start at boot.", isEnabled, false),
		question("available", "Say whether a service exists.", exists, true),
		question("missing", "Say whether a service does not exist.", exists, false),
		list("get_all", "List the services.", ""),
		list("get_enabled", "List the services that start at boot.", "enabled"),
		list("get_static", "List the services that can be neither enabled nor disabled.", "static"),
		list("get_disabled", "List the services that could start at boot and do not.", "disabled"),
		powerFunction("system.reboot", "Reboot the host.", "-r"),
		powerFunction("system.shutdown", "Shut the host down.", "-h"),
	)
}

func checkName(name string) error {
	if strings.ContainsAny(name, "*?[") {
		return fmt.Errorf("%s is a pattern: name one service", name)
	}
	return resource.CheckNames(name)
}

func find(h resource.Host, name, signature string, options service.UnitOptions) (service.Service, error) {
	if err := resource.CheckNames(name); err != nil {
		return nil, err
	}
	if signature != "" && !service.RunsSystemd(h) {
		return service.NewScript(h, name, service.ScriptOptions{OpenRC: service.HasOpenRC(h), Pattern: signature})
	}
	return service.Find(h, name, options)
}

// open returns a service that is about to be changed. As in Salt, systemd first reloads the unit's
// file if that has changed.
func (a *saltControlArgs) open(ctx context.Context, h resource.Host, signature string, g service.Goal) (service.Service, error) {
	if err := checkName(a.Name); err != nil {
		return nil, err
	}
	s, err := find(h, a.Name, signature, service.UnitOptions{NoBlock: a.NoBlock})
	if unit, isUnit := s.(*service.Unit); isUnit {
		err = unit.Sync(ctx, g)
	}
	return s, err
}

// unmask removes the masks that the arguments ask it to.
func (a *saltControlArgs) unmask(ctx context.Context, h resource.Host) (changes resource.Changes, err error) {
	if !service.RunsSystemd(h) {
		return nil, nil
	}
	if a.Unmask {
		changes, err = setMask(ctx, h, a.Name, false, false)
	}
	if err != nil || !a.UnmaskRuntime {
		return changes, err
	}
	more, err := setMask(ctx, h, a.Name, true, false)
	return append(changes, more...), err
}

func ensure(ctx context.Context, h resource.Host, args *saltControlArgs, g service.Goal) (resource.Changes, error) {
	unmasked, err := args.unmask(ctx, h)
	if err != nil {
		return nil, err
	}
	s, err := args.open(ctx, h, "", g)
	if err != nil {
		return nil, err
	}
	// Unlike Ansible's reload, Salt's does not start a stopped service.
	if g.Run == service.Reload || g.Run == service.ForceReload {
		running, err := isRunning(ctx, s)
		if !running && g.Run == service.ForceReload {
			return unmasked, cmp.Or(err, service.CheckExists(ctx, s))
		}
		if !running {
			return nil, cmp.Or(err, fmt.Errorf("%s is not active, cannot reload: use service.start", args.Name))
		}
	}
	changes, err := service.Ensure(ctx, h, s, g)
	return append(unmasked, changes...), err
}

func ask(ctx context.Context, h resource.Host, name, signature string, holds predicate) (bool, error) {
	s, err := find(h, name, signature, service.UnitOptions{})
	if err != nil {
		return false, err
	}
	return holds(ctx, s)
}

func isRunning(ctx context.Context, s service.Service) (bool, error) {
	activity, err := s.Activity(ctx)
	return activity == service.Running, err
}

// isEnabled reports whether a service starts at boot. As in Salt, a unit that is enabled only until
// the next boot counts too.
func isEnabled(ctx context.Context, s service.Service) (bool, error) {
	boot, err := s.Boot(ctx)
	return boot != service.Disabled, err
}

func exists(ctx context.Context, s service.Service) (bool, error) { return s.Exists(ctx) }

func status(ctx context.Context, h resource.Host, pattern, signature string) (any, error) {
	if !strings.ContainsAny(pattern, "*?[") {
		return ask(ctx, h, pattern, signature, isRunning)
	}
	names, err := listServices(ctx, h, "")
	running := map[string]bool{}
	for _, name := range names {
		if err == nil && pyre.Fnmatch(pattern, name) {
			running[name], err = ask(ctx, h, name, signature, isRunning)
		}
	}
	return running, err
}

// listServices returns the sorted names of the services in a state at boot, or of all.
func listServices(ctx context.Context, h resource.Host, wanted string) (names []string, err error) {
	states, err := service.AtBoot(ctx, h)
	for name, state := range states {
		if wanted == "" || state == wanted {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, err
}

func powerFunction(name, summary, flag string) *module.Module {
	return module.Function(name+" at_time", summary, func(ctx context.Context, call *module.Call, args *powerArgs) (any, error) {
		when := "now"
		if args.AtTime != nil {
			if *args.AtTime < 0 {
				return nil, fmt.Errorf("at_time is %d: give the minutes to wait, 0 or more", *args.AtTime)
			}
			when = "+" + strconv.Itoa(*args.AtTime)
		}
		return call.Change("", func() error {
			_, err := call.Host().Output(ctx, "shutdown", flag, when)
			return err
		})
	})
}

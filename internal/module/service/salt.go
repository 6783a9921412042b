package service

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/tool"
)

type saltArgs struct {
	Name string `arg:"name,required" doc:"The service."`
}

type saltControlArgs struct {
	saltArgs
	NoBlock bool `arg:"no_block" doc:"Queue the job with systemd, and do not wait for it."`
}

type powerArgs struct {
	AtTime *int `arg:"at_time" doc:"How many minutes to wait first."`
}

func saltFunctions(root string) []*module.Module {
	control := func(name, summary string, g goal) *module.Module {
		return module.Function("service."+name+" name no_block", summary, func(ctx context.Context, call *module.Call, args *saltControlArgs) (any, error) {
			unit := unitArgs{Name: args.Name, goal: g, NoBlock: args.NoBlock, Scope: "system"}
			host := tool.Host{Call: call, Root: root}
			if g.State == "reloaded" {
				if err := checkRunning(ctx, host, args.Name); err != nil {
					return nil, err
				}
			}
			r, err := runService(ctx, host, &serviceArgs{unitArgs: unit, Use: "service"})
			return module.Changed(err == nil && r.Changed, err == nil), err
		})
	}
	question := func(name, summary string, ask func(context.Context, tool.Host, string) (any, error)) *module.Module {
		return module.Function("service."+name+" name", summary, func(ctx context.Context, call *module.Call, args *saltArgs) (any, error) {
			if err := tool.CheckNames(args.Name); err != nil {
				return nil, err
			}
			return ask(ctx, tool.Host{Call: call, Root: root}, args.Name)
		})
	}
	list := func(name, summary string, states ...string) *module.Module {
		return module.Function("service."+name, summary, func(ctx context.Context, call *module.Call, _ *struct{}) (any, error) {
			return listServices(ctx, tool.Host{Call: call, Root: root}, states...)
		})
	}
	return []*module.Module{
		control("start", "Start a service.", goal{State: "started"}),
		control("stop", "Stop a service.", goal{State: "stopped"}),
		control("restart", "Restart a service.", goal{State: "restarted"}),
		control("reload", "Have a service read its configuration again.", goal{State: "reloaded"}),
		control("enable", "Have a service start at boot.", goal{Enabled: new(true)}),
		control("disable", "Keep a service from starting at boot.", goal{Enabled: new(false)}),
		question("status", "Say whether a service runs; for a pattern, say so of each that matches.", status),
		question("enabled", "Say whether a service starts at boot.", answering(isEnabled, true)),
		question("disabled", "Say whether a service does not start at boot.", answering(isEnabled, false)),
		question("available", "Say whether a service exists.", answering(exists, true)),
		question("missing", "Say whether a service does not exist.", answering(exists, false)),
		list("get_all", "List the services."),
		list("get_enabled", "List the services that start at boot.", "enabled"),
		list("get_disabled", "List the services that could start at boot and do not.", "disabled"),
		powerFunction("system.reboot", "Reboot the host.", "-r"),
		powerFunction("system.shutdown", "Shut the host down.", "-h"),
	}
}

// checkRunning keeps a reload from starting a service, as Ansible's does and Salt's does not.
func checkRunning(ctx context.Context, h tool.Host, name string) error {
	if err := tool.CheckNames(name); err != nil {
		return err
	}
	running, err := isRunning(ctx, h, name)
	if err == nil && !running {
		err = fmt.Errorf("%s is not active, cannot reload: use service.start", name)
	}
	return err
}

type predicate func(ctx context.Context, h tool.Host, name string) (bool, error)

func answering(holds predicate, want bool) func(context.Context, tool.Host, string) (any, error) {
	return func(ctx context.Context, h tool.Host, name string) (any, error) {
		got, err := holds(ctx, h, name)
		return got == want, err
	}
}

func scriptOf(h tool.Host, name string) *script {
	return &script{Host: h, name: name, openRC: runsOpenRC(h)}
}

func isRunning(ctx context.Context, h tool.Host, name string) (bool, error) {
	if runsSystemd(h) {
		output, err := h.Run(ctx, "systemctl", "is-active", "--", name)
		return output.ExitCode == 0, err
	}
	if s := scriptOf(h, name); s.exists() {
		return s.isRunning(ctx)
	}
	return false, nil
}

func isEnabled(ctx context.Context, h tool.Host, name string) (bool, error) {
	if runsSystemd(h) {
		output, err := h.Run(ctx, "systemctl", "is-enabled", "--", name)
		return output.ExitCode == 0, err
	}
	return scriptOf(h, name).isEnabled(), nil
}

func exists(ctx context.Context, h tool.Host, name string) (bool, error) {
	if runsSystemd(h) {
		text, err := h.Output(ctx, "systemctl", "show", "--property=LoadState", "--", name)
		return !strings.Contains(text, "not-found"), err
	}
	return scriptOf(h, name).exists(), nil
}

func status(ctx context.Context, h tool.Host, pattern string) (any, error) {
	if !strings.ContainsAny(pattern, "*?[") {
		return isRunning(ctx, h, pattern)
	}
	names, err := listServices(ctx, h)
	running := map[string]bool{}
	for _, name := range names {
		if err == nil && pyre.Fnmatch(pattern, name) {
			running[name], err = isRunning(ctx, h, name)
		}
	}
	return running, err
}

// listServices returns the sorted names of the services in some states at boot, or of all.
func listServices(ctx context.Context, h tool.Host, states ...string) (names []string, err error) {
	atBoot := map[string]string{}
	for _, name := range scriptNames(h) {
		atBoot[name] = map[bool]string{true: "enabled", false: "disabled"}[scriptOf(h, name).isEnabled()]
	}
	if runsSystemd(h) {
		rows, err := table(ctx, h, "list-unit-files")
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if row[1] != "generated" { // from an init script, whose links say more
				atBoot[strings.TrimSuffix(row[0], ".service")] = row[1]
			}
		}
	}
	for name, state := range atBoot {
		if len(states) == 0 || slices.Contains(states, state) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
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
			_, err := tool.Host{Call: call}.Output(ctx, "shutdown", flag, when)
			return err
		})
	})
}

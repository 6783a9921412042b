package saltutil

import (
	"context"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func stateControls() []*module.Module {
	return module.NeedingRoots(
		function("state.running concurrent", "Describe the runs of states that are going on.", runningStates),
		function("state.disable states", "Turn off the highstate, some sls files or some state functions.", switchStates(true, "disabled")),
		function("state.enable states", "Turn on what state.disable has turned off.", switchStates(false, "enabled")),
		function("state.list_disabled", "List what state.disable has turned off.", func(_ context.Context, call *module.Call, _ *struct{}) (any, error) {
			return value.Strings(module.DisabledStates(call.Agent)), nil
		}),
	)
}

type runningArgs struct {
	Concurrent bool `arg:"concurrent" doc:"Return an empty list, as a run that may overlap sees it."`
}

func runningStates(_ context.Context, call *module.Call, args *runningArgs) (any, error) {
	if call.StateSystem == nil {
		return nil, module.ErrNoStateSystem
	}
	if args.Concurrent {
		return value.NewList(), nil
	}
	runs, err := call.StateSystem.Running()
	return value.Strings(runs), err
}

type switchArgs struct {
	Names []string `arg:"states,required" doc:"The word highstate, sls names, or functions such as pkg.*, with commas between."`
}

func switchStates(disable bool, word string) func(context.Context, *module.Call, *switchArgs) (any, error) {
	return func(ctx context.Context, call *module.Call, args *switchArgs) (any, error) {
		before := module.DisabledStates(call.Agent)
		after := slices.Clone(before)
		var lines []string
		for _, name := range module.Names(args.Names) {
			if slices.Contains(after, name) == disable {
				lines = append(lines, "Info: "+name+" state already "+word+".")
				continue
			}
			lines = append(lines, "Info: "+name+" state "+word+".")
			after = slices.DeleteFunc(after, func(other string) bool { return other == name })
			if disable {
				after = append(after, name)
			}
		}
		answer := value.DictOf("res", true, "msg", strings.Join(lines, "\n"))
		if slices.Equal(before, after) {
			return answer, nil
		}
		return call.Change(answer, func() error {
			return call.Agent.SetGrains(ctx, value.DictOf(module.DisabledGrain, value.Strings(after)))
		})
	}
}

package slsutil

import (
	"context"
	"errors"
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func existenceFunctions() []*module.Module {
	return []*module.Module{
		hosted("state.sls_exists mods test queue", "Return whether some sls files are there, and render.", slsExists),
		hosted("state.id_exists ids mods test queue", "Return whether some sls files declare some IDs.", idExists),
	}
}

type slsArgs struct {
	Names []string `arg:"mods,required" doc:"The sls names, with commas between."`
	module.StateOptions
}

// show compiles the sls files. If they do not compile, it returns both an error and the list of reasons.
func (a *slsArgs) show(ctx context.Context, call *module.Call, view module.StateView) (*module.Return, error) {
	names := module.Names(a.Names)
	if len(names) == 0 {
		return nil, errors.New("the list of sls names is empty")
	}
	return call.StateSystem.Do(ctx, call, &module.StateRequest{SLS: names, Show: view, StateOptions: a.StateOptions})
}

func slsExists(ctx context.Context, call *module.Call, args *slsArgs) (any, error) {
	shown, err := args.show(ctx, call, module.ShowHigh)
	if shown == nil || errors.Is(err, module.ErrEndlessRendering) {
		return nil, err
	}
	return err == nil, context.Cause(ctx)
}

type idArgs struct {
	IDs []string `arg:"ids,required" doc:"The IDs, with commas between."`
	slsArgs
}

func idExists(ctx context.Context, call *module.Call, args *idArgs) (any, error) {
	shown, err := args.show(ctx, call, module.ShowLow)
	if err != nil {
		return nil, err
	}
	declared := map[string]bool{}
	for _, chunk := range value.AsList(shown.Value) {
		declared[chunk.(*value.Dict).Text("__id__")] = true
	}
	return !slices.ContainsFunc(module.Names(args.IDs), func(id string) bool { return !declared[id] }), nil
}

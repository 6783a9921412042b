// Package saltutil holds Salt's functions over the agent itself: its jobs and events, its grains,
// pillar and configuration, and its runs of states.
package saltutil

import (
	"context"
	"slices"

	"example.com/drover/internal/module"
)

// Modules returns the package's functions.
func Modules() []*module.Module {
	own := slices.Concat(jobFunctions(), refreshFunctions(), eventFunctions(), dataFunctions(), []*module.Module{transportStats()})
	return slices.Concat(module.ForAgent(module.ForDevices, own), []*module.Module{reloadModules()}, configTests(), stateFunctions())
}

// function is module.Function for those that cannot work without an agent.
func function[A any](signature, summary string, run func(context.Context, *module.Call, *A) (any, error)) *module.Module {
	return module.Function(signature, summary, func(ctx context.Context, call *module.Call, args *A) (any, error) {
		if call.Agent == nil {
			return nil, module.ErrNoAgent
		}
		return run(ctx, call, args)
	})
}

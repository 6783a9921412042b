package saltutil

import (
	"context"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

const rescan = "Look again at the user's own modules that the agent has."

func reloadModules() *module.Module {
	m := refreshing("sys.reload_modules", rescan, refreshModules)
	m.Agent = module.AboutAgent
	return m
}

func refreshFunctions() []*module.Module {
	return []*module.Module{
		refreshing("saltutil.refresh_grains", "Collect the grains again, and refresh the pillar.", refreshGrains),
		refreshing("saltutil.refresh_pillar wait timeout", "Fetch the pillar again.",
			func(ctx context.Context, agent module.Agent, _ *waitArgs) (any, error) {
				return true, agent.RefreshPillar(ctx)
			}),
		refreshing("saltutil.refresh_modules", rescan, refreshModules),
		refreshing("saltutil.sync_modules saltenv refresh", "Fetch the user's own modules, and name those that changed.", syncModules),
		refreshing("saltutil.sync_all saltenv refresh", "Fetch the user's own modules, and refresh the pillar.", syncAll),
	}
}

// refreshing makes a function that a dry run skips, because it cannot tell what would change without fetching it.
func refreshing[A any](signature, summary string, run func(context.Context, module.Agent, *A) (any, error)) *module.Module {
	return function(signature, summary, func(ctx context.Context, call *module.Call, args *A) (any, error) {
		if call.Check {
			return module.Skipped("check mode refreshes nothing"), nil
		}
		return run(ctx, call.Agent, args)
	})
}

type waitArgs struct {
	Wait    bool    `arg:"wait" doc:"Has no effect: the function always waits."`
	Timeout float64 `arg:"timeout" doc:"Has no effect: the job's own limit applies."`
}

type refreshGrainsArgs struct {
	Pillar bool `arg:"refresh_pillar" default:"true" doc:"Refresh the pillar too."`
}

func refreshGrains(ctx context.Context, agent module.Agent, args *refreshGrainsArgs) (any, error) {
	if err := agent.RefreshGrains(ctx); err != nil || !args.Pillar {
		return true, err
	}
	return true, agent.RefreshPillar(ctx)
}

func refreshModules(_ context.Context, agent module.Agent, _ *struct{}) (any, error) {
	return true, agent.RefreshModules()
}

type syncArgs struct {
	Saltenv string `arg:"saltenv" doc:"The environment of file_roots."`
	Refresh bool   `arg:"refresh" default:"true" doc:"In sync_all, refresh the pillar too. Modules are usable at once in any case."`
}

// sync fetches the user's modules, and returns those that changed in Salt's form: modules.NAME.
func (a *syncArgs) sync(ctx context.Context, agent module.Agent) (labels []string, err error) {
	changed, err := agent.SyncModules(ctx, a.Saltenv)
	for _, name := range changed {
		labels = append(labels, "modules."+name)
	}
	return labels, err
}

func syncModules(ctx context.Context, agent module.Agent, args *syncArgs) (any, error) {
	changed, err := args.sync(ctx, agent)
	if err != nil {
		return nil, err
	}
	return module.Changed(len(changed) > 0, changed), nil
}

func syncAll(ctx context.Context, agent module.Agent, args *syncArgs) (any, error) {
	changed, err := args.sync(ctx, agent)
	if err == nil && args.Refresh {
		err = agent.RefreshPillar(ctx)
	}
	if err != nil {
		return nil, err
	}
	return module.Changed(len(changed) > 0, value.DictOf("modules", changed)), nil
}

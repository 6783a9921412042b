package saltutil

import (
	"context"

	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func configOf(_ context.Context, call *module.Call) (*value.Dict, error) {
	if call.Agent == nil {
		return nil, module.ErrNoAgent
	}
	return call.Agent.Config(), nil
}

func configFunctions() []*module.Module {
	return []*module.Module{
		module.Function("config.get key default delimiter merge",
			"Return a value from the configuration, the grains or the pillar: the first that has it.", configGet),
		module.Function("config.option value default omit_opts omit_grains omit_pillar", "Return a top key as config.get does.", configOption),
		reading(configOf, "config.items", "Return the agent's configuration.", wholeConfig),
	}
}

func wholeConfig(config *value.Dict, _ *module.Call, _ *struct{}) (any, error) { return config, nil }

// configTests belong to the family test, and so run as its other functions do.
func configTests() []*module.Module {
	return []*module.Module{
		reading(configOf, "test.get_opts", "Return the agent's configuration.", wholeConfig),
		module.Function("test.conf_test", "Return the option test.foo.", func(ctx context.Context, call *module.Call, _ *struct{}) (any, error) {
			return configOption(ctx, call, &optionArgs{Key: "test.foo"})
		}),
	}
}

type layerArgs struct {
	fallback
	OmitConfig bool `arg:"omit_opts" doc:"Do not look in the configuration."`
	OmitGrains bool `arg:"omit_grains" doc:"Do not look in the grains."`
	OmitPillar bool `arg:"omit_pillar" doc:"Do not look in the pillar."`
}

// find returns the first value that keys lead to or, with merge, all of them with the first on top.
func (a *layerArgs) find(ctx context.Context, call *module.Call, keys []string, merge string) (any, error) {
	result, isFound := a.value(call), false
	for _, layer := range []struct {
		from    source
		omitted bool
	}{{configOf, a.OmitConfig || call.Agent == nil}, {grainsOf, a.OmitGrains}, {pillarOf, a.OmitPillar || call.Agent == nil}} {
		if layer.omitted || isFound && merge != "recurse" {
			continue
		}
		data, err := layer.from(ctx, call)
		if err != nil {
			return nil, err
		}
		if v, found := nested.Descend(data, keys); found && isFound {
			result = value.Merged(v, result)
		} else if found {
			result, isFound = v, true
		}
	}
	return result, nil
}

type configGetArgs struct {
	keyArgs
	layerArgs
	Merge string `arg:"merge" choices:"recurse,overwrite" doc:"With recurse, merge the dicts of all three."`
}

func configGet(ctx context.Context, call *module.Call, args *configGetArgs) (any, error) {
	return args.find(ctx, call, args.parts(), args.Merge)
}

type optionArgs struct {
	Key string `arg:"value,required" doc:"The key."`
	layerArgs
}

func configOption(ctx context.Context, call *module.Call, args *optionArgs) (any, error) {
	return args.find(ctx, call, []string{args.Key}, "")
}

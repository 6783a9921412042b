package saltutil

import (
	"context"
	"strings"

	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/pyre"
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
		module.Function("config.get key default delimiter merge omit_opts omit_pillar omit_master omit_grains",
			"Return a value from the configuration, the grains or the pillar: the first that has it.", configGet),
		module.Function("config.option value default omit_opts omit_grains omit_pillar omit_master omit_all wildcard",
			"Return a top key as config.get does.", configOption),
		module.Function("config.merge value default omit_opts omit_master omit_pillar", "Return a top key, with the lists or dicts that have it joined.",
			configMerge),
		reading(configOf, "config.items", "Return the agent's configuration.", wholeConfig),
	}
}

func wholeConfig(config *value.Dict, _ *module.Call, _ *struct{}) (any, error) { return config, nil }

// configTests returns the test.* functions that read the configuration. Like the rest of test.*, they
// are not marked AboutAgent.
func configTests() []*module.Module {
	return []*module.Module{
		reading(configOf, "test.get_opts", "Return the agent's configuration.", wholeConfig),
		module.Function("test.conf_test", "Return the option test.foo.", func(ctx context.Context, call *module.Call, _ *struct{}) (any, error) {
			return configOption(ctx, call, &optionArgs{topKeyArgs: topKeyArgs{Key: "test.foo"}})
		}),
	}
}

// saltDefaults are what Salt falls back on for the settings of its modules.
func saltDefaults(context.Context, *module.Call) (*value.Dict, error) {
	return value.DictOf("hosts.file", "/etc/hosts", "aliases.file", "/etc/aliases", "ca.cert_base_path", "/etc/pki", "test.foo", "unconfigured"), nil
}

type layerArgs struct {
	fallback
	OmitConfig bool `arg:"omit_opts" doc:"Do not look in the configuration."`
	OmitGrains bool `arg:"omit_grains" doc:"Do not look in the grains."`
	OmitPillar bool `arg:"omit_pillar" doc:"Do not look in the pillar."`
	OmitMaster bool `arg:"omit_master" doc:"Has no effect: a host never sees its server's configuration."`
}

// layers returns where to look, first to last.
func (a *layerArgs) layers(call *module.Call) (layers []source) {
	if !a.OmitConfig && call.Agent != nil {
		layers = append(layers, configOf)
	}
	if !a.OmitGrains {
		layers = append(layers, grainsOf)
	}
	if !a.OmitPillar && call.Agent != nil {
		layers = append(layers, pillarOf)
	}
	return append(layers, saltDefaults)
}

// find looks keys up in each layer. Without combine, it returns the first value found. With it, it
// merges all the values, and earlier layers win.
func (a *layerArgs) find(ctx context.Context, call *module.Call, keys []string, combine func(low, high any) any) (any, error) {
	result, isFound := a.value(call), false
	for _, from := range a.layers(call) {
		data, err := from(ctx, call)
		if err != nil {
			return nil, err
		}
		switch v, found := nested.Descend(data, keys); {
		case found && combine == nil:
			return v, nil
		case found && isFound:
			result = combine(value.DeepCopy(v), result)
		case found:
			result, isFound = value.DeepCopy(v), true
		}
	}
	return result, nil
}

type configGetArgs struct {
	keyArgs
	layerArgs
	Merge any `arg:"merge" doc:"With recurse, merge the dicts of all three. With overwrite, the first that has the top key decides."`
}

func configGet(ctx context.Context, call *module.Call, args *configGetArgs) (any, error) {
	keys := strings.Split(args.Key, args.Delimiter)
	switch args.Merge {
	case nil:
		return args.find(ctx, call, keys, nil)
	case "overwrite":
		top, err := args.find(ctx, call, keys[:1], nil)
		if v, found := nested.Descend(top, keys[1:]); found || err != nil {
			return v, err
		}
		return args.value(call), nil
	}
	return args.find(ctx, call, keys, value.Merged)
}

type topKeyArgs struct {
	Key string `arg:"value,required" doc:"The key."`
	layerArgs
}

type optionArgs struct {
	topKeyArgs
	OmitAll  bool `arg:"omit_all" doc:"Look only in Salt's defaults."`
	Wildcard bool `arg:"wildcard" doc:"Take the key for a glob, and return a dict of all that match."`
}

func configOption(ctx context.Context, call *module.Call, args *optionArgs) (any, error) {
	if args.Default == nil && !args.Wildcard { // Salt's config.option treats a default of None as not given
		args.Default = ""
	}
	if args.OmitAll {
		args.OmitConfig = true
		args.OmitGrains = true
		args.OmitPillar = true
	}
	if !args.Wildcard {
		return args.find(ctx, call, []string{args.Key}, nil)
	}
	matches := value.NewDict(0)
	for _, from := range args.layers(call) {
		data, err := from(ctx, call)
		if err != nil {
			return nil, err
		}
		for key, v := range data.Fields() {
			if pyre.Fnmatch(args.Key, key) && !matches.Has(key) {
				matches.Set(key, v)
			}
		}
	}
	if matches.Len() == 0 && args.Default != nil {
		return args.Default, nil
	}
	return matches, nil
}

func configMerge(ctx context.Context, call *module.Call, args *topKeyArgs) (any, error) {
	args.OmitGrains = true
	return args.find(ctx, call, []string{args.Key}, func(low, high any) any {
		switch low := low.(type) {
		case *value.Dict:
			if high, isDict := high.(*value.Dict); isDict {
				low.Update(high)
				return low
			}
		case *value.List:
			if high, isList := high.(*value.List); isList {
				high.Append(low.Items...)
			}
		}
		return high
	})
}

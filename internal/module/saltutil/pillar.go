package saltutil

import (
	"cmp"
	"context"
	"fmt"

	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func pillarOf(ctx context.Context, call *module.Call) (*value.Dict, error) {
	if call.Agent == nil {
		return nil, module.ErrNoAgent
	}
	return call.Agent.Pillar(ctx)
}

func pillarFunctions() []*module.Module {
	const getOrder = " key default merge merge_nested_lists delimiter pillarenv saltenv"
	asItIs := func(pillar *value.Dict) any { return pillar }
	return []*module.Module{
		rendering("pillar.items _args", "Render the pillar anew, and return it.", asItIs),
		rendering("pillar.data _args", "The same as pillar.items.", asItIs),
		rendering("pillar.ls _args", "Render the pillar anew, and return its top keys.", func(pillar *value.Dict) any { return pillar.Keys() }),
		rendering("pillar.obfuscate _args", "Render the pillar anew, and return it with types in place of values.",
			func(pillar *value.Dict) any { return obfuscated(pillar) }),
		reading(pillarOf, "pillar.item _args", "Return some keys of the pillar, as of the last refresh.", item),
		function("pillar.get"+getOrder, "Return one value of the pillar, as of the last refresh.", pillarGet),
		function("pillar.fetch"+getOrder, "The same as pillar.get.", pillarGet),
		reading(pillarOf, "pillar.filter_by lookup_dict pillar merge default base",
			"Return the entry of a table that a value of the pillar selects.", filterByPillar),
		reading(pillarOf, "pillar.keys key delimiter", "Return the keys of a dict in the pillar.", pillarKeys),
		reading(pillarOf, "pillar.raw key", "Return the pillar, or one top key, as of the last refresh.", pillarRaw),
	}
}

type renderArgs struct {
	Keys     []string    `arg:"_args" doc:"The keys to return; all if there are none."`
	Override *value.Dict `arg:"pillar,secret" doc:"Values to lay over the pillar."`
	pillarEnv
}

type pillarEnv struct {
	PillarEnv string `arg:"pillarenv" doc:"The environment of pillar_roots."`
	SaltEnv   string `arg:"saltenv" doc:"The environment, if pillarenv is not given."`
}

func rendering(signature, summary string, show func(*value.Dict) any) *module.Module {
	return module.Function(signature, summary, func(ctx context.Context, call *module.Call, args *renderArgs) (any, error) {
		if call.Agent == nil {
			return nil, module.ErrNoAgent
		}
		pillar, err := call.Agent.RenderPillar(ctx, cmp.Or(args.PillarEnv, args.SaltEnv))
		if err != nil {
			return nil, err
		}
		if args.Override != nil {
			pillar = value.Merged(pillar, args.Override).(*value.Dict)
		}
		if len(args.Keys) > 0 {
			pillar = pick(pillar, args.Keys, ":", "")
		}
		return show(pillar), nil
	})
}

func obfuscated(v any) any {
	if d, ok := v.(*value.Dict); ok {
		hidden := value.NewDict(d.Len())
		for key, inner := range d.All() {
			hidden.Set(key, obfuscated(inner))
		}
		return hidden
	}
	if items, ok := value.Items(v); ok {
		hidden := value.NewList()
		for _, inner := range items {
			hidden.Append(obfuscated(inner))
		}
		return hidden
	}
	return "<" + value.TypeName(v) + ">"
}

type pillarGetArgs struct {
	getArgs
	Merge     bool `arg:"merge" doc:"Lay the value over the default, if both are dicts or both are lists."`
	JoinLists bool `arg:"merge_nested_lists" doc:"With merge, join the lists within those dicts too."`
	pillarEnv
}

func pillarGet(ctx context.Context, call *module.Call, args *pillarGetArgs) (any, error) {
	pillar, err := call.Agent.Pillar(ctx)
	if env := cmp.Or(args.PillarEnv, args.SaltEnv); env != "" {
		pillar, err = call.Agent.RenderPillar(ctx, env)
	}
	if err != nil {
		return nil, err
	}
	v, found := nested.Get(pillar, args.Key, args.Delimiter)
	low, isDict := args.Default.(*value.Dict)
	high, alsoDict := v.(*value.Dict)
	switch {
	case !args.Merge && !found:
		return args.value(call), nil
	case !args.Merge:
		return v, nil
	case !found:
		return value.DeepCopy(args.value(call)), nil
	case isDict && alsoDict:
		return nested.Merge(low, high, "recurse", args.JoinLists)
	}
	return nested.OverDefault(args.Default, v), nil
}

type pillarFilterArgs struct {
	Key string `arg:"pillar,required" doc:"The key of the value to choose by."`
	table
}

func filterByPillar(pillar *value.Dict, _ *module.Call, args *pillarFilterArgs) (any, error) {
	return args.choose(pillar, args.Key)
}

func pillarKeys(pillar *value.Dict, _ *module.Call, args *keyArgs) (any, error) {
	v, found := nested.Get(pillar, args.Key, args.Delimiter)
	if !found {
		return nil, fmt.Errorf("Pillar key not found: %s", args.Key)
	}
	d, isDict := v.(*value.Dict)
	if !isDict {
		return nil, fmt.Errorf("Pillar value in key %s is not a dict", args.Key)
	}
	return d.Keys(), nil
}

type rawArgs struct {
	Key string `arg:"key" doc:"A top key."`
}

func pillarRaw(pillar *value.Dict, _ *module.Call, args *rawArgs) (any, error) {
	if args.Key == "" {
		return pillar, nil
	}
	if v, found := pillar.Field(args.Key); found {
		return v, nil
	}
	return value.NewDict(0), nil
}

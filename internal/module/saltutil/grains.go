package saltutil

import (
	"context"
	"slices"

	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/grains"
)

func grainsOf(ctx context.Context, call *module.Call) (*value.Dict, error) {
	if call.Agent == nil {
		return grains.Collect(ctx), context.Cause(ctx)
	}
	return call.Agent.Grains(), nil
}

func grainReaders() []*module.Module {
	return []*module.Module{
		reading(grainsOf, "grains.items", "Return all the grains.", func(all *value.Dict, _ *module.Call, _ *struct{}) (any, error) { return all, nil }),
		reading(grainsOf, "grains.ls", "Return the names of the grains.", func(all *value.Dict, _ *module.Call, _ *struct{}) (any, error) {
			return slices.SortedStableFunc(slices.Values(all.Keys()), value.CompareKeys), nil
		}),
		reading(grainsOf, "grains.item _args", "Return some grains, by name.", item),
		reading(grainsOf, "grains.get key default delimiter", "Return one grain.", get),
		reading(grainsOf, "grains.fetch key default delimiter", "The same as grains.get.", get),
		reading(grainsOf, "grains.has_value key", "Return whether a grain is there and is not empty or false.", hasValue),
		reading(grainsOf, "grains.equals key value", "Return whether a grain, as text, equals a value.", equals),
		reading(grainsOf, "grains.filter_by lookup_dict grain merge default base", "Return the entry of a table that a grain selects.", filterBy),
	}
}

func hasValue(all *value.Dict, _ *module.Call, args *keyArgs) (any, error) {
	v, _ := nested.Get(all, args.Key, args.Delimiter)
	return value.Truthy(v), nil
}

type equalsArgs struct {
	keyArgs
	Value any `arg:"value" doc:"The value to compare with."`
}

func equals(all *value.Dict, _ *module.Call, args *equalsArgs) (any, error) {
	v, found := nested.Get(all, args.Key, args.Delimiter)
	return found && value.Str(v) == value.Str(args.Value), nil
}

type filterArgs struct {
	Table   *value.Dict `arg:"lookup_dict,required" doc:"The entries, under globs for the grain's value."`
	Grain   string      `arg:"grain" default:"os_family" doc:"The grain to choose by."`
	Merge   *value.Dict `arg:"merge" doc:"Values to lay over the chosen entry."`
	Default any         `arg:"default" default:"default" doc:"The key of the entry to take if none matches."`
	Base    any         `arg:"base" doc:"The key of an entry to lay the chosen one over."`
}

func filterBy(all *value.Dict, _ *module.Call, args *filterArgs) (any, error) {
	grain, found := nested.Get(all, args.Grain, ":")
	chosen := nested.Choose(args.Table, grain, found, args.Default, args.Base)
	if args.Merge.Len() > 0 {
		chosen = value.Merged(chosen, args.Merge)
	}
	return chosen, nil
}

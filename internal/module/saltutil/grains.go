package saltutil

import (
	"context"
	"fmt"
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
		reading(grainsOf, "grains.get key default delimiter ordered", "Return one grain.", getGrain),
		reading(grainsOf, "grains.fetch key default delimiter ordered", "The same as grains.get.", getGrain),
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

type grainArgs struct {
	getArgs
	Ordered bool `arg:"ordered" doc:"Has no effect: a dict always keeps its order."`
}

func getGrain(all *value.Dict, call *module.Call, args *grainArgs) (any, error) {
	return get(all, call, &args.getArgs)
}

// table has the arguments that grains.filter_by and pillar.filter_by share.
type table struct {
	Table   *value.Dict `arg:"lookup_dict,required" doc:"The entries, under globs for the value."`
	Merge   any         `arg:"merge" doc:"A dict to lay over the chosen entry."`
	Default any         `arg:"default" default:"default" doc:"The key of the entry to take if none matches."`
	Base    any         `arg:"base" doc:"The key of an entry to lay the chosen one over."`
}

// choose returns the table's entry for the value at key. As in Salt, merge modifies that entry in
// place, unless there is a base.
func (t table) choose(data *value.Dict, key string) (any, error) {
	by, found := nested.Get(data, key, ":")
	chosen := nested.Choose(t.Table, by, found, t.Default, t.Base)
	if !value.Truthy(t.Merge) {
		return chosen, nil
	}
	over, isDict := value.DeepCopy(t.Merge).(*value.Dict)
	entry, alsoDict := chosen.(*value.Dict)
	switch {
	case !isDict:
		return nil, fmt.Errorf("merge must be a dict, and is of type %s", value.TypeName(t.Merge))
	case chosen == nil:
		return over, nil
	case !alsoDict:
		return nil, fmt.Errorf("merge needs the chosen entry to be a dict, and it is of type %s", value.TypeName(chosen))
	}
	return entry, nested.Update(entry, over, false)
}

type filterArgs struct {
	Grain string `arg:"grain" default:"os_family" doc:"The grain to choose by."`
	table
}

func filterBy(all *value.Dict, _ *module.Call, args *filterArgs) (any, error) {
	return args.choose(all, args.Grain)
}

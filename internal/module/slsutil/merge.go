package slsutil

import (
	"errors"

	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func mergeFunctions() []*module.Module {
	return []*module.Module{
		pure("defaults.merge dest src merge_lists in_place convert_none", "Lay one dict over another, at every depth.", mergeDefaults),
		pure("defaults.update dest defaults merge_lists in_place convert_none", "Lay each value of a dict over the same defaults.", updateDefaults),
		pure("defaults.deepcopy source", "Return a copy that shares nothing.",
			func(args *copyArgs) (any, error) { return value.DeepCopy(args.Source), nil }),
		pure("slsutil.update dest upd recursive_update merge_lists", "Lay one dict over another, in place.", update),
		pure("slsutil.merge obj_a obj_b strategy renderer merge_lists", "Return one dict laid over another.", func(args *mergeArgs) (any, error) {
			return args.merge(args.Low, args.High)
		}),
		pure("slsutil.merge_all lst strategy renderer merge_lists", "Return some dicts, each laid over those before.",
			func(args *mergeAllArgs) (any, error) {
				return args.merge(value.NewDict(0), args.Dicts...)
			}),
	}
}

// asDict accepts only a real dict. An argument of type dict would also accept None and some text.
func asDict(v any) (*value.Dict, error) {
	d, isDict := v.(*value.Dict)
	if !isDict {
		return nil, errors.New("only dicts can be merged, and this is of type " + value.TypeName(v))
	}
	return d, nil
}

type copyArgs struct {
	Source any `arg:"source" doc:"The value to copy."`
}

type destination struct {
	Dest        any  `arg:"dest" doc:"The dict to change."`
	InPlace     bool `arg:"in_place" default:"true" doc:"Change it, rather than a copy."`
	ConvertNone bool `arg:"convert_none" default:"true" doc:"Take None for an empty dict."`
}

func (d destination) dictOf(v any) (*value.Dict, error) {
	if v == nil && d.ConvertNone {
		return value.NewDict(0), nil
	}
	return asDict(v)
}

// open returns the dict to change, and other as a dict.
func (d destination) open(other any) (dest, otherDict *value.Dict, err error) {
	if d.InPlace && d.Dest == nil {
		return nil, nil, errors.New("dest is None, so it cannot be changed in place: give a dict, or in_place=False")
	}
	if !d.InPlace {
		d.Dest = value.DeepCopy(d.Dest)
	}
	if dest, err = d.dictOf(d.Dest); err != nil {
		return nil, nil, err
	}
	otherDict, err = d.dictOf(other)
	return dest, otherDict, err
}

type joining struct {
	JoinLists bool `arg:"merge_lists" doc:"Add to a list the items that it lacks, rather than replace it."`
}

type mergeDefaultsArgs struct {
	destination
	Source any `arg:"src" doc:"The dict to lay over it."`
	joining
}

func mergeDefaults(args *mergeDefaultsArgs) (any, error) {
	dest, source, err := args.open(args.Source)
	if err != nil {
		return nil, err
	}
	return dest, nested.Update(dest, source, args.JoinLists)
}

type updateDefaultsArgs struct {
	destination
	Defaults  any  `arg:"defaults" doc:"What each of its values starts from."`
	JoinLists bool `arg:"merge_lists" default:"true" doc:"Add to a list the items that it lacks, rather than replace it."`
}

func updateDefaults(args *updateDefaultsArgs) (any, error) {
	dest, defaults, err := args.open(args.Defaults)
	if err != nil {
		return nil, err
	}
	for key, v := range dest.All() {
		own, err := args.dictOf(v)
		if err != nil {
			return nil, err
		}
		merged, err := nested.Merge(defaults, own, "recurse", args.JoinLists)
		if err != nil {
			return nil, err
		}
		dest.Set(key, merged)
	}
	return dest, nil
}

type updateArgs struct {
	Dest      any  `arg:"dest" doc:"The dict to change."`
	Source    any  `arg:"upd" doc:"The dict to lay over it."`
	Recursive bool `arg:"recursive_update" default:"true" doc:"Merge the dicts within them too."`
	joining
}

func update(args *updateArgs) (any, error) {
	dest, source, err := destination{Dest: args.Dest, InPlace: true}.open(args.Source)
	switch {
	case err != nil:
		return nil, err
	case args.Recursive:
		return dest, nested.Update(dest, source, args.JoinLists)
	}
	dest.Update(source)
	return dest, nil
}

type strategy struct {
	Strategy string `arg:"strategy" default:"smart" doc:"smart or recurse merges at every depth, overwrite replaces top keys, and list pairs their values."`
	Renderer string `arg:"renderer" doc:"Has no effect: it matters only for yamlex."`
	joining
}

func (s strategy) merge(first any, others ...any) (any, error) {
	merged, err := asDict(first)
	if err != nil {
		return nil, err
	}
	for _, other := range others {
		high, err := asDict(other)
		if err != nil {
			return nil, err
		}
		if merged, err = nested.Merge(merged, high, s.Strategy, s.JoinLists); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

type mergeArgs struct {
	Low  any `arg:"obj_a" doc:"The dict to start from."`
	High any `arg:"obj_b" doc:"The dict to lay over it."`
	strategy
}

type mergeAllArgs struct {
	Dicts []any `arg:"lst,required" doc:"The dicts."`
	strategy
}

package saltutil

import (
	"context"
	"slices"

	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func dataFunctions() []*module.Module {
	private := slices.Concat(module.NeedingRoots(pillarFunctions()...), configFunctions())
	for _, m := range private {
		m.Private = true
	}
	return slices.Concat(grainReaders(), grainWriters(), private)
}

// source gives a host's grains or its pillar.
type source func(context.Context, *module.Call) (*value.Dict, error)

// reading makes a function that computes its answer from a source's data.
func reading[A any](from source, signature, summary string, answer func(*value.Dict, *module.Call, *A) (any, error)) *module.Module {
	return module.Function(signature, summary, func(ctx context.Context, call *module.Call, args *A) (any, error) {
		data, err := from(ctx, call)
		if err != nil {
			return nil, err
		}
		return answer(data, call, args)
	})
}

type delimited struct {
	Delimiter string `arg:"delimiter" default:":" doc:"What separates the parts of a nested key."`
}

type keyArgs struct {
	Key string `arg:"key,required" doc:"The key, which may be nested: a:b."`
	delimited
}

type fallback struct {
	Default any `arg:"default" doc:"What a missing key gives; empty text by default."`
}

func (f fallback) value(call *module.Call) any {
	if call.Given("default") {
		return f.Default
	}
	return ""
}

type getArgs struct {
	keyArgs
	fallback
}

func get(data *value.Dict, call *module.Call, args *getArgs) (any, error) {
	if v, found := nested.Get(data, args.Key, args.Delimiter); found {
		return v, nil
	}
	return args.value(call), nil
}

type itemArgs struct {
	Keys []string `arg:"_args" doc:"The keys, which may be nested."`
	fallback
	delimited
}

func item(data *value.Dict, call *module.Call, args *itemArgs) (any, error) {
	return pick(data, args.Keys, args.Delimiter, args.value(call)), nil
}

func pick(data *value.Dict, keys []string, delimiter string, missing any) *value.Dict {
	picked := value.NewDict(len(keys))
	for _, key := range keys {
		v, found := nested.Get(data, key, delimiter)
		if !found {
			v = missing
		}
		picked.Set(key, v)
	}
	return picked
}

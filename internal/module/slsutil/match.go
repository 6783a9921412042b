package slsutil

import (
	"context"
	"errors"
	"strings"

	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func matchFunctions() []*module.Module {
	all := []*module.Module{
		hosted("match.filter_by lookup tgt_type minion_id merge merge_lists default", "Return the first value whose key is a target that means this host.",
			filterBy),
		hosted("match.search_by lookup tgt_type minion_id", "Return the keys that list a target which means this host.", searchBy),
		hosted("match.ifelse _args", "Given pairs of a target and a value, and then a last value, return the first that applies.", ifElse),
	}
	for _, signature := range []string{
		"compound tgt minion_id", "glob tgt minion_id", "list tgt minion_id", "pcre tgt minion_id", "ipcidr tgt",
		"grain tgt delimiter", "grain_pcre tgt delimiter", "pillar tgt delimiter", "pillar_pcre tgt delimiter",
	} {
		kind, _, _ := strings.Cut(signature, " ")
		run := func(ctx context.Context, call *module.Call, args *targetArgs) (any, error) {
			return call.StateSystem.Matches(ctx, call, module.Target{Kind: kind, Expression: expression(args.Target), Delimiter: args.Delimiter, ID: args.ID})
		}
		all = append(all, hosted("match."+signature, "Return whether a target of the kind "+kind+" means this host.", run))
	}
	return all
}

// expression returns a target as text. A list is taken as a list of ids.
func expression(target any) string {
	var parts []string
	for _, part := range value.AsList(target) {
		parts = append(parts, value.Str(part))
	}
	return strings.Join(parts, ",")
}

type otherID struct {
	ID string `arg:"minion_id" doc:"An id to match in place of the host's own."`
}

type targetArgs struct {
	Target    any    `arg:"tgt,required" doc:"The target."`
	Delimiter string `arg:"delimiter" default:":" doc:"What separates the parts of a nested key."`
	otherID
}

type matcher struct {
	Kind string `arg:"tgt_type" default:"compound" doc:"The kind of the targets."`
	otherID
}

// first returns the index of the first target that matches the host, or -1.
func (m matcher) first(ctx context.Context, call *module.Call, targets []any) (int, error) {
	for i, target := range targets {
		matches, err := call.StateSystem.Matches(ctx, call, module.Target{Kind: m.Kind, Expression: expression(target), ID: m.ID})
		if matches || err != nil {
			return i, err
		}
	}
	return -1, nil
}

type tableArgs struct {
	Table *value.Dict `arg:"lookup,required" doc:"The table."`
	matcher
}

type overlay struct {
	Merge *value.Dict `arg:"merge" doc:"Values to lay over the one that matches."`
	joining
}

// choose returns the value for the first target that matches the host, or else fallback.
func (o overlay) choose(ctx context.Context, call *module.Call, m matcher, targets, values []any, fallback any) (any, error) {
	i, err := m.first(ctx, call, targets)
	switch {
	case err != nil || i < 0:
		return fallback, err
	case o.Merge.Len() == 0:
		return values[i], nil
	case values[i] == nil:
		return o.Merge, nil
	}
	chosen, err := asDict(values[i])
	if err != nil {
		return nil, err
	}
	return nested.Merge(chosen, o.Merge, "recurse", o.JoinLists)
}

type filterArgs struct {
	tableArgs
	overlay
	Default any `arg:"default" default:"default" doc:"The key of the value to take if none matches."`
}

func filterBy(ctx context.Context, call *module.Call, args *filterArgs) (any, error) {
	fallback, _ := args.Table.Lookup(args.Default)
	return args.choose(ctx, call, args.matcher, args.Table.Keys(), args.Table.Values(), fallback)
}

func searchBy(ctx context.Context, call *module.Call, args *tableArgs) (any, error) {
	var keys []any
	for key, targets := range args.Table.All() {
		i, err := args.first(ctx, call, value.AsList(targets))
		if err != nil {
			return nil, err
		}
		if i >= 0 {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, nil
	}
	return keys, nil
}

type ifElseArgs struct {
	Choices []any `arg:"_args" doc:"A target and its value, any number of times, and then the value for other hosts."`
	matcher
	overlay
}

func ifElse(ctx context.Context, call *module.Call, args *ifElseArgs) (any, error) {
	if len(args.Choices)%2 == 0 {
		return nil, errors.New("it takes an odd number of arguments: pairs of a target and a value, and then the value for other hosts")
	}
	var targets, values []any
	for i := 1; i < len(args.Choices); i += 2 {
		targets = append(targets, args.Choices[i-1])
		values = append(values, args.Choices[i])
	}
	return args.choose(ctx, call, args.matcher, targets, values, args.Choices[len(args.Choices)-1])
}

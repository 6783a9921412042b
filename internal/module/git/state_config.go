package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

type configArgs struct {
	Name   string `arg:"name,required" doc:"The setting. In config_unset it is a regular expression."`
	Repo   string `arg:"repo" doc:"The repository."`
	Global bool   `arg:"global" doc:"Change the user's own settings instead."`
	asUser
}

type configSetArgs struct {
	configArgs
	Value    *string `arg:"value" doc:"Its one value."`
	Multivar any     `arg:"multivar" doc:"Its values, in order: a list, or text with commas between."`
}

func configSet(ctx context.Context, call *module.Call, a *configSetArgs) (*module.StateResult, error) {
	var wanted []string
	var shown any
	switch items, isList := value.Items(a.Multivar); {
	case (a.Value == nil) == (a.Multivar == nil):
		return nil, errors.New("Exactly one of 'value' and 'multivar' is required")
	case a.Value != nil:
		wanted, shown = []string{*a.Value}, *a.Value
	case isList:
		for _, item := range items {
			wanted = append(wanted, value.Str(item))
		}
		shown = value.Strings(wanted)
	default:
		wanted = strings.Split(value.Str(a.Multivar), ",")
		shown = value.Strings(wanted)
	}
	settings, err := a.settings(call, a.Repo, a.Global)
	if err != nil {
		return nil, err
	}
	old, err := settings.Get(ctx, a.Name)
	if err != nil {
		return nil, err
	}
	subject, verb := "'"+a.Name+"'", "set to "
	if a.Global {
		subject = "Global key " + subject
	}
	if slices.Equal(old, wanted) {
		return module.Unchanged("%s is already set to %s", subject, value.Repr(shown)), nil
	}
	change := value.DictOf("old", value.Strings(old), "new", value.Strings(wanted))
	if old == nil {
		change.Set("old", nil)
		verb = "added as "
	}
	if call.Check {
		return call.Changes(change, "", subject+" would be "+verb+value.Repr(shown)), nil
	}
	if err := settings.Set(ctx, a.Name, wanted); err != nil {
		return nil, err
	}
	return &module.StateResult{Changes: value.DictOf(a.Name, change), Comment: subject + " was " + verb + value.Repr(shown)}, nil
}

type configUnsetArgs struct {
	configArgs
	Values string `arg:"value_regex" doc:"Remove only the values that match."`
	All    bool   `arg:"all" doc:"Allow several values of one key to be removed."`
}

func configUnset(ctx context.Context, call *module.Call, a *configUnsetArgs) (*module.StateResult, error) {
	settings, err := a.settings(call, a.Repo, a.Global)
	if err != nil {
		return nil, err
	}
	found, err := settings.Find(ctx, "^("+strings.TrimSuffix(strings.TrimPrefix(a.Name, "^"), "$")+")$", a.Values)
	if len(found) == 0 {
		return module.Unchanged("No matching keys are set"), err
	}
	keys, changes := slices.Sorted(maps.Keys(found)), value.NewDict(len(found))
	for _, key := range keys {
		if len(found[key]) > 1 && !a.All {
			return nil, fmt.Errorf("Multiple values are matched for the key %s (set 'all' to True to force removal)", key)
		}
	}
	for _, key := range keys {
		if !call.Check {
			if err := settings.Unset(ctx, key, a.Values); err != nil {
				return &module.StateResult{Changes: changes}, err
			}
		}
		changes.Set(key, value.Strings(found[key]))
	}
	count := strconv.Itoa(len(keys))
	return call.Changes(changes, count+" key(s) had value(s) unset", count+" key(s) would have value(s) unset"), nil
}

package nested

import (
	"errors"
	"slices"

	"example.com/drover/internal/lang/value"
)

var errEndless = errors.New("the dicts to merge are nested too deep, or contain themselves")

// Update lays src over dest at every depth, in place. With joinLists, a list gains the items that it lacks.
// As in Salt, dest then shares with src the values that it did not have.
func Update(dest, src *value.Dict, joinLists bool) error { return update(dest, src, joinLists, 0) }

func update(dest, src *value.Dict, joinLists bool, depth int) error {
	if depth > value.MaxDepth {
		return errEndless
	}
	for key, v := range src.All() {
		old, _ := dest.Lookup(key)
		oldDict, wasDict := old.(*value.Dict)
		if newDict, isDict := v.(*value.Dict); wasDict && isDict {
			if err := update(oldDict, newDict, joinLists, depth+1); err != nil {
				return err
			}
			continue
		}
		oldList, wasList := old.(*value.List)
		if newList, isList := v.(*value.List); wasList && isList && joinLists {
			v = joined(oldList, newList)
		}
		dest.Set(key, v)
	}
	return nil
}

// joined returns first, and then the items of more that first lacks.
func joined(first, more *value.List) *value.List {
	both := value.NewList(slices.Clone(first.Items)...)
	for _, item := range more.Items {
		if !slices.ContainsFunc(first.Items, func(other any) bool { return value.Equal(item, other) }) {
			both.Append(item)
		}
	}
	return both
}

// Merge returns high merged over low by one of Salt's strategies, and changes neither. As in Salt, an
// unknown strategy means recurse.
func Merge(low, high *value.Dict, strategy string, joinLists bool) (*value.Dict, error) {
	merged := value.DeepCopy(low).(*value.Dict)
	switch strategy {
	case "overwrite", "aggregate": // they differ only for the tags of yamlex
		merged.Update(high)
	case "list":
		for key, v := range low.All() {
			if other, found := high.Lookup(key); found {
				merged.Set(key, value.NewList(v, other))
			}
		}
	default:
		return merged, Update(merged, high, joinLists)
	}
	return merged, nil
}

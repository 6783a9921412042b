package jinja

import (
	"errors"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

func extreme(direction int) func(*Call, []any) (any, error) {
	return func(c *Call, items []any) (any, error) {
		if len(items) == 0 {
			return NewUndefined("No aggregated item, sequence was empty."), nil
		}
		keys, err := mapItems(items, sortKey(getter(c.Args[1], nil), c.Bool(0)))
		best := 0
		for i := 1; i < len(items) && err == nil; i++ {
			var order int
			order, err = Compare(keys.Items[i], keys.Items[best])
			if order == direction {
				best = i
			}
		}
		return items[best], err
	}
}

func sortFilter(c *Call, items []any) (any, error) {
	attributes := c.Args[2:]
	if text, ok := c.Args[2].(string); ok {
		attributes = value.Strings(strings.Split(text, ",")).Items
	}
	keys := make([]func(any) (any, error), len(attributes))
	for i, attribute := range attributes {
		keys[i] = sortKey(getter(attribute, nil), c.Bool(1))
	}
	// The key is a tuple even for one attribute, so that equal items need no order.
	return listOf(Sorted(items, func(item any) (_ any, err error) {
		key := make(value.Tuple, len(keys))
		for i := 0; i < len(keys) && err == nil; i++ {
			key[i], err = keys[i](item)
		}
		return key, err
	}, c.Bool(0)))
}

func dictsort(c *Call, input any) (any, error) {
	by := slices.Index([]string{"key", "value"}, c.Text(1))
	if by < 0 {
		return nil, errors.New(`You can only sort by either "key" or "value"`)
	}
	d, err := ToDict(input)
	if err != nil {
		return nil, err
	}
	return listOf(Sorted(pairsOf(d), sortKey(getter(int64(by), nil), c.Bool(0)), c.Bool(2)))
}

func unique(c *Call, input any) (any, error) {
	items, err := Iterate(input)
	if err != nil {
		return nil, err
	}
	// With a list or dict among the items, Ansible compares them all exactly.
	exact := c.Bool(0) || c.Args[1] == nil && slices.ContainsFunc(items, func(item any) bool {
		_, hashable := value.HashKey(item)
		return !hashable
	})
	if list, isList := input.(*value.List); isList && c.Args[1] == nil {
		if plain, err := Plain(list); err == nil && plain == any(list) {
			return list.Distinct(!exact), nil
		}
	}
	get := sortKey(getter(c.Args[1], nil), exact)
	seen := make(map[any]bool, len(items))
	return listOf(keep(items, func(item any) (bool, error) {
		key, err := get(item)
		if err == nil {
			key, err = identity(key)
		}
		if err != nil || seen[key] {
			return false, err
		}
		seen[key] = true
		return true, nil
	}))
}

// identity returns a Go map key for any value. A list or dict with something
// undefined in it equals only itself.
func identity(v any) (any, error) {
	plain, err := Plain(v)
	if err != nil {
		switch v.(type) {
		case *value.List, *value.Dict:
			if IsUndefined(err) {
				return v, nil
			}
		}
		return nil, err
	}
	if key, ok := value.HashKey(plain); ok {
		return key, nil
	}
	type spelled string
	data, err := value.JSONStyle{SortKeys: true}.Append(nil, plain)
	return spelled(data), err
}

var groupFields = []string{"grouper", "list"}

func groupBy(c *Call, items []any) (any, error) {
	get := getter(c.Args[0], c.Args[1])
	keyOf := sortKey(get, c.Bool(2))
	sorted, err := Sorted(items, keyOf, false)
	if err != nil {
		return nil, err
	}
	groups := value.NewList()
	var members *value.List
	var currentKey any
	for _, item := range sorted {
		key, _ := keyOf(item) // Sorted has shown that it does not fail
		if members == nil || !value.Equal(key, currentKey) {
			grouper, _ := get(item)
			members, currentKey = value.NewList(), key
			groups.Append(&namedTuple{Type: "GroupTuple", Names: groupFields, Items: value.Tuple{grouper, members}})
		}
		members.Append(item)
	}
	return groups, nil
}

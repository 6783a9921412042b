package filters

import (
	"errors"
	"slices"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/nested"
	"example.com/drover/internal/lang/value"
)

func listFilters() table {
	return table{
		"unique":               onItems("", func(_ *jinja.Call, items []any) (any, error) { return distinct(items), nil }),
		"union":                onTwoLists(func(a, b []any) []any { return slices.Concat(a, b) }),
		"intersect":            onItems("lst2", keepIfInOther(true)),
		"difference":           onItems("lst2", keepIfInOther(false)),
		"symmetric_difference": onTwoLists(func(a, b []any) []any { return slices.Concat(without(a, b), without(b, a)) }),
		"min":                  onItems("", extreme(-1)),
		"max":                  onItems("", extreme(1)),
		"flatten":              onItems("levels=None, preserve_nulls=False", flatten),
		"sorted_ignorecase":    jinja.NewFilter("", func(c *jinja.Call, input any) (any, error) { return c.Filter("sort", input, nil, nil) }),
		"sequence":             simple(sequence),
		"is_list":              simple(isList).OrIfUndefined(func() any { return false }),
		"traverse":             jinja.NewFilter("key, default=None, delimiter=':'", traverse).Accepting(jinja.NestedUndefined),
	}
}

func onItems(parameters string, run func(c *jinja.Call, items []any) (any, error)) jinja.Filter {
	return jinja.NewFilter(parameters, func(c *jinja.Call, input any) (any, error) {
		items, err := jinja.Iterate(input)
		if err != nil {
			return nil, err
		}
		return run(c, items)
	})
}

func onTwoLists(combine func(a, b []any) []any) jinja.Filter {
	return onItems("lst2", func(c *jinja.Call, items []any) (any, error) {
		others, err := jinja.Iterate(c.Args[0])
		return distinct(combine(items, others)), err
	})
}

// set holds values by Python's equality, lists and dicts among them.
type set struct {
	hashed map[any]bool
	others []any
}

func setOf(items []any) *set {
	s := &set{hashed: map[any]bool{}}
	for _, item := range items {
		s.add(item)
	}
	return s
}

func (s *set) add(v any) {
	if key, ok := value.HashKey(v); ok {
		s.hashed[key] = true
	} else {
		s.others = append(s.others, v)
	}
}

func (s *set) has(v any) bool {
	if key, ok := value.HashKey(v); ok {
		return s.hashed[key]
	}
	return slices.ContainsFunc(s.others, func(other any) bool { return value.Equal(v, other) })
}

// distinct keeps the first of each value. Case counts.
func distinct(items []any) *value.List {
	seen, kept := setOf(nil), value.NewList()
	for _, item := range items {
		if !seen.has(item) {
			seen.add(item)
			kept.Append(item)
		}
	}
	return kept
}

func without(items, unwanted []any) []any {
	return slices.DeleteFunc(slices.Clone(items), setOf(unwanted).has)
}

func keepIfInOther(wanted bool) func(*jinja.Call, []any) (any, error) {
	return func(c *jinja.Call, items []any) (any, error) {
		others, err := jinja.Iterate(c.Args[0])
		isIn := setOf(others).has
		if text, isText := c.Args[0].(string); isText {
			isIn = func(item any) bool {
				found, _ := jinja.Contains(text, item) // what is no text is not in it
				return found
			}
		}
		return distinct(slices.DeleteFunc(slices.Clone(items), func(item any) bool { return isIn(item) != wanted })), err
	}
}

// extreme is Python's min or max, in which case counts.
func extreme(sign int) func(*jinja.Call, []any) (any, error) {
	return func(_ *jinja.Call, items []any) (any, error) {
		if len(items) == 0 {
			return nil, errors.New("the list is empty")
		}
		best := items[0]
		for _, item := range items[1:] {
			order, err := jinja.Compare(item, best)
			if err != nil {
				return nil, err
			}
			if order == sign {
				best = item
			}
		}
		return best, nil
	}
}

func flatten(c *jinja.Call, items []any) (any, error) {
	levels := value.MaxDepth
	if c.Args[0] != nil {
		var err error
		if levels, err = c.Int(0); err != nil {
			return nil, err
		}
	}
	return value.NewList(appendFlat(nil, items, levels, c.Bool(1))...), nil
}

// appendFlat takes a dict for the list of its keys, as Salt does.
func appendFlat(flat, items []any, levels int, keepsNulls bool) []any {
	for _, item := range items {
		inner, isNested := value.Items(item)
		if d, isDict := item.(*value.Dict); isDict {
			inner, isNested = d.Keys(), true
		}
		switch {
		case isNested && levels > 0:
			flat = appendFlat(flat, inner, levels-1, keepsNulls)
		case isNested || keepsNulls || item != nil && item != "None" && item != "null":
			flat = append(flat, item)
		}
	}
	return flat
}

func isList(input any) (bool, error) { return value.TypeName(input) == "list", nil }

func sequence(input any) (any, error) {
	switch input.(type) {
	case *value.List, value.Tuple, *value.Dict:
		return input, nil
	}
	return value.NewList(input), nil
}

func traverse(c *jinja.Call, input any) (_ any, err error) {
	if jinja.IsMapping(input) {
		if input, err = jinja.ToDict(input); err != nil {
			return nil, err
		}
	}
	v, found := nested.Descend(input, nested.Keys(c.Args[0], c.Text(2)))
	if !found {
		return c.Args[1], nil
	}
	return v, nil
}

package filter

import (
	"cmp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// Ansible returns these in the order of a Python set. For text that differs from
// run to run, so we keep the order of the input. For integers it is fixed, and
// may already be in users' files, so we give the same.
func setFilters() filters {
	return filters{
		"union":      setOperation(intUnion, func(a, b []any) []any { return slices.Concat(a, b) }),
		"intersect":  setOperation(intIntersection, func(a, b []any) []any { return without(a, without(a, b)) }),
		"difference": setOperation(intDifference, without),
		"symmetric_difference": setOperation(intSymmetricDifference, func(a, b []any) []any {
			return slices.Concat(without(a, b), without(b, a))
		}),
	}
}

func setTests() tests {
	return tests{
		"subset":   jinja.NewTest("superset", func(c *jinja.Call, input any) (bool, error) { return isSubset(input, c.Args[0]) }),
		"superset": jinja.NewTest("subset", func(c *jinja.Call, input any) (bool, error) { return isSubset(c.Args[0], input) }),
		"contains": jinja.NewTest("value", func(c *jinja.Call, input any) (bool, error) {
			return jinja.Contains(input, c.Args[0])
		}).Accepting(jinja.NestedUndefined),
	}
}

func setOperation(onInts func(a, b *intSet) *intSet, onItems func(a, b []any) []any) jinja.Filter {
	return jinja.NewFilter("other", func(c *jinja.Call, input any) (any, error) {
		a, err := jinja.Iterate(input)
		if err == nil && len(a) == 0 && c.Args[0] == nil {
			return value.NewList(), nil // Ansible never gets as far as looking into None
		}
		b, otherErr := jinja.Iterate(c.Args[0])
		if err = cmp.Or(err, otherErr); err != nil {
			return nil, err
		}
		if allInts(a) && allInts(b) {
			return onInts(newIntSet(a), newIntSet(b)).list(), nil
		}
		seen := set{}
		return value.NewList(slices.DeleteFunc(onItems(a, b), func(v any) bool { return !seen.add(v) })...), nil
	})
}

func allInts(items []any) bool {
	return !slices.ContainsFunc(items, func(v any) bool {
		_, isInt := v.(int64)
		return !isInt
	})
}

func without(items, unwanted []any) []any {
	return slices.DeleteFunc(slices.Clone(items), newSet(unwanted).has)
}

func isSubset(part, whole any) (bool, error) {
	a, err := jinja.Iterate(part)
	b, otherErr := jinja.Iterate(whole)
	return len(without(a, b)) == 0, cmp.Or(err, otherErr)
}

// set holds values of any type, lists and dicts too, without comparing each
// with every other.
type set map[any]bool

func newSet(items []any) set {
	s := make(set, len(items))
	for _, item := range items {
		s.add(item)
	}
	return s
}

func (s set) has(v any) bool { return s[setKey(v, 0)] }

// add reports whether v is new.
func (s set) add(v any) bool {
	before := len(s)
	s[setKey(v, 0)] = true
	return len(s) > before
}

// containerKey spells a list or dict so that equal ones read alike.
type containerKey string

func setKey(v any, depth int) any {
	if key, hashable := value.HashKey(v); hashable {
		return key
	}
	if depth > value.MaxDepth {
		return containerKey("...")
	}
	spell := func(v any) string {
		switch key := setKey(v, depth+1).(type) {
		case containerKey:
			return string(key)
		case nil, string, int64, float64:
			return value.Repr(key)
		}
		return value.Repr(v)
	}
	var parts []string
	items, _ := value.Items(v)
	for _, item := range items {
		parts = append(parts, spell(item))
	}
	if d, ok := v.(*value.Dict); ok {
		for key, item := range d.All() {
			parts = append(parts, spell(key)+":"+spell(item))
		}
		slices.Sort(parts)
	}
	return containerKey(value.TypeName(v) + "(" + strings.Join(parts, ",") + ")")
}

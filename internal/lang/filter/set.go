package filter

import (
	"cmp"
	"slices"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// setFilters returns the set operations. Ansible gives their results in the order of a Python set. For
// text that order varies between runs, so we keep the input's. For integers it is fixed and may
// already be in users' files, so we reproduce it.
func setFilters() filters {
	return filters{
		"union": setOperation(intUnion, (*value.List).Plus),
		"intersect": setOperation(intIntersection, func(a *value.List, b []any) *value.List {
			return value.NewList(without(a.Items, without(a.Items, b))...)
		}),
		"difference": setOperation(intDifference, func(a *value.List, b []any) *value.List { return value.NewList(without(a.Items, b)...) }),
		"symmetric_difference": setOperation(intSymmetricDifference, func(a *value.List, b []any) *value.List {
			return value.NewList(slices.Concat(without(a.Items, b), without(b, a.Items))...)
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

func setOperation(onInts func(a, b *intSet) *intSet, onItems func(a *value.List, b []any) *value.List) jinja.Filter {
	return jinja.NewFilter("other", func(c *jinja.Call, input any) (any, error) {
		a, err := jinja.Iterate(input)
		if err == nil && len(a) == 0 && c.Args[0] == nil {
			return value.NewList(), nil // with an empty input, Ansible never iterates over the None
		}
		b, otherErr := jinja.Iterate(c.Args[0])
		if err = cmp.Or(err, otherErr); err != nil {
			return nil, err
		}
		if allInts(a) && allInts(b) {
			return onInts(newIntSet(a), newIntSet(b)).list(), nil
		}
		list, isList := input.(*value.List)
		if !isList {
			list = value.NewList(a...)
		}
		return onItems(list, b).Distinct(false), nil
	})
}

func allInts(items []any) bool {
	return !slices.ContainsFunc(items, func(v any) bool {
		_, isInt := v.(int64)
		return !isInt
	})
}

func without(items, unwanted []any) []any {
	return slices.DeleteFunc(slices.Clone(items), value.NewSet(unwanted).Has)
}

func isSubset(part, whole any) (bool, error) {
	a, err := jinja.Iterate(part)
	b, otherErr := jinja.Iterate(whole)
	return len(without(a, b)) == 0, cmp.Or(err, otherErr)
}

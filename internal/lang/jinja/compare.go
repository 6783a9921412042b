package jinja

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"

	"example.com/drover/internal/lang/value"
)

// Equal is Python's ==, which fails if it meets an undefined value.
func Equal(a, b any) (bool, error) {
	switch x := a.(type) {
	case string:
		if y, ok := b.(string); ok {
			return x == y, nil
		}
	case int64:
		if y, ok := b.(int64); ok {
			return x == y, nil
		}
	case Ordered:
		if order, ok := x.Compare(b); ok {
			return order == 0, nil
		}
	}
	if err := Defined(a, b); err != nil {
		return false, err
	}
	if isContainer(a) != isContainer(b) {
		return false, nil
	}
	if x, err := Length(a); isContainer(a) && err == nil {
		if y, _ := Length(b); x != y {
			return false, nil
		}
	}
	a, err := Plain(a)
	if err != nil {
		return false, err
	}
	b, err = Plain(b)
	return value.Equal(a, b), err
}

func isContainer(v any) bool {
	switch v.(type) {
	case *value.List, value.Tuple, *value.Dict, value.Mapping, *namedTuple:
		return true
	}
	return false
}

// Compare orders two values as Python does, giving -1, 0 or 1.
func Compare(a, b any) (int, error) { return compare("<", a, b, 0) }

func compare(operator string, a, b any, depth int) (int, error) {
	if order, ok := compareScalars(a, b); ok {
		return order, nil
	}
	if err := Defined(a, b); err != nil {
		return 0, err
	}
	a, b = unnamed(a), unnamed(b)
	x, isSequence := value.Items(a)
	if !isSequence || value.TypeName(a) != value.TypeName(b) {
		return 0, fmt.Errorf("'%s' not supported between instances of '%s' and '%s'", operator, value.TypeName(a), value.TypeName(b))
	}
	if depth > value.MaxDepth {
		return 0, errTooDeep
	}
	y, _ := value.Items(b)
	for i := range min(len(x), len(y)) {
		if same, err := Equal(x[i], y[i]); err != nil {
			return 0, err
		} else if !same {
			return compare(operator, x[i], y[i], depth+1)
		}
	}
	return cmp.Compare(len(x), len(y)), nil
}

func compareScalars(a, b any) (order int, ok bool) {
	switch x := a.(type) {
	case string:
		y, ok := b.(string)
		return cmp.Compare(x, y), ok
	case value.Bytes:
		y, ok := b.(value.Bytes)
		return cmp.Compare(x, y), ok
	case Ordered:
		return x.Compare(b)
	case int64:
		if y, ok := b.(int64); ok {
			return cmp.Compare(x, y), true
		}
	}
	a, b = number(a), number(b)
	switch {
	case a == nil || b == nil:
		return 0, false
	case isNaN(a) || isNaN(b):
		return 0, true
	}
	return exact(a).Cmp(exact(b)), true
}

func isNaN(v any) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

func exact(n any) *big.Float {
	if f, ok := n.(float64); ok {
		return big.NewFloat(f)
	}
	return new(big.Float).SetInt(toBig(n))
}

// holds applies a comparison operator.
func holds(operator string, a, b any) (bool, error) {
	switch operator {
	case "==", "!=":
		same, err := Equal(a, b)
		return same == (operator == "=="), err
	case "in", "not in":
		found, err := Contains(b, a)
		return found == (operator == "in"), err
	}
	order, err := compare(operator, a, b, 0)
	switch {
	case isNaN(a) || isNaN(b):
		return false, err
	case order == 0:
		return operator == "<=" || operator == ">=", err
	}
	return order < 0 == (operator[0] == '<'), err
}

// Sorted is Python's sorted(). key may be nil.
func Sorted(items []any, key func(any) (any, error), reverse bool) ([]any, error) {
	type keyed struct{ key, item any }
	pairs := make([]keyed, len(items))
	var failure error
	for i, item := range items {
		pairs[i] = keyed{item, item}
		if key != nil {
			pairs[i].key, failure = key(item)
			if failure != nil {
				return nil, failure
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b keyed) int {
		if reverse {
			a, b = b, a
		}
		order, err := Compare(a.key, b.key)
		failure = cmp.Or(failure, err)
		return order
	})
	sorted := make([]any, len(pairs))
	for i, pair := range pairs {
		sorted[i] = pair.item
	}
	return sorted, failure
}

package jinja

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

func sequenceFilters() map[string]Filter {
	length := NewFilter("", func(_ *Call, input any) (any, error) {
		n, err := Length(input)
		return int64(n), err
	}).looksAtShape(NestedUndefined)
	fallback := NewFilter("default_value='', boolean=False", defaultTo).looksAtShape(AnyUndefined)
	return map[string]Filter{
		"length": length, "count": length, "default": fallback, "d": fallback,
		"attr":       NewFilter("name", attr).Accepting(NestedUndefined),
		"items":      NewFilter("", items).Accepting(NestedUndefined),
		"dictsort":   NewFilter("case_sensitive=False, by='key', reverse=False", dictsort).Accepting(NestedUndefined),
		"reverse":    NewFilter("", reverse).Accepting(NestedUndefined),
		"list":       overItems("", func(_ *Call, items []any) (any, error) { return listOf(items, Defined(items...)) }),
		"first":      overItems("", func(_ *Call, items []any) (any, error) { return end(items, 0, "first"), nil }),
		"last":       overItems("", func(_ *Call, items []any) (any, error) { return end(items, -1, "last"), nil }),
		"join":       overItems("d='', attribute=None", joinFilter),
		"sum":        overItems("attribute=None, start=0", sum),
		"min":        overItems("case_sensitive=False, attribute=None", extreme(-1)),
		"max":        overItems("case_sensitive=False, attribute=None", extreme(1)),
		"sort":       overItems("reverse=False, case_sensitive=False, attribute=None", sortFilter),
		"unique":     NewFilter("case_sensitive=False, attribute=None", unique).Accepting(NestedUndefined),
		"groupby":    overItems("attribute, default=None, case_sensitive=False", groupBy),
		"batch":      overItems("linecount, fill_with=None", batch),
		"slice":      overItems("slices, fill_with=None", columns),
		"map":        NewFilter("*args, **kwargs", mapFilter).Accepting(NestedUndefined),
		"select":     selection(true, false),
		"reject":     selection(false, false),
		"selectattr": selection(true, true),
		"rejectattr": selection(false, true),
	}
}

func overItems(parameters string, run func(c *Call, items []any) (any, error)) Filter {
	return NewFilter(parameters, func(c *Call, input any) (any, error) {
		items, err := Iterate(input)
		if err != nil {
			return nil, err
		}
		return run(c, items)
	}).Accepting(NestedUndefined)
}

// listOf returns a new list of items.
func listOf(items []any, err error) (any, error) { return value.NewList(slices.Clone(items)...), err }

func mapItems(items []any, convert func(any) (any, error)) (_ *value.List, err error) {
	converted, size := make([]any, len(items)), 0
	for i, item := range items {
		converted[i], err = convert(item)
		if err != nil {
			return nil, err
		}
		within, _ := value.Items(converted[i])
		size += ownSize(converted[i]) + len(within)*nodeSize
		if size > maxValueSize {
			return nil, errTooHeavy
		}
	}
	return value.NewList(converted...), nil
}

func keep(items []any, passes func(any) (bool, error)) ([]any, error) {
	kept := make([]any, 0, len(items))
	for _, item := range items {
		if ok, err := passes(item); err != nil {
			return nil, err
		} else if ok {
			kept = append(kept, item)
		}
	}
	return kept, nil
}

func defaultTo(c *Call, input any) (any, error) {
	if isMissing(input) || c.Bool(1) && !value.Truthy(input) {
		return c.Args[0], nil
	}
	return input, nil
}

func attr(c *Call, input any) (any, error) {
	if v, found := member(input, c.Text(0)); found {
		return v, nil
	}
	return missing(input, c.Args[0]), nil
}

func items(_ *Call, input any) (any, error) {
	d, err := ToDict(input)
	return value.NewList(pairsOf(d)...), err
}

func reverse(_ *Call, input any) (any, error) {
	if isString(input) {
		return sliceOf(input, [3]any{2: int64(-1)})
	}
	items, err := Iterate(input)
	return value.NewList(reversed(items)...), err
}

func end(items []any, i int64, which string) any {
	if item, found := element(items, i); found {
		return item
	}
	return NewUndefined("No " + which + " item, sequence was empty.")
}

// getter returns a function that reads an attribute path, or gives fallback if
// that is undefined and fallback is not None.
func getter(attribute, fallback any) func(any) (any, error) {
	keys := splitPath(attribute)
	return func(item any) (any, error) {
		v, err := follow(item, keys)
		if fallback != nil && isMissing(v) {
			return fallback, nil
		}
		return v, err
	}
}

// sortKey is get, made to ignore case unless caseSensitive.
func sortKey(get func(any) (any, error), caseSensitive bool) func(any) (any, error) {
	return func(item any) (any, error) {
		v, err := get(item)
		if text, ok := v.(string); ok && !caseSensitive {
			return strings.ToLower(text), nil
		}
		return v, err
	}
}

func joinFilter(c *Call, items []any) (any, error) {
	picked, err := mapItems(items, getter(c.Args[1], nil))
	if err != nil {
		return nil, err
	}
	separator, err := str(c.Args[0])
	if err != nil {
		return nil, err
	}
	return join(picked.Items, separator)
}

func sum(c *Call, items []any) (any, error) {
	total, get := c.Args[1], getter(c.Args[0], nil)
	if isString(total) {
		return nil, errors.New("sum() can't sum strings: use join instead")
	}
	var gathered *value.List // lists are gathered in place: adding them would be quadratic
	if start, ok := total.(*value.List); ok {
		gathered = value.NewList(slices.Clone(start.Items)...)
		total = gathered
	}
	lost := 0.0
	for _, item := range items {
		v, err := get(item)
		if isFloat(total) && isFloat(v) {
			lost += roundingError(toFloat(total), toFloat(v))
		}
		if more, ok := v.(*value.List); ok && gathered != nil && len(gathered.Items)+len(more.Items) <= MaxItems {
			gathered.Append(more.Items...)
		} else if err == nil {
			total, err = Operate("+", total, v)
		}
		if err != nil {
			return nil, err
		}
	}
	if lost != 0 && !math.IsNaN(lost) && !math.IsInf(lost, 0) {
		return Operate("+", total, lost)
	}
	return total, nil
}

// roundingError is what a+b loses, which Python's sum() adds back at the end.
func roundingError(a, b float64) float64 {
	if math.Abs(a) < math.Abs(b) {
		a, b = b, a
	}
	return a - (a + b) + b
}

func partCount(c *Call) (int, error) {
	n, err := c.Int(0)
	if err == nil && (n < 1 || n > MaxItems) {
		err = fmt.Errorf("%s must be between 1 and %d", c.names[0], MaxItems)
	}
	return n, err
}

func filled(items []any, size int, fill any) *value.List {
	part := value.NewList(slices.Clone(items)...)
	for fill != nil && len(part.Items) < size {
		part.Append(fill)
	}
	return part
}

func batch(c *Call, items []any) (any, error) {
	size, err := partCount(c)
	if err != nil {
		return nil, err
	}
	batches := value.NewList()
	for chunk := range slices.Chunk(items, size) {
		batches.Append(filled(chunk, size, c.Args[1]))
	}
	return batches, nil
}

func columns(c *Call, items []any) (any, error) {
	count, err := partCount(c)
	if err != nil {
		return nil, err
	}
	parts := value.NewList()
	size, longer := len(items)/count, len(items)%count
	for i := range count {
		start, end := i*size+min(i, longer), (i+1)*size+min(i+1, longer)
		parts.Append(filled(items[start:end], size+1, c.Args[1]))
	}
	return parts, nil
}

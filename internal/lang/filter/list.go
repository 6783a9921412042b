package filter

import (
	"errors"
	"fmt"
	"slices"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

var (
	errTooDeep  = fmt.Errorf("the value is nested more than %d deep, or contains itself", value.MaxDepth)
	errNegative = errors.New("the size must not be negative")
)

func listFilters() filters {
	return filters{
		"flatten":      onItems("levels=None, skip_nulls=True", flattenFilter).Accepting(jinja.NestedUndefined),
		"zip":          jinja.NewFilter("*lists, strict=False", zipShortest).Accepting(jinja.NestedUndefined),
		"zip_longest":  jinja.NewFilter("*lists, fillvalue=None", zipLongest).Accepting(jinja.NestedUndefined),
		"product":      jinja.NewFilter("*lists, repeat=1", product).Accepting(jinja.NestedUndefined),
		"permutations": onItems("r=None", func(c *jinja.Call, items []any) (any, error) { return selections(c, items, true) }),
		"combinations": onItems("r", func(c *jinja.Call, items []any) (any, error) { return selections(c, items, false) }),
	}
}

// allLevels asks flatten to go as deep as there are lists.
const allLevels = value.MaxDepth

func flattenFilter(c *jinja.Call, items []any) (any, error) {
	levels, err := optionalInt(c, 0, allLevels)
	if err != nil {
		return nil, err
	}
	flat, err := flatten(nil, items, min(levels, allLevels), c.Bool(1))
	return value.NewList(flat...), err
}

// flatten appends items to flat. Ansible's nulls include the words None and null.
func flatten(flat, items []any, levels int, skipNulls bool) ([]any, error) {
	for _, item := range items {
		err := jinja.Defined(item)
		switch inner, isList := value.Items(item); {
		case len(flat) > jinja.MaxItems:
			err = errTooManyItems
		case isList && levels > 0:
			flat, err = flatten(flat, inner, levels-1, skipNulls)
		case !skipNulls || item != nil && item != "None" && item != "null":
			flat = append(flat, item)
		}
		if err != nil {
			return nil, err
		}
	}
	return flat, nil
}

// iterateAll returns the items of the input and of each further argument.
func iterateAll(c *jinja.Call, input any) (lists [][]any, shortest, longest int, err error) {
	shortest = jinja.MaxItems
	for _, v := range append([]any{input}, c.Rest...) {
		items, err := jinja.Iterate(v)
		if err == nil {
			err = jinja.Defined(items...)
		}
		if err != nil {
			return nil, 0, 0, err
		}
		lists = append(lists, items)
		shortest = min(shortest, len(items))
		longest = max(longest, len(items))
	}
	return lists, shortest, longest, nil
}

func zipShortest(c *jinja.Call, input any) (any, error) {
	lists, shortest, longest, err := iterateAll(c, input)
	if err == nil && c.Bool(0) && shortest != longest {
		err = fmt.Errorf("the lists differ in length, from %d to %d items", shortest, longest)
	}
	if err != nil {
		return nil, err
	}
	return zip(lists, shortest, nil)
}

func zipLongest(c *jinja.Call, input any) (any, error) {
	lists, _, longest, err := iterateAll(c, input)
	if err != nil {
		return nil, err
	}
	return zip(lists, longest, c.Args[0])
}

func zip(lists [][]any, length int, fill any) (any, error) {
	if err := checkSize(float64(length), len(lists)); err != nil {
		return nil, err
	}
	rows := make([]any, length)
	for i := range rows {
		row := make(value.Tuple, len(lists))
		for j, list := range lists {
			row[j] = fill
			if i < len(list) {
				row[j] = list[i]
			}
		}
		rows[i] = row
	}
	return value.NewList(rows...), nil
}

// checkSize refuses a result that would be too large, before any of it is built.
func checkSize(tuples float64, width int) error {
	if tuples*float64(width) > jinja.MaxItems {
		return errTooManyItems
	}
	return nil
}

func product(c *jinja.Call, input any) (any, error) {
	lists, _, _, err := iterateAll(c, input)
	if err != nil {
		return nil, err
	}
	repeat, err := c.Int(0)
	switch {
	case err != nil:
		return nil, err
	case repeat < 0:
		return nil, errNegative
	case repeat > jinja.MaxItems/len(lists):
		return nil, errTooManyItems
	}
	lists = slices.Repeat(lists, repeat)
	count := 1.0
	for _, list := range lists {
		count = min(count*float64(len(list)), jinja.MaxItems+1)
	}
	if err := checkSize(count, len(lists)); err != nil {
		return nil, err
	}
	rows := make([]any, int(count))
	for i := range rows {
		row, rest := make(value.Tuple, len(lists)), i
		for j, list := range slices.Backward(lists) {
			row[j], rest = list[rest%len(list)], rest/len(list)
		}
		rows[i] = row
	}
	return value.NewList(rows...), nil
}

// selections returns each way to take some of items: in every order, or only in
// their own.
func selections(c *jinja.Call, items []any, everyOrder bool) (any, error) {
	size, err := optionalInt(c, 0, len(items))
	switch {
	case err != nil:
		return nil, err
	case size < 0:
		return nil, errNegative
	case size > len(items):
		return value.NewList(), nil
	}
	if err := checkSize(countSelections(len(items), size, everyOrder), size); err != nil {
		return nil, err
	}
	rows := value.NewList()
	taken := make([]bool, len(items))
	var extend func(row value.Tuple, from int)
	extend = func(row value.Tuple, from int) {
		if len(row) == size {
			rows.Append(slices.Clone(row))
			return
		}
		end := len(items) - (size - len(row) - 1)
		if everyOrder {
			from, end = 0, len(items)
		}
		for i := from; i < end; i++ {
			if !taken[i] {
				taken[i] = true
				extend(append(row, items[i]), i+1)
				taken[i] = false
			}
		}
	}
	extend(make(value.Tuple, 0, size), 0)
	return rows, nil
}

func countSelections(n, size int, everyOrder bool) float64 {
	count := 1.0
	if !everyOrder {
		size = min(size, n-size)
	}
	for i := range size {
		count *= float64(n - i)
		if !everyOrder {
			count /= float64(i + 1)
		}
	}
	return count
}

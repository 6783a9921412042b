package filters

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

func dictFilters() table {
	return table{
		"set_dict_key_value":    changing(func(_ *jinja.Call, _, v any) (any, error) { return v, nil }),
		"update_dict_key_value": changing(byMethod("update", func() any { return value.NewDict(0) })),
		"append_dict_key_value": changing(byMethod("append", func() any { return value.NewList() })),
		"extend_dict_key_value": changing(byMethod("extend", func() any { return value.NewList() })),
		"compare_dicts":         jinja.NewFilter("new=None", compareDicts),
		"compare_lists":         jinja.NewFilter("new=None", compareLists),
		"mysql_to_dict":         onItems("key", tableToDict),
		"json_encode_dict":      simple(func(input any) (any, error) { return asBytes(input), nil }),
		"json_encode_list":      simple(func(input any) (any, error) { return asBytes(input), nil }),
	}
}

// changing returns a filter that changes a nested key of its input, as Salt's do. That is why they need the standard language.
func changing(change func(c *jinja.Call, old, v any) (any, error)) jinja.Filter {
	return jinja.NewFilter("keys, value, delimiter=':', ordered_dict=False", func(c *jinja.Call, input any) (any, error) {
		holder, isDict := input.(*value.Dict)
		keys := strings.Split(c.Text(0), c.Text(2))
		if !isDict || len(keys) == 0 || len(keys) > value.MaxDepth {
			return nil, fmt.Errorf("it takes a dict, and from 1 to %d keys", value.MaxDepth)
		}
		last := keys[len(keys)-1]
		for _, key := range keys[:len(keys)-1] {
			if holder.Dict(key) == nil {
				holder.Set(key, value.NewDict(0))
				if c.Bool(3) {
					holder.Dict(key).KeepOrder()
				}
			}
			holder = holder.Dict(key)
		}
		changed, err := change(c, holder.Get(last), c.Args[1])
		if err == nil {
			holder.Set(last, changed)
		}
		return input, err
	}).Accepting(jinja.NestedUndefined)
}

func byMethod(method string, empty func() any) func(*jinja.Call, any, any) (any, error) {
	return func(c *jinja.Call, old, v any) (any, error) {
		if old == nil {
			old = empty()
		}
		_, err := c.Method(old, method, []any{v}, nil)
		return old, err
	}
}

func compareDicts(c *jinja.Call, input any) (any, error) {
	old, isDict := input.(*value.Dict)
	now, alsoDict := c.Args[0].(*value.Dict)
	if !isDict && input != nil || !alsoDict && c.Args[0] != nil {
		return nil, errors.New("it takes two dicts")
	}
	changes := value.NewDict(0)
	for _, key := range slices.Concat(old.Keys(), now.Keys()) {
		before, was := old.Lookup(key)
		after, is := now.Lookup(key)
		switch {
		case !was:
			changes.Set(key, value.DictOf("old", "", "new", after))
		case !is:
			changes.Set(key, value.DictOf("new", "", "old", before))
		case !value.Equal(before, after):
			changes.Set(key, value.DictOf("old", before, "new", after))
		}
	}
	return changes, nil
}

func compareLists(c *jinja.Call, input any) (any, error) {
	old, _ := value.Items(input)
	now, _ := value.Items(c.Args[0])
	changes := value.NewDict(2)
	if added := without(now, old); len(added) > 0 {
		changes.Set("new", value.NewList(added...))
	}
	if removed := without(old, now); len(removed) > 0 {
		changes.Set("old", value.NewList(removed...))
	}
	return changes, nil
}

// tableToDict reads the lines of a table as the program mysql draws it.
func tableToDict(c *jinja.Call, lines []any) (any, error) {
	rows := value.NewDict(0)
	var headings []string
	for _, line := range lines {
		text := value.Str(line)
		if !strings.HasPrefix(text, "|") {
			continue
		}
		cells := strings.Split(strings.Trim(text, "|"), "|")
		if headings == nil {
			headings = cells
			continue
		}
		row := value.NewDict(len(cells))
		for i, cell := range cells[:min(len(cells), len(headings))] {
			number, _ := toNumber(strings.TrimSpace(cell)) // it does not fail
			row.Set(strings.TrimSpace(headings[i]), number)
		}
		key, found := row.Lookup(c.Args[0])
		if !found {
			return nil, fmt.Errorf("the table has no column %s", value.Repr(c.Args[0]))
		}
		rows.Set(key, row)
	}
	return rows, nil
}

func asBytes(v any) any {
	switch v := v.(type) {
	case string:
		return value.Bytes(v)
	case *value.Dict:
		encoded := value.NewDict(v.Len())
		for key, entry := range v.All() {
			encoded.Set(asBytes(key), asBytes(entry))
		}
		return encoded
	}
	return value.WithEntries(v, asBytes)
}

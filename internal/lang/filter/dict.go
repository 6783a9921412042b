package filter

import (
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

func dictFilters() filters {
	const names = "key_name='key', value_name='value'"
	return filters{
		"combine":         jinja.NewFilter("*dicts, recursive=False, list_merge='replace'", combine).Accepting(jinja.NestedUndefined),
		"dict2items":      jinja.NewFilter(names, dictToItems).Accepting(jinja.NestedUndefined),
		"items2dict":      jinja.NewFilter(names, itemsToDict).Accepting(jinja.NestedUndefined),
		"extract":         jinja.NewFilter("container, morekeys=None", extract).Accepting(jinja.NestedUndefined),
		"subelements":     jinja.NewFilter("subelements, skip_missing=False", subelements),
		"rekey_on_member": jinja.NewFilter("key, duplicates='error'", rekeyOnMember),

		"community.general.dict": onItems("", pairsToDict),
	}
}

// definedDict returns v as a dict, and fails if one of its values is undefined. Nested values are not checked.
func definedDict(v any) (*value.Dict, error) {
	d, err := jinja.ToDict(v)
	for _, item := range d.After(value.CheckedOf(d).Count) {
		if err := jinja.Defined(item); err != nil {
			return nil, err
		}
	}
	return d, err
}

func dictToItems(c *jinja.Call, input any) (any, error) {
	if !jinja.IsMapping(input) {
		return nil, fmt.Errorf("dict2items requires a dictionary, got %s instead", value.TypeName(input))
	}
	d, err := definedDict(input)
	items := make([]any, 0, d.Len())
	for key, v := range d.All() {
		item := value.NewDict(2)
		item.Set(c.Args[0], key)
		item.Set(c.Args[1], v)
		items = append(items, item)
	}
	return value.NewList(items...), err
}

// store is d[key] = v. It fails if the key is not hashable.
func store(d *value.Dict, key, v any) error {
	if _, hashable := value.HashKey(key); !hashable {
		return fmt.Errorf("a %s cannot be a key", value.TypeName(key))
	}
	d.Set(key, v)
	return nil
}

func itemsToDict(c *jinja.Call, input any) (any, error) {
	items, isList := value.Items(input)
	if !isList {
		return nil, fmt.Errorf("items2dict requires a list, got %s instead", value.TypeName(input))
	}
	result := value.NewDict(len(items))
	for i, item := range items {
		d, _ := jinja.ToDict(item)
		key, hasKey := d.Lookup(c.Args[0])
		v, hasValue := d.Lookup(c.Args[1])
		if err := jinja.Defined(item, key, v); err != nil {
			return nil, err
		}
		if d == nil {
			return nil, fmt.Errorf("items2dict requires a list of dictionaries, but item %d is %s", i+1, value.TypeName(item))
		}
		if !hasKey || !hasValue {
			return nil, fmt.Errorf("items2dict requires each dictionary in the list to contain the keys '%s' and '%s', but item %d does not",
				c.Text(0), c.Text(1), i+1)
		}
		if err := store(result, key, v); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func pairsToDict(_ *jinja.Call, pairs []any) (any, error) {
	result := value.NewDict(len(pairs))
	for i, item := range pairs {
		pair, _ := jinja.Iterate(item)
		if len(pair) != 2 {
			return nil, fmt.Errorf("item %d is not a pair of a key and a value", i+1)
		}
		if err := store(result, pair[0], pair[1]); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func extract(c *jinja.Call, key any) (any, error) {
	keys := []any{key}
	if more, ok := c.Args[1].(*value.List); ok {
		keys = append(keys, more.Items...)
	} else if c.Args[1] != nil {
		keys = append(keys, c.Args[1])
	}
	v := c.Args[0]
	for _, key := range keys {
		var err error
		if v, err = jinja.Item(v, key); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// elements returns a list's items or a dict's values.
func elements(v any) ([]any, error) {
	if d, isDict := v.(*value.Dict); isDict {
		return d.Values(), nil
	}
	items, isList := value.Items(v)
	if !isList {
		return nil, fmt.Errorf("the input must be a list of dicts or a nested dict, not %s", value.TypeName(v))
	}
	return items, nil
}

func subelements(c *jinja.Call, input any) (any, error) {
	parents, err := elements(input)
	if err != nil {
		return nil, err
	}
	path, isList := value.Items(c.Args[0])
	if !isList {
		path = value.Strings(strings.Split(c.Text(0), ".")).Items
	}
	pairs := value.NewList()
	for i, parent := range parents {
		children, err := listAt(parent, path, c.Bool(1))
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		for _, child := range children {
			pairs.Append(value.Tuple{parent, child})
		}
	}
	return pairs, nil
}

func listAt(v any, path []any, skipMissing bool) ([]any, error) {
	var key any
	for _, key = range path {
		d, isDict := v.(*value.Dict)
		if !isDict {
			return nil, fmt.Errorf("the key %s should be in a dictionary, got %s", value.Repr(key), value.TypeName(v))
		}
		var found bool
		v, found = d.Lookup(key)
		if !found && skipMissing {
			return nil, nil
		} else if !found {
			return nil, fmt.Errorf("could not find %s key in iterated item", value.Repr(key))
		}
	}
	items, isList := value.Items(v)
	if !isList {
		return nil, fmt.Errorf("the key %s should point to a list, got %s", value.Repr(key), value.TypeName(v))
	}
	return items, nil
}

func rekeyOnMember(c *jinja.Call, input any) (any, error) {
	items, err := elements(input)
	if err != nil {
		return nil, err
	}
	if c.Text(1) != "error" && c.Text(1) != "overwrite" {
		return nil, errors.New("duplicates must be error or overwrite")
	}
	result := value.NewDict(len(items))
	for i, item := range items {
		d, _ := item.(*value.Dict)
		key, found := d.Lookup(c.Args[0])
		if !found {
			return nil, fmt.Errorf("Key %s was not found in item %d", value.Repr(c.Args[0]), i+1)
		}
		if _, taken := result.Lookup(key); taken && c.Text(1) == "error" {
			return nil, fmt.Errorf("Key %s is not unique, cannot convert to dict", value.Repr(key))
		}
		if err := store(result, key, item); err != nil {
			return nil, err
		}
	}
	return result, nil
}

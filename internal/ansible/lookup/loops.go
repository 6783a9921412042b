package lookup

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

var errTooMany = fmt.Errorf("there would be more than the limit of %d items", jinja.MaxItems)

func list(c *call) ([]any, error)  { return c.Terms, nil }
func items(c *call) ([]any, error) { return flattenOnce(c.Terms), nil }

func flattenOnce(terms []any) []any {
	flat := make([]any, 0, len(terms))
	for _, term := range terms {
		flat = append(flat, value.AsList(term)...)
	}
	return flat
}

func flattened(c *call) ([]any, error) { return flatten(c.Terms), nil }

func flatten(terms []any) (flat []any) {
	for _, term := range terms {
		if inner, isList := value.Items(term); isList {
			flat = append(flat, flatten(inner)...)
		} else if term != nil && term != "None" && term != "null" {
			flat = append(flat, term)
		}
	}
	return flat
}

func indexedItems(c *call) ([]any, error) {
	indexed := flattenOnce(c.Terms)
	for i, item := range indexed {
		indexed[i] = value.NewList(int64(i), item)
	}
	return indexed, nil
}

func randomChoice(c *call) ([]any, error) {
	if len(c.Terms) == 0 {
		return nil, nil
	}
	return []any{c.Terms[rand.N(len(c.Terms))]}, nil
}

func dict(c *call) (entries []any, _ error) {
	for _, term := range c.Terms {
		d, ok := term.(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("it expects a dictionary, got %s", value.TypeName(term))
		}
		for key, v := range d.All() {
			entries = append(entries, value.DictOf("key", key, "value", v))
		}
	}
	return entries, nil
}

func (c *call) termsAsLists() (lists [][]any, err error) {
	if len(c.Terms) == 0 {
		return nil, errors.New("it requires at least one list")
	}
	lists = make([][]any, len(c.Terms))
	for i, term := range c.Terms {
		lists[i], err = jinja.Iterate(term)
		if err != nil {
			return nil, err
		}
	}
	return lists, nil
}

func together(c *call) (rows []any, _ error) {
	lists, err := c.termsAsLists()
	for i := 0; slices.ContainsFunc(lists, func(list []any) bool { return i < len(list) }); i++ {
		row := make([]any, len(lists))
		for j, list := range lists {
			if i < len(list) {
				row[j] = list[i]
			}
		}
		rows = append(rows, value.NewList(flattenOnce(row)...))
	}
	return rows, err
}

func cartesian(c *call) ([]any, error) {
	c.Terms = slices.Clone(c.Terms)
	for i, term := range c.Terms {
		c.Terms[i] = value.NewList(value.AsList(term)...)
	}
	return nested(c)
}

func nested(c *call) ([]any, error) {
	lists, err := c.termsAsLists()
	if err != nil {
		return nil, err
	}
	count := 1
	for _, list := range lists {
		if len(list) > 0 && count > jinja.MaxItems/len(list) {
			return nil, errTooMany
		}
		count *= len(list)
	}
	rows, row := make([]any, count), make([]any, len(lists))
	for i := range rows {
		rest := i
		for j, list := range slices.Backward(lists) {
			row[j] = list[rest%len(list)]
			rest /= len(list)
		}
		rows[i] = value.NewList(flattenOnce(row)...)
	}
	return rows, nil
}

func subelements(c *call) (pairs []any, _ error) {
	const usage = "it expects a list of two or three items: first a dict or a list, second a string with the key, and optionally {skip_missing: true}"
	if len(c.Terms) < 2 || len(c.Terms) > 3 || value.TypeName(c.Terms[1]) != "str" {
		return nil, errors.New(usage)
	}
	flags := &options{}
	if len(c.Terms) == 3 {
		flags.values, _ = c.Terms[2].(*value.Dict)
		if flags.values == nil {
			return nil, fmt.Errorf("the optional third item must be a dict such as {skip_missing: true}, not %s", value.TypeName(c.Terms[2]))
		}
	}
	path := strings.Split(value.Str(c.Terms[1]), ".")
	skipMissing := flags.bool("skip_missing", false)
	for _, element := range elementsOf(c.Terms[0]) {
		d, ok := element.(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("it expects a dictionary, got %s", value.TypeName(element))
		}
		if value.Truthy(d.Get("skipped")) {
			continue
		}
		parent, children, err := detach(d, path, skipMissing)
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			pairs = append(pairs, value.NewList(parent, child))
		}
	}
	return pairs, flags.err
}

func elementsOf(v any) []any {
	d, ok := v.(*value.Dict)
	if !ok {
		return value.AsList(v)
	}
	if value.Truthy(d.Get("skipped")) {
		return nil
	}
	return d.Values()
}

// detach returns a copy of d without the list at path, and that list's items.
func detach(d *value.Dict, path []string, skipMissing bool) (parent *value.Dict, children []any, err error) {
	v, found := d.Field(path[0])
	inner, isDict := v.(*value.Dict)
	parent = d.Clone()
	switch {
	case skipMissing && (!found || len(path) > 1 && !isDict):
		return parent, nil, nil
	case !found:
		return nil, nil, fmt.Errorf("could not find '%s' key in iterated item with the keys %s", path[0], value.Repr(value.NewList(d.Keys()...)))
	case len(path) == 1:
		children, isList := value.Items(v)
		if !isList {
			return nil, nil, fmt.Errorf("the key %s should point to a list, got %s", path[0], value.TypeName(v))
		}
		parent.Delete(path[0])
		return parent, children, nil
	case !isDict:
		return nil, nil, fmt.Errorf("the key %s should point to a dictionary, got %s", path[0], value.TypeName(v))
	}
	inner, children, err = detach(inner, path[1:], skipMissing)
	parent.Set(path[0], inner)
	return parent, children, err
}

package jinja

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"sync"

	"example.com/drover/internal/lang/value"
)

type methodTable map[string]*Filter

// addMethod adds a method whose receiver is a T.
func addMethod[T any](table methodTable, name, parameters string, run func(c *Call, receiver T) (any, error)) *Filter {
	filter := NewFilter(parameters, func(c *Call, input any) (any, error) {
		receiver, _ := input.(T)
		return run(c, receiver)
	}).Accepting(NestedUndefined)
	table[name] = &filter
	return &filter
}

type methodTables struct{ text, bytes, list, tuple, dict, mapping, integer, float methodTable }

// methods is built on first use, since most runs call no method. It is not a
// sync.OnceValue because the methods refer to it themselves.
var methods struct {
	once sync.Once
	methodTables
}

func methodOf(v any, name string) *Filter {
	methods.once.Do(func() {
		methods.methodTables = methodTables{
			textMethods(), bytesMethods(), listMethods(), tupleMethods(), dictMethods(), mappingMethods(), integerMethods(), floatMethods(),
		}
	})
	switch v.(type) {
	case string:
		return methods.text[name]
	case value.Bytes:
		return methods.bytes[name]
	case *value.List:
		return methods.list[name]
	case value.Tuple:
		return methods.tuple[name]
	case *value.Dict:
		return methods.dict[name]
	case value.Mapping:
		return methods.mapping[name]
	case int64, *big.Int, bool:
		return methods.integer[name]
	case float64:
		return methods.float[name]
	}
	return nil
}

// isMutator reports whether a method of that name changes its receiver.
func isMutator(name string) bool {
	switch name {
	case "append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse", "update", "setdefault", "popitem",
		"__setitem__", "__delitem__":
		return true
	}
	return false
}

func (t methodTable) markMutators() methodTable {
	for name, method := range t {
		method.mutates = isMutator(name)
	}
	return t
}

func tupleMethods() methodTable {
	t := methodTable{}
	addMethod(t, "count", "value", func(c *Call, v any) (any, error) {
		items, _ := value.Items(v)
		same, err := keep(items, func(item any) (bool, error) { return Equal(item, c.Args[0]) })
		return int64(len(same)), err
	})
	addMethod(t, "index", "value, start=None, stop=None", func(c *Call, v any) (any, error) {
		items, _ := value.Items(v)
		start, stop, _, err := sliceRange(len(items), [3]any{c.Args[1], c.Args[2]})
		if err != nil {
			return nil, err
		}
		i, err := position(items[start:max(start, stop)], c.Args[0])
		return int64(start + i), err
	})
	return t
}

func position(items []any, wanted any) (int, error) {
	i, err := find(items, wanted)
	if i < 0 {
		err = fmt.Errorf("%s is not in list", shorten(value.Repr(wanted)))
	}
	return i, err
}

func listMethods() methodTable {
	t := tupleMethods()
	change := func(name, parameters string, run func(c *Call, items []any) ([]any, error)) {
		addMethod(t, name, parameters, func(c *Call, l *value.List) (any, error) {
			items, err := run(c, l.Items)
			if len(items) > MaxItems {
				return nil, errTooMany
			}
			if err == nil {
				l.Replace(items)
			}
			return nil, err
		})
	}
	// Only append and extend may reuse the array: a loop may be reading it.
	change("append", "object", func(c *Call, items []any) ([]any, error) { return append(items, c.Args[0]), nil })
	change("extend", "iterable", func(c *Call, items []any) ([]any, error) {
		more, err := Iterate(c.Args[0])
		return append(items, more...), err
	})
	change("insert", "index, object", func(c *Call, items []any) ([]any, error) {
		i, _, _, err := sliceRange(len(items), [3]any{c.Args[0]})
		return slices.Concat(items[:i], c.Args[1:], items[i:]), err
	})
	change("remove", "value", func(c *Call, items []any) ([]any, error) {
		i, err := position(items, c.Args[0])
		if err != nil {
			return nil, err
		}
		return without(items, i), nil
	})
	change("__setitem__", "index, value", func(c *Call, items []any) ([]any, error) {
		i, err := listIndex(c, items)
		if err != nil {
			return nil, err
		}
		return slices.Concat(items[:i], c.Args[1:], items[i+1:]), nil
	})
	change("clear", "", func(*Call, []any) ([]any, error) { return nil, nil })
	change("reverse", "", func(_ *Call, items []any) ([]any, error) { return reversed(items), nil })
	change("sort", "*, reverse=False", func(c *Call, items []any) ([]any, error) { return Sorted(items, nil, c.Bool(0)) })
	addMethod(t, "copy", "", func(_ *Call, l *value.List) (any, error) { return value.NewList(slices.Clone(l.Items)...), nil })
	addMethod(t, "pop", "index=-1", func(c *Call, l *value.List) (any, error) {
		i, err := listIndex(c, l.Items)
		if err != nil {
			return nil, err
		}
		item := l.Items[i]
		l.Replace(without(l.Items, i))
		return item, nil
	})
	return t.markMutators()
}

func listIndex(c *Call, items []any) (int, error) {
	i, err := c.Int(0)
	if i < 0 {
		i += len(items)
	}
	if err == nil && (i < 0 || i >= len(items)) {
		err = errors.New("list index out of range")
	}
	return i, err
}

// without returns items less the one at i, and does not change their array. Removing the first or last
// copies nothing.
func without(items []any, i int) []any {
	if i == 0 {
		return items[1:]
	}
	return append(slices.Clip(items[:i]), items[i+1:]...)
}

func reversed(items []any) []any {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}

package jinja

import (
	"errors"
	"fmt"

	"example.com/drover/internal/lang/value"
)

func pairsOf(d *value.Dict) []any {
	pairs := make([]any, 0, d.Len())
	for key, v := range d.All() {
		pairs = append(pairs, value.Tuple{key, v})
	}
	return pairs
}

func mappingMethods() methodTable {
	t := methodTable{}
	whole := func(name string, run func(*value.Dict) any) {
		addMethod(t, name, "", func(_ *Call, v any) (any, error) {
			d, err := ToDict(v)
			return run(d), err
		})
	}
	whole("values", func(d *value.Dict) any { return value.NewList(d.Values()...) })
	whole("items", func(d *value.Dict) any { return value.NewList(pairsOf(d)...) })
	whole("copy", func(d *value.Dict) any { return d.Clone() })
	addMethod(t, "keys", "", func(_ *Call, v any) (any, error) { return listOf(Iterate(v)) })
	addMethod(t, "get", "key, default=None", func(c *Call, v any) (any, error) {
		if item, found, err := entry(v, c.Args[0]); found || err != nil {
			return item, err
		}
		return c.Args[1], hashable(c.Args[0])
	})
	addMethod(t, "__contains__", "key", func(c *Call, v any) (any, error) { return Contains(v, c.Args[0]) })
	return t
}

func dictMethods() methodTable {
	t := mappingMethods()
	addMethod(t, "update", "*args, **kwargs", func(c *Call, d *value.Dict) (any, error) {
		more, err := newDict(c)
		d.Update(more)
		return nil, err
	})
	addMethod(t, "setdefault", "key, default=None", func(c *Call, d *value.Dict) (any, error) {
		if v, found := d.Lookup(c.Args[0]); found {
			return v, nil
		}
		return c.Args[1], store(d, c.Args[0], c.Args[1])
	})
	addMethod(t, "__setitem__", "key, value", func(c *Call, d *value.Dict) (any, error) {
		return nil, store(d, c.Args[0], c.Args[1])
	})
	addMethod(t, "__delitem__", "key", func(c *Call, d *value.Dict) (any, error) {
		_, err := popEntry(c, d)
		return nil, err
	})
	addMethod(t, "pop", "key, *default", popEntry)
	addMethod(t, "popitem", "", func(_ *Call, d *value.Dict) (any, error) {
		key, found := element(d.Keys(), int64(-1))
		if !found {
			return nil, errors.New("the dictionary is empty")
		}
		v, _ := d.Delete(key)
		return value.Tuple{key, v}, nil
	})
	addMethod(t, "clear", "", func(_ *Call, d *value.Dict) (any, error) {
		for _, key := range reversed(d.Keys()) {
			d.Delete(key)
		}
		return nil, nil
	})
	addMethod(t, "fromkeys", "iterable, value=None", fromKeys)
	return t.markMutators()
}

func fromKeys(c *Call, _ any) (any, error) {
	keys, err := Iterate(c.Args[0])
	d := value.NewDict(len(keys))
	for _, key := range keys {
		if err := store(d, key, c.Args[1]); err != nil {
			return nil, err
		}
	}
	return d, err
}

func store(d *value.Dict, key, v any) error {
	err := hashable(key)
	if err == nil {
		d.Set(key, v)
	}
	return err
}

func popEntry(c *Call, d *value.Dict) (any, error) {
	if v, found := d.Delete(c.Args[0]); found {
		return v, nil
	}
	if len(c.Rest) == 0 {
		return nil, fmt.Errorf("there is no key %s", value.Repr(c.Args[0]))
	}
	return c.Rest[0], nil
}

package jinja

import (
	"errors"
	"fmt"

	"example.com/drover/internal/lang/value"
)

// itemsOrNone is Iterate for map and select, which treat any false value as empty.
func itemsOrNone(input any) ([]any, error) {
	if ok, err := Truth(input); !ok {
		return nil, err
	}
	return Iterate(input)
}

func mapFilter(c *Call, input any) (any, error) {
	items, err := itemsOrNone(input)
	switch {
	case err != nil || len(items) == 0:
		return value.NewList(), err
	case len(c.Rest) > 0:
		filter, err := c.render.scope.env.filter(value.Str(c.Rest[0]))
		if err != nil {
			return nil, err
		}
		return mapItems(items, func(item any) (any, error) {
			return filter.apply(c.render, item, c.Rest[1:], c.Keywords)
		})
	case !c.Keywords.Has("attribute"):
		return nil, errors.New("map requires a filter argument")
	}
	for name := range c.Keywords.Fields() {
		if name != "attribute" && name != "default" {
			return nil, fmt.Errorf("Unexpected keyword argument '%s'", name)
		}
	}
	return mapItems(items, getter(c.Keywords.Get("attribute"), c.Keywords.Get("default")))
}

func selection(wanted, byAttribute bool) Filter {
	return NewFilter("*args, **kwargs", func(c *Call, input any) (any, error) {
		items, err := itemsOrNone(input)
		if err != nil {
			return nil, err
		}
		args, keys := c.Rest, []any(nil)
		if byAttribute {
			if len(args) == 0 {
				return nil, errors.New("Missing parameter for attribute name")
			}
			args, keys = args[1:], splitPath(args[0])
		}
		return listOf(keep(items, func(item any) (passes bool, err error) {
			if item, err = follow(item, keys); err != nil {
				return false, err
			}
			if len(args) == 0 {
				passes, err = Truth(item)
			} else {
				passes, err = c.Test(value.Str(args[0]), item, args[1:], c.Keywords)
			}
			return passes == wanted, err
		}))
	}).Accepting(NestedUndefined)
}

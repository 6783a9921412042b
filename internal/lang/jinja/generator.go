package jinja

import (
	"slices"

	"example.com/drover/internal/lang/value"
)

// generating are the filters that give a generator in the standard language, where Ansible gives a list.
var generating = []string{"map", "select", "reject", "selectattr", "rejectattr", "batch", "slice"}

// generator imitates a Python generator, because Salt templates may rely on how one behaves: it is
// true even when empty, and yields its items only once. Unlike Python's, it also has a length and the
// like.
type generator struct {
	internal
	items []any
}

func asGenerator(name string, result any) any {
	if list, isList := result.(*value.List); isList && slices.Contains(generating, name) {
		return &generator{items: list.Items}
	}
	return result
}

func (*generator) TypeName() string { return "generator" }
func (*generator) Truthy() bool     { return true }

func (g *generator) outside() (any, bool) { return value.NewList(g.items...), true }

func (g *generator) drain() []any {
	items := g.items
	g.items = nil
	return items
}

// filterInput returns what a filter gets in place of v. first takes one item, and default none.
func filterInput(name string, v any) any {
	g, isGenerator := v.(*generator)
	switch {
	case !isGenerator || name == "default" || name == "d":
		return v
	case name == "first" && len(g.items) > 0:
		first := g.items[0]
		g.items = g.items[1:]
		return value.NewList(first)
	}
	return value.NewList(g.drain()...)
}

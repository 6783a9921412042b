package state

import (
	"cmp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

// high is a tree's states as they were written.
type high struct {
	blocks []*block
	byID   map[string]*block
	// extensions are the blocks under `extend`.
	extensions []*block
	exclusions []reference
	// asWritten keeps extend, exclude, use and the _in requisites from being applied, as in Salt's state.show_low_sls.
	asWritten bool
}

// block is an ID with its declarations, of which each state module has at most one.
type block struct {
	id, sls, env string
	at           value.Position
	declarations []*declaration
}

// declaration is one state function with its arguments.
type declaration struct {
	// function may be empty in an extension.
	module, function string
	arguments        []argument
	// functionIndex is the function's place among the arguments.
	functionIndex int
	at            value.Position
}

type argument struct {
	name  string
	value any
	at    value.Position
	// continues says that it was written in one item with the argument before.
	continues bool
}

func (b *block) find(module string) *declaration {
	for _, d := range b.declarations {
		if d.module == module {
			return d
		}
	}
	return nil
}

// find returns the last argument of some name, which is the one that counts.
func (d *declaration) find(name string) *argument {
	for i := range slices.Backward(d.arguments) {
		if d.arguments[i].name == name {
			return &d.arguments[i]
		}
	}
	return nil
}

// read fills a block from what stands under its ID.
func (b *block) read(body any) error {
	if short, isText := body.(string); isText && strings.Contains(short, ".") {
		body = value.DictOf(short, value.NewList())
	}
	declarations, isDict := body.(*value.Dict)
	if !isDict {
		return b.at.Errorf("ID %s in SLS %s is not a dictionary: write MODULE.FUNCTION under it, with a list of arguments", b.id, b.sls)
	}
	for key, entries := range declarations.Fields() {
		if strings.HasPrefix(key, "_") {
			continue
		}
		d := &declaration{at: cmp.Or(declarations.PositionOf(key), b.at)}
		d.module, d.function, _ = strings.Cut(key, ".")
		if b.find(d.module) != nil {
			return d.at.Errorf("ID '%s' in SLS '%s' contains multiple state declarations of the same type: give one another ID", b.id, b.sls)
		}
		if err := d.read(b, entries); err != nil {
			return err
		}
		b.declarations = append(b.declarations, d)
	}
	return nil
}

func (d *declaration) read(b *block, entries any) error {
	items, isList := value.Items(entries)
	switch {
	case entries == nil:
		return d.at.Errorf("ID '%s' in SLS '%s' contains a short declaration with a trailing colon: remove the colon, or write [] after it", b.id, b.sls)
	case !isList:
		return d.at.Errorf("State '%s' in SLS '%s' is not formed as a list: begin each argument with a dash", b.id, b.sls)
	}
	d.functionIndex = -1
	for _, item := range items {
		switch item := item.(type) {
		case string:
			if d.function != "" || strings.Contains(strings.TrimSpace(item), " ") {
				return d.at.Errorf("Too many functions declared in state '%s' in SLS '%s': is a colon, or the space after it, missing in %q?",
					d.module, b.sls, item)
			}
			d.function, d.functionIndex = item, len(d.arguments)
		case *value.Dict:
			d.arguments = append(d.arguments, argumentsOf(item, d.at)...)
		}
	}
	if d.functionIndex < 0 {
		d.functionIndex = len(d.arguments)
	}
	return nil
}

// argumentsOf reads one item of a list of arguments. It has several where what follows a key is not indented further than the key.
func argumentsOf(item *value.Dict, around value.Position) (arguments []argument) {
	for name, v := range item.Fields() {
		arguments = append(arguments, argument{name: name, value: v, at: cmp.Or(item.PositionOf(name), around), continues: len(arguments) > 0})
	}
	return arguments
}

// describe returns what state.show_sls prints.
func (h *high) describe() *value.Dict {
	described := value.NewDict(len(h.blocks))
	for _, b := range h.blocks {
		described.Set(b.id, b.describe())
	}
	extensions, exclusions := value.NewList(), value.NewList()
	for _, b := range h.extensions {
		extensions.Append(value.DictOf(b.id, b.describe()))
	}
	for _, r := range h.exclusions {
		exclusions.Append(value.DictOf(r.kind, r.target))
	}
	if len(h.extensions) > 0 {
		described.Set("__extend__", extensions)
	}
	if len(h.exclusions) > 0 {
		described.Set("__exclude__", exclusions)
	}
	return described
}

func (b *block) describe() *value.Dict {
	described := value.NewDict(len(b.declarations) + 2)
	for _, d := range b.declarations {
		var items []any
		for i, a := range d.arguments {
			if i == d.functionIndex && d.function != "" {
				items = append(items, d.function)
			}
			if !a.continues {
				items = append(items, value.NewDict(1))
			}
			items[len(items)-1].(*value.Dict).Set(a.name, a.value)
		}
		if d.functionIndex == len(d.arguments) && d.function != "" {
			items = append(items, d.function)
		}
		described.Set(d.module, value.NewList(items...))
	}
	described.Set("__sls__", b.sls)
	described.Set("__env__", b.env)
	return described
}

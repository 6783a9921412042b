package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/BurntSushi/toml"

	"example.com/drover/internal/lang/pytime"
	"example.com/drover/internal/lang/value"
)

// parseTOML reads a table for each group. It has the shape of a YAML inventory, but children are a list of names.
func (s *source) parseTOML(text string, found func(any)) error {
	if err := s.inv.require("toml", s.path); err != nil {
		return err
	}
	var tables map[string]any
	meta, err := toml.Decode(text, &tables)
	if mistake, ok := errors.AsType[toml.ParseError](err); ok {
		return value.Position{File: s.path, Line: mistake.Position.Line}.Errorf("invalid TOML: %s", mistake.Message)
	} else if err != nil {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	if isDeeperThan(tables, value.MaxDepth) {
		return fmt.Errorf("%s: tables and arrays are nested more than %d deep", s.path, value.MaxDepth)
	}
	groups := newTOMLDocument(meta, s.start()).table(nil, tables)
	s.inv.options.Files.Vouch(groups)
	found(groups)
	for _, body := range groups.All() {
		sections, _ := body.(*value.Dict)
		if names, isList := value.Items(sections.Get("children")); isList {
			children := value.NewDict(len(names))
			for _, name := range names {
				children.SetAt(value.Str(name), nil, s.start())
			}
			sections.SetAt("children", children, s.start())
		}
	}
	return s.parseTree(groups, nil)
}

func isDeeperThan(v any, levels int) bool {
	var items []any
	switch v := v.(type) {
	case map[string]any:
		items = slices.Collect(maps.Values(v))
	case []map[string]any:
		for _, table := range v {
			items = append(items, table)
		}
	case []any:
		items = v
	default:
		return false
	}
	return levels == 0 || slices.ContainsFunc(items, func(item any) bool { return isDeeperThan(item, levels-1) })
}

// tomlDocument turns what the decoder gives into values, with keys in the order of the file.
type tomlDocument struct {
	at    value.Position
	ranks map[string]int // by a key's whole path
}

func newTOMLDocument(meta toml.MetaData, at value.Position) tomlDocument {
	d := tomlDocument{at, map[string]int{}}
	for _, key := range meta.Keys() {
		for length := len(key); length > 0 && d.ranks[key[:length].String()] == 0; length-- {
			d.ranks[key[:length].String()] = len(d.ranks) + 1
		}
	}
	return d
}

func (d tomlDocument) table(path toml.Key, entries map[string]any) *value.Dict {
	below := func(name string) toml.Key { return append(slices.Clip(path), name) }
	ranks := make(map[string]int, len(entries))
	for name := range entries {
		ranks[name] = d.ranks[below(name).String()]
	}
	table := value.NewDict(len(entries))
	for _, name := range slices.SortedFunc(maps.Keys(entries), func(a, b string) int { return cmp.Or(ranks[a]-ranks[b], cmp.Compare(a, b)) }) {
		table.SetAt(name, d.convert(below(name), entries[name]), d.at)
	}
	return table
}

func (d tomlDocument) convert(path toml.Key, v any) any {
	list := value.NewList()
	switch v := v.(type) {
	case map[string]any:
		return d.table(path, v)
	case []map[string]any:
		for _, entries := range v {
			list.Append(d.table(path, entries))
		}
	case []any:
		for _, item := range v {
			list.Append(d.convert(path, item))
		}
	case string:
		return value.Authored(v, d.at)
	case time.Time:
		return tomlTime(v)
	default:
		return v
	}
	return list
}

// tomlTime tells TOML's four kinds of time apart by the names that the decoder gives their zones.
func tomlTime(t time.Time) any {
	switch t.Location().String() {
	case "time-local":
		return t.Format("15:04:05.999999")
	case "date-local":
		return pytime.Date{Time: pytime.Naive(t).Time}
	case "datetime-local":
		return pytime.Naive(t)
	}
	return pytime.DateTime{Time: t, Aware: true}
}

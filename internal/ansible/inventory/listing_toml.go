package inventory

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"example.com/drover/internal/lang/pytime"
	"example.com/drover/internal/lang/value"
)

// tabulate gives each group a table, as a TOML inventory does. A host's variables are where it first occurs.
func (w *walker) tabulate(g *group, out *value.Dict) {
	if w.seenGroups[g] {
		return
	}
	w.seenGroups[g] = true
	children, hosts := w.contents(g)
	body, hostEntries := value.NewDict(3), value.NewDict(len(hosts))
	for _, host := range w.selected(hosts) {
		hostEntries.Set(host.Name, w.varsOnce(host))
	}
	if g != w.Inventory.all {
		setUnlessEmpty(body, "children", value.Strings(namesOf(children)))
	}
	setUnlessEmpty(body, "hosts", hostEntries)
	if w.Export {
		setUnlessEmpty(body, "vars", w.groupVars(g))
	}
	setUnlessEmpty(out, g.name, body)
	for _, child := range children {
		w.tabulate(child, out)
	}
}

// tomlText writes data, whose values are marked as for JSON.
func tomlText(data *value.Dict) (string, error) {
	tables, err := forTOML(nil, data)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	encoder := toml.NewEncoder(&text)
	encoder.Indent = ""
	err = encoder.Encode(tables)
	return text.String(), err
}

// forTOML converts a value for the encoder, and refuses one that would not read back as it is.
func forTOML(path toml.Key, v any) (any, error) {
	if reason := notInTOML(v); reason != nil {
		return nil, fmt.Errorf("%s: TOML cannot hold %w: use --yaml, or JSON", path, reason)
	}
	var err error
	switch v := v.(type) {
	case *value.Dict:
		table := make(map[string]any, v.Len())
		for key, item := range v.All() {
			name := value.Str(key)
			table[name], err = forTOML(append(slices.Clip(path), name), item)
			if err != nil {
				return nil, err
			}
		}
		return table, nil
	case pytime.Date, pytime.DateTime:
		return tomlLiteral(value.Str(v)), nil
	}
	items, isList := value.Items(v)
	if !isList {
		return value.ToGo(v), nil
	}
	array := make([]any, len(items))
	for i, item := range items {
		array[i], err = forTOML(path, item)
		if err != nil {
			return nil, err
		}
	}
	return array, nil
}

func notInTOML(v any) error {
	switch marks, _ := v.(*value.Dict); {
	case v == nil:
		return errors.New("a null")
	case marks.Has(vaultKey):
		return errors.New("a !vault value")
	case marks.Has(unsafeKey):
		return errors.New("an !unsafe value")
	}
	return nil
}

// tomlLiteral is written as it is. Python's text for a date or a time is also TOML's.
type tomlLiteral string

func (l tomlLiteral) MarshalTOML() ([]byte, error) { return []byte(l), nil }

package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

// Convert reads the argument name as one of the types that Ansible's
// documentation names. A list comes back as []any; the default type is str.
func Convert(name, typeName string, v any) (any, error) {
	return (&Param{Name: name, Type: cmp.Or(typeName, "str")}).convert(v, nil)
}

func (p *Param) convert(v any, expand func(string) string) (any, error) {
	text := func(v any) (string, error) {
		if expand != nil && strings.HasSuffix(p.Type, "path") {
			return expand(toText(v)), nil
		}
		return p.choose(v)
	}
	if _, isDict := v.(*value.Dict); isDict && strings.HasPrefix(p.Type, "list") {
		return nil, fmt.Errorf("argument '%s' is of type dict and we were unable to convert to list", p.Name)
	}
	var converted any
	var err error
	switch p.Type {
	case "str", "path":
		return text(v)
	case "list of str", "list of path":
		items := toList(v)
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i], err = text(item)
			if err != nil {
				return nil, err
			}
		}
		return texts, nil
	case "list":
		return toList(v), nil
	case "bool":
		converted, err = value.ToBool(v)
	case "int":
		converted, err = value.ToInt(v)
	case "float":
		converted, err = value.ToFloat(v)
	case "dict":
		converted, err = toDict(v)
	default:
		return v, nil
	}
	if err != nil {
		return nil, fmt.Errorf("argument '%s' is of type %s and we were unable to convert to %s: %w", p.Name, value.TypeName(v), p.Type, err)
	}
	return converted, nil
}

// choose returns v as text, if it is one of the parameter's choices.
func (p *Param) choose(v any) (string, error) {
	text := toText(v)
	if len(p.Choices) == 0 || slices.Contains(p.Choices, text) {
		return text, nil
	}
	if flag, ok := v.(bool); ok { // YAML has turned a choice such as `yes` into a boolean
		for _, choice := range p.Choices {
			if meaning, err := value.ToBool(choice); err == nil && meaning == flag {
				return choice, nil
			}
		}
	}
	return "", fmt.Errorf("value of %s must be one of: %s, got: %s", p.Name, strings.Join(p.Choices, ", "), text)
}

func toText(v any) string {
	if data, ok := v.(value.Bytes); ok {
		return string(data)
	}
	return value.Str(v)
}

func toList(v any) []any {
	if items, ok := value.Items(v); ok {
		return items
	}
	return value.Strings(strings.Split(toText(v), ",")).Items
}

var errNotPairs = errors.New("it is neither JSON nor key=value")

// toDict accepts a dict, its JSON, or `a=1, b=2`.
func toDict(v any) (*value.Dict, error) {
	if text, ok := v.(string); ok && strings.HasPrefix(text, "{") {
		var err error
		if v, err = value.ParseJSON(text); err != nil {
			return nil, err
		}
	}
	if d, ok := v.(*value.Dict); ok {
		return d, nil
	}
	pairs := splitPairs(value.Str(v))
	if _, isText := v.(string); !isText || len(pairs) == 0 {
		return nil, errNotPairs
	}
	d := value.NewDict(len(pairs))
	for _, pair := range pairs {
		key, text, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, errNotPairs
		}
		d.Set(key, text)
	}
	return d, nil
}

// splitPairs splits at the commas and spaces that are not quoted or escaped.
func splitPairs(text string) (pairs []string) {
	var pair []byte
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			pair = append(pair, text[i])
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == ',' || c == ' '):
			pairs = append(pairs, string(pair))
			pair = nil
		default:
			pair = append(pair, c)
		}
	}
	return slices.DeleteFunc(append(pairs, string(pair)), func(pair string) bool { return pair == "" })
}

// Shown returns v as a result shows it: converted if it can be, and false for a flag that is not given.
func (p *Param) Shown(v any) any {
	if v == nil {
		if p.isFlag {
			return false
		}
		return nil
	}
	converted, err := p.convert(v, nil)
	if err != nil { // the module has failed on it
		return v
	}
	return value.From(converted)
}

package module

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

// Decode checks given against the module's parameters and fills target, a
// pointer to its struct. Paths pass through expand unless that is nil. An
// argument that is None counts as not given.
func (m *Module) Decode(given *value.Dict, target any, expand func(string) string) error {
	if err := m.CheckNames(given); err != nil {
		return err
	}
	var missing []string
	for _, p := range m.Params() {
		v := m.argument(&p, given)
		if v == nil {
			if p.Required {
				missing = append(missing, p.Name)
			}
			continue
		}
		converted, err := p.convert(v, expand)
		if err != nil {
			return err
		}
		store(reflect.ValueOf(target).Elem().FieldByIndex(p.field), converted)
	}
	if len(missing) > 0 {
		slices.Sort(missing)
		return fmt.Errorf("missing required arguments: %s", strings.Join(missing, ", "))
	}
	return nil
}

// DecodeInto is Decode for settings of some name that are not a module's, into the struct that describes them.
func DecodeInto(name string, given *value.Dict, target any) error {
	params := paramsOf(reflect.TypeOf(target).Elem(), nil)
	return (&Module{Spec: Spec{Name: name}, Params: func() []Param { return params }}).Decode(given, target, nil)
}

// NeedsController reports whether one of Ansible's modules would read its src on the controller.
func (m *Module) NeedsController(named *value.Dict) bool {
	remote := m.Param("remote_src")
	if m.IsFunction() || remote == nil || !named.Has("src") {
		return false
	}
	choice, given := named.Field("remote_src")
	if !given {
		choice = remote.Default
	}
	isRemote, _ := value.ToBool(choice) // what is not a yes is a no
	return !isRemote
}

// CheckNames returns an error that names each argument the module lacks.
func (m *Module) CheckNames(given *value.Dict) error {
	var unknown, known []string
	for name := range given.Fields() {
		if m.Param(name) == nil && (!m.IgnoresUnknown || name == RawParams) {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	if slices.Contains(unknown, RawParams) {
		return fmt.Errorf("%s takes only key=value arguments, and got %s", m.Name, value.Repr(given.Get(RawParams)))
	}
	for _, p := range m.Params() {
		if !strings.HasPrefix(p.Name, "_") {
			known = append(known, p.Name)
		}
	}
	slices.Sort(unknown)
	slices.Sort(known)
	return fmt.Errorf("Unsupported parameters for (%s) module: %s. Supported parameters include: %s.",
		m.Name, strings.Join(unknown, ", "), strings.Join(known, ", "))
}

func (m *Module) argument(p *Param, given *value.Dict) any {
	if p.Name == OtherParams {
		others := value.NewDict(0)
		for name, v := range given.Fields() {
			if m.Param(name).Name == OtherParams {
				others.Set(name, v)
			}
		}
		return others
	}
	v := given.Get(p.Name)
	for _, alias := range p.Aliases { // as in Ansible, the last alias wins over the name
		if aliased := given.Get(alias); aliased != nil {
			v = aliased
		}
	}
	if v == nil && p.Default != "" {
		return p.Default
	}
	return v
}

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
			if texts[i], err = text(item); err != nil {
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
			pairs, pair = append(pairs, string(pair)), nil
		default:
			pair = append(pair, c)
		}
	}
	return slices.DeleteFunc(append(pairs, string(pair)), func(pair string) bool { return pair == "" })
}

func store(field reflect.Value, v any) {
	converted := reflect.ValueOf(v)
	if field.Kind() == reflect.Pointer && field.Type() != converted.Type() {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	field.Set(converted.Convert(field.Type()))
}

// Variables reads the `env` of Salt's cmd functions: a dict, text that stands for one, or a list of those.
// It returns the dicts that can be read even with an error.
func Variables(env any) (dicts []*value.Dict, err error) {
	parts, isList := value.Items(env)
	if !isList && env != nil {
		parts = []any{env}
	}
	for _, part := range parts {
		if converted, partErr := Convert("env", "dict", part); partErr == nil {
			dicts = append(dicts, converted.(*value.Dict))
		} else if err == nil {
			err = partErr
		}
	}
	return dicts, err
}

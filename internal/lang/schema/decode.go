package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

// Find returns the parameter that receives the argument name, or nil.
func (params Params) Find(name string) *Param {
	var other *Param
	for i := range params {
		if params[i].Accepts(name) {
			return &params[i]
		}
		if params[i].Name == OtherParams {
			other = &params[i]
		}
	}
	return other
}

// Fill converts the arguments and stores them in target, a pointer to the struct. Paths
// pass through expand unless that is nil. An argument that is None counts as not given.
func (params Params) Fill(given *value.Dict, target any, expand func(string) string) error {
	var missing []string
	for _, p := range params {
		v := params.Argument(&p, given)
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

// Decode checks given against the struct to which target points, and fills it. owner names it in errors.
func Decode(owner string, given *value.Dict, target any) error {
	params := Of(reflect.TypeOf(target).Elem())
	if err := params.CheckNames(owner, given); err != nil {
		return err
	}
	return params.Fill(given, target, nil)
}

// CheckNames returns an error that names each argument which owner, a module or a setting, lacks.
func (params Params) CheckNames(owner string, given *value.Dict) error {
	var unknown, known []string
	for name := range given.Fields() {
		if params.Find(name) == nil {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) == 0 {
		return nil
	}
	for _, p := range params {
		if !strings.HasPrefix(p.Name, "_") {
			known = append(known, p.Name)
		}
	}
	slices.Sort(unknown)
	slices.Sort(known)
	return fmt.Errorf("Unsupported parameters for (%s) module: %s. Supported parameters include: %s.",
		owner, strings.Join(unknown, ", "), strings.Join(known, ", "))
}

// Argument returns what given has for p, under any of its names, or else its default.
func (params Params) Argument(p *Param, given *value.Dict) any {
	if p.Name == OtherParams {
		others := value.NewDict(0)
		for name, v := range given.Fields() {
			if params.Find(name).Name == OtherParams {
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

func store(field reflect.Value, v any) {
	converted := reflect.ValueOf(v)
	if field.Kind() == reflect.Pointer && field.Type() != converted.Type() {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	field.Set(converted.Convert(field.Type()))
}

// Declares reports whether a parameter has exactly this name.
func (params Params) Declares(name string) bool {
	return slices.ContainsFunc(params, func(p Param) bool { return p.Name == name })
}

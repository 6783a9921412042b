package module

import (
	"fmt"
	"reflect"
	"slices"

	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/value"
)

// Param is one argument of a module. Package schema says how a struct's tags declare it.
type Param = schema.Param

// OtherParams is the name of the Param that receives all undeclared arguments.
const OtherParams = schema.OtherParams

// Convert reads the argument name as one of the types that Ansible's documentation names.
func Convert(name, typeName string, v any) (any, error) { return schema.Convert(name, typeName, v) }

// Param returns the parameter that receives the argument name, or nil.
func (m *Module) Param(name string) *Param { return m.Params().Find(name) }

// Decode checks given against the module's parameters and fills target, a
// pointer to its struct. Paths pass through expand unless that is nil.
func (m *Module) Decode(given *value.Dict, target any, expand func(string) string) error {
	if err := m.CheckNames(given); err != nil {
		return err
	}
	return m.Params().Fill(given, target, expand)
}

// Validate returns the error that a call would get for its arguments, and runs nothing.
func (m *Module) Validate(given *value.Dict) error {
	return m.Decode(given, reflect.New(m.argsType).Interface(), nil)
}

// CheckNames returns an error that names each argument the module lacks.
func (m *Module) CheckNames(given *value.Dict) error {
	if given.Has(RawParams) && m.Param(RawParams) == nil {
		return fmt.Errorf("%s takes only key=value arguments, and got %s", m.Name, value.Repr(given.Get(RawParams)))
	}
	if m.IgnoresUnknown {
		return nil
	}
	return m.Params().CheckNames(m.Name, given)
}

// HasSecret reports whether a call passes a secret parameter. positional is the number of its
// positional arguments.
func (m *Module) HasSecret(positional int, kwargs *value.Dict) bool {
	named := slices.Clone(m.Positional[:min(len(m.Positional), positional)])
	for name := range kwargs.Fields() {
		named = append(named, name)
	}
	return slices.ContainsFunc(named, func(name string) bool { return m.Param(name) != nil && m.Param(name).Secret })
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
	isRemote, _ := value.ToBool(choice) // an invalid value counts as false
	return !isRemote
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

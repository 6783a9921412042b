package jinja

import (
	"fmt"

	"example.com/drover/internal/lang/value"
)

// macroExpr is the definition of a macro, or the body of a `call` block.
type macroExpr struct {
	name       string
	parameters []namedExpr
	body       body

	takesCaller, takesRest, takesKeywords bool
}

func (e *macroExpr) eval(f *frame) (any, error) { return &macro{macroExpr: e, home: f}, nil }

type macro struct {
	internal
	*macroExpr
	home *frame
}

func (m *macro) TypeName() string { return "Macro" }
func (m *macro) String() string   { return "<Macro '" + m.name + "'>" }

func (m *macro) Attribute(name string) (any, bool) {
	names := make(value.Tuple, len(m.parameters))
	for i, parameter := range m.parameters {
		names[i] = parameter.name
	}
	return value.DictOf("name", m.name, "arguments", names, "caller", m.takesCaller,
		"catch_varargs", m.takesRest, "catch_kwargs", m.takesKeywords).Field(name)
}

func (m *macro) call(r *render, args []any, keywords *value.Dict) (any, error) {
	return r.capture(func(out *output) error {
		f := m.home.child()
		if err := m.bind(f, args, keywords.Clone()); err != nil {
			return err
		}
		return m.body.run(f, out)
	})
}

func (m *macro) bind(f *frame, args []any, keywords *value.Dict) (err error) {
	if len(args) > len(m.parameters) && !m.takesRest {
		return fmt.Errorf("macro '%s' takes not more than %d argument(s)", m.name, len(m.parameters))
	}
	if m.takesRest {
		f.set("varargs", value.Tuple(args[min(len(args), len(m.parameters)):]))
	}
	if m.takesCaller {
		f.set("caller", NewUndefined("No caller defined"))
	}
	for i, parameter := range m.parameters {
		var v any
		if i < len(args) {
			v = args[i]
		} else if v, err = f.argument(parameter, keywords); err != nil {
			return err
		}
		f.set(parameter.name, v)
	}
	if m.takesCaller && keywords.Has("caller") {
		caller, _ := keywords.Delete("caller")
		f.set("caller", caller)
	}
	if m.takesKeywords {
		f.set("kwargs", keywords)
	} else if keywords.Len() > 0 {
		return fmt.Errorf("macro '%s' takes no keyword argument %s", m.name, value.Repr(keywords.Keys()[0]))
	}
	return nil
}

// argument takes a parameter's value out of keywords, or gives its default.
func (f *frame) argument(parameter namedExpr, keywords *value.Dict) (any, error) {
	if v, given := keywords.Delete(parameter.name); given {
		return v, nil
	}
	if parameter.value != nil {
		return parameter.value.eval(f)
	}
	return NewUndefined("parameter '" + parameter.name + "' was not provided"), nil
}

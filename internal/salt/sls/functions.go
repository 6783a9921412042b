package sls

import (
	"cmp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// functions is the variable `salt`.
type functions struct{ call *module.Call }

// Answering returns a call whose functions act even in a dry run and print nothing, for a template or a condition that needs their answers.
func Answering(call *module.Call) *module.Call {
	call = call.Fork()
	call.Check = false
	call.Streams.Stdout, call.Streams.Stderr = nil, nil
	return call
}

func (f functions) Names() (names []string) {
	for _, m := range f.call.Modules.All() {
		if m.IsFunction() {
			names = append(names, m.Name)
		}
	}
	return names
}

func (f functions) Lookup(name string) (any, bool, error) {
	if !strings.Contains(name, ".") && !f.isOwn(name) {
		return &Family{Name: name, Member: f.member}, f.call.Modules.HasFamily(name), nil
	}
	m := f.call.Modules.Find(name)
	if !m.IsFunction() {
		return nil, false, nil
	}
	return jinja.NewFunction(name, "*args, **kwargs", func(c *jinja.Call) (any, error) {
		if err := checkDefined(m, c); err != nil {
			return nil, err
		}
		return f.call.Value(c.Context(), name, c.Rest, c.Keywords)
	}).Accepting(jinja.AnyUndefined), true, nil
}

// ExplainMissing implements jinja.Explainer.
func (functions) ExplainMissing(name string) string {
	if !strings.Contains(name, ".") {
		name += ".*"
	}
	return value.Repr(name) + " is not available: Drover lacks it, or it is misspelt. `salt-call sys.list_functions` lists those that there are"
}

// isOwn is for a name without a dot, which only one of the user's own modules can have among functions.
func (f functions) isOwn(name string) bool {
	return f.call.Modules.Find(name).IsFunction() && !f.call.Modules.HasFamily(name)
}

// checkDefined refuses arguments that are undefined, but for a default, which may well go unused.
func checkDefined(m *module.Module, c *jinja.Call) (err error) {
	check := func(v any) {
		_, fault := jinja.Plain(v)
		err = cmp.Or(err, fault)
	}
	for i, v := range c.Rest {
		if i != slices.Index(m.Positional, "default") {
			check(v)
		}
	}
	for name, v := range c.Keywords.Fields() {
		if name != "default" {
			check(v)
		}
	}
	return err
}

// member returns a function for a Family.
func (f functions) member(name string) any {
	function, found, _ := f.Lookup(name) // it has no errors
	if !found {
		return jinja.NewUndefined(f.ExplainMissing(name))
	}
	return function
}

// Family is salt.NAME. As a dict, its own method would hide salt.pillar.get.
type Family struct {
	Name string
	// Member is given a function's whole name.
	Member func(name string) any
}

// TypeName implements value.Object.
func (f *Family) TypeName() string { return "module" }

// String implements value.Object.
func (f *Family) String() string { return f.Repr() }

// Repr implements value.Object.
func (f *Family) Repr() string { return "salt." + f.Name }

// Plain implements value.Object.
func (f *Family) Plain() any { return f.Repr() }

// Attribute implements jinja.Attributes.
func (f *Family) Attribute(name string) (any, bool) { return f.Member(f.Name + "." + name), true }

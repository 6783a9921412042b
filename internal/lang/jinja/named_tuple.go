package jinja

import (
	"slices"

	"example.com/drover/internal/lang/value"
)

// namedTuple is a tuple whose items also have names. Outside its template it is a plain one.
type namedTuple value.NamedTuple

func (t *namedTuple) outside() (any, bool) { return t.Items, true }
func (t *namedTuple) TypeName() string     { return t.Type }
func (t *namedTuple) String() string       { return t.Repr() }
func (t *namedTuple) Plain() any           { return t.Items }
func (t *namedTuple) Repr() string         { return value.Repr(t.Items) }

func (t *namedTuple) Attribute(name string) (any, bool) {
	if i := slices.Index(t.Names, name); i >= 0 {
		return t.Items[i], true
	}
	return nil, false
}

// unnamed returns a named tuple as a plain one, and anything else as it is.
func unnamed(v any) any {
	if t, ok := v.(*namedTuple); ok {
		return t.Items
	}
	return v
}

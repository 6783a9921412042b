package jinja

import "example.com/drover/internal/lang/value"

// Tolerance says which undefined or lazy arguments a filter, test or function accepts. Given any
// other, it is not called and its result is that undefined value, so `nope | lower | default("")`
// works. No argument ever holds a value.Deferred.
type Tolerance int

const (
	// PlainData arguments hold no *Undefined and no value.Mapping at any depth.
	PlainData Tolerance = iota
	// NestedUndefined arguments are defined, but may be a value.Mapping, and may
	// hold an *Undefined or a value.Mapping. It suits what only moves entries
	// about, and saves walking the arguments. See ToDict and Plain.
	NestedUndefined
	// AnyUndefined arguments may themselves be *Undefined.
	AnyUndefined
)

// Filter is what follows a |. It must not change its input or arguments,
// which other hosts share. An error from (*Undefined).Err makes its result
// undefined.
type Filter struct {
	signature signature
	tolerance Tolerance
	run       func(c *Call, input any) (any, error)

	shallow      bool // it looks only at the type, length and keys of its input
	mutates      bool // it is a method that changes its receiver
	oneWay       bool // its input cannot be recovered from its result
	unlocks      bool // it decrypts a !vault value with its own password
	encodes      bool // it may rewrite the entries of a container
	sharesResult bool // its result may be part of a variable
}

// NewFilter returns a filter. Its parameters, not counting the input, are
// written as in Python: "width, fill=' ', strict=False, *args, **kwargs".
// A default is None, True, False, a number or a quoted string without escapes.
func NewFilter(parameters string, run func(c *Call, input any) (any, error)) Filter {
	return Filter{signature: parseSignature(parameters), run: run}
}

// Accepting returns the filter with another tolerance than PlainData.
func (f Filter) Accepting(tolerance Tolerance) Filter {
	f.tolerance = tolerance
	return f
}

// looksAtShape marks a filter that reads only the type, length and keys of its input.
func (f Filter) looksAtShape(tolerance Tolerance) Filter {
	f.shallow = true
	return f.Accepting(tolerance)
}

// Test is what follows `is`.
type Test struct{ filter Filter }

// NewTest is NewFilter for a test.
func NewTest(parameters string, run func(c *Call, input any) (bool, error)) Test {
	return Test{NewFilter(parameters, func(c *Call, input any) (any, error) { return run(c, input) })}
}

// Accepting returns the test with another tolerance than PlainData.
func (t Test) Accepting(tolerance Tolerance) Test { return Test{t.filter.Accepting(tolerance)} }

// Function is a value that a template can call: a global, or a bound method.
type Function struct {
	name     string
	filter   Filter
	receiver any
}

// NewFunction returns a function. Its parameters are written as for NewFilter.
func NewFunction(name, parameters string, run func(c *Call) (any, error)) *Function {
	return &Function{name: name, filter: NewFilter(parameters, func(c *Call, _ any) (any, error) { return run(c) })}
}

// Accepting returns the function with another tolerance than PlainData.
func (f *Function) Accepting(tolerance Tolerance) *Function {
	return &Function{f.name, f.filter.Accepting(tolerance), f.receiver}
}

// TypeName implements value.Object.
func (f *Function) TypeName() string { return "method" }

// String implements value.Object.
func (f *Function) String() string { return f.Repr() }

// Repr implements value.Object.
func (f *Function) Repr() string { return "<built-in method " + f.name + ">" }

// Plain implements value.Object.
func (f *Function) Plain() any { return f.Repr() }

// Attributes is an object with fields or methods, such as a datetime.
type Attributes interface {
	value.Object
	// Attribute returns a field's value, or a *Function for a method.
	Attribute(name string) (v any, found bool)
}

// Operand is an object that takes part in arithmetic.
type Operand interface {
	value.Object
	// Operate applies one of + - * / // % **. The object is on the left, or on
	// the right if reflected. ok is false if it has no such operation. Unary
	// minus arrives as multiplication by -1.
	Operate(operator string, other any, reflected bool) (result any, ok bool, err error)
}

// Ordered is an object that can be sorted. Compare also decides ==.
type Ordered interface {
	value.Object
	// Compare returns -1, 0 or 1, and whether the two can be compared at all.
	Compare(other any) (order int, ok bool)
}

// Omit is the value of `omit`. A dict entry or list item that has it is dropped
// from the final result.
var Omit value.Object = omitted{}

type omitted struct{}

func (omitted) TypeName() string { return "_OmitType" }
func (omitted) String() string   { return "<<Omit>>" }
func (omitted) Repr() string     { return "Omit" }
func (omitted) Plain() any       { return nil }

package jinja

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
)

// Call is one use of a filter, test or function.
type Call struct {
	// Args has one value for each named parameter, in the order they were
	// declared, however they were passed.
	Args []any
	// Rest holds what *args took.
	Rest []any
	// Keywords holds what **kwargs took. It is nil, which reads as empty, if
	// that is nothing.
	Keywords *value.Dict

	names  []string
	render *render
	buffer [3]any // backs Args for most calls
}

// Text returns argument i as Python's str() spells it.
func (c *Call) Text(i int) string { return value.Str(c.Args[i]) }

// Bool returns whether argument i is true in Python's sense.
func (c *Call) Bool(i int) bool { return value.Truthy(c.Args[i]) }

// Int returns argument i, which must be an integer.
func (c *Call) Int(i int) (int, error) {
	if n, ok := index(c.Args[i]); ok {
		return n, nil
	}
	return 0, fmt.Errorf("%s must be an integer, not %s", c.names[i], value.TypeName(c.Args[i]))
}

// ints returns the arguments at the given positions, which must be integers.
func (c *Call) ints(first, second int) (a, b int, err error) {
	if a, err = c.Int(first); err == nil {
		b, err = c.Int(second)
	}
	return a, b, err
}

// strictText returns argument i, which must be a string.
func (c *Call) strictText(i int) (string, error) {
	text, ok := c.Args[i].(string)
	if !ok {
		return "", fmt.Errorf("%s must be str, not %s", c.names[i], value.TypeName(c.Args[i]))
	}
	return text, nil
}

// Context returns the context of the evaluation.
func (c *Call) Context() context.Context { return c.render.scope.ctx }

// Warn shows the operator a warning.
func (c *Call) Warn(message string) { c.render.scope.env.options.Warn(message) }

// Filter applies the filter of that name. keywords may be nil.
func (c *Call) Filter(name string, input any, args []any, keywords *value.Dict) (any, error) {
	filter, err := c.render.scope.env.filter(name)
	if err != nil {
		return nil, err
	}
	return filter.apply(c.render, input, args, keywords)
}

// Apply is Filter for one that need not be the environment's.
func (c *Call) Apply(filter Filter, input any, args []any, keywords *value.Dict) (any, error) {
	return filter.apply(c.render, input, args, keywords)
}

// Test applies the test of that name. keywords may be nil.
func (c *Call) Test(name string, input any, args []any, keywords *value.Dict) (bool, error) {
	test, err := c.render.scope.env.test(name)
	if err != nil {
		return false, err
	}
	result, err := test.apply(c.render, input, args, keywords)
	if err != nil {
		return false, err
	}
	return Truth(result)
}

// apply does not change args or keywords, so a caller may use them again.
func (f *Filter) apply(r *render, input any, args []any, keywords *value.Dict) (any, error) {
	if err := r.scope.ctx.Err(); err != nil {
		return nil, err
	}
	c := &Call{names: f.signature.names, render: r}
	if err := f.signature.bind(c, args, keywords); err != nil {
		return nil, err
	}
	if f.unlocks {
		input = envelopeOf(input)
	}
	input, err := f.tolerance.admitCall(c, input)
	if err != nil {
		return r.propagate(nil, err)
	}
	result, err := bounded(f.run(c, input))
	if err == nil && r.scope.env.options.Secrets.InUse() {
		f.trackSecrets(c, input, result)
	}
	return r.propagate(result, err)
}

func (t Tolerance) admitCall(c *Call, input any) (any, error) {
	if u, ok := input.(*Undefined); ok && u.broken {
		return nil, u.cause
	}
	input, _, err := t.admit(input)
	if err != nil {
		return nil, err
	}
	if c.Args, _, err = rewriteItems(c.Args, t.admit); err != nil {
		return nil, err
	}
	if c.Rest, _, err = rewriteItems(c.Rest, t.admit); err != nil {
		return nil, err
	}
	if c.Keywords != nil {
		c.Keywords, _, err = rewriteValues(c.Keywords, 0, t.admit)
	}
	return input, err
}

func (t Tolerance) admit(v any) (admitted any, changed bool, err error) {
	if u, ok := v.(*Undefined); ok && t != AnyUndefined {
		return nil, false, u.Err()
	}
	if t == PlainData {
		return new(finisher).finish(v)
	}
	return v, false, nil
}

// signature is a list of parameters.
type signature struct {
	names      []string
	defaults   []any // one for each name, of which the first `required` mean nothing
	required   int
	positional int // how many of names may be passed by position
	rest       bool
	keywords   bool
}

func parseSignature(text string) signature {
	var s signature
	keywordOnly := false
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimLeft(text, ", ") {
		end := strings.IndexAny(text+",", "=,")
		name := text[:end]
		text = text[end:]
		switch {
		case strings.HasPrefix(name, "**"):
			s.keywords = true
		case strings.HasPrefix(name, "*"):
			s.rest = name != "*"
			keywordOnly = true
		default:
			var fallback any
			if rest, optional := strings.CutPrefix(text, "="); optional {
				fallback, text = parseDefault(rest)
			} else {
				s.required++
			}
			s.names, s.defaults = append(s.names, name), append(s.defaults, fallback)
			if !keywordOnly {
				s.positional++
			}
		}
	}
	return s
}

func parseDefault(text string) (v any, rest string) {
	if quote := text[:1]; quote == "'" || quote == `"` {
		v, rest, _ = strings.Cut(text[1:], quote)
		return v, rest
	}
	word, rest, _ := strings.Cut(text, ",")
	if constant, ok := namedConstant(word); ok {
		return constant, rest
	}
	if n, err := strconv.ParseInt(word, 10, 64); err == nil {
		return n, rest
	}
	f, err := strconv.ParseFloat(word, 64)
	if err != nil {
		panic("jinja: a parameter's default is not a literal: " + word)
	}
	return f, rest
}

func namedConstant(name string) (any, bool) {
	switch name {
	case "true", "True":
		return true, true
	case "false", "False":
		return false, true
	case "none", "None":
		return nil, true
	}
	return nil, false
}

func (s *signature) bind(c *Call, args []any, keywords *value.Dict) error {
	if len(args) > s.positional {
		if !s.rest {
			return fmt.Errorf("takes at most %d arguments, but %d were given", s.positional, len(args))
		}
		args, c.Rest = args[:s.positional], args[s.positional:]
	}
	switch {
	case keywords.Len() == 0 && len(args) == len(s.names):
		c.Args = args
		return nil
	case keywords.Len() == 0 && len(args) == 0 && s.required == 0:
		c.Args = s.defaults
		return nil
	}
	c.Args = append(c.buffer[:0], s.defaults...)
	copy(c.Args, args)
	for _, name := range s.names[min(len(args), s.required):s.required] {
		if !keywords.Has(name) {
			return fmt.Errorf("missing required argument '%s'", name)
		}
	}
	return s.bindKeywords(c, len(args), keywords)
}

func (s *signature) bindKeywords(c *Call, taken int, keywords *value.Dict) error {
	for name, v := range keywords.Fields() {
		switch i := slices.Index(s.names, name); {
		case i >= taken:
			c.Args[i] = v
		case i >= 0:
			return fmt.Errorf("got multiple values for argument '%s'", name)
		case !s.keywords:
			return errors.New("got an unexpected keyword argument '" + name + "'")
		default:
			if c.Keywords == nil {
				c.Keywords = value.NewDict(keywords.Len())
			}
			c.Keywords.Set(name, v)
		}
	}
	return nil
}

// index reads v where Python wants an integer. A huge value is clamped to a bound that is past every
// limit, yet leaves room for arithmetic.
func index(v any) (int, bool) {
	const bound = int64(^uint(0) >> 2)
	switch v := number(v).(type) {
	case int64:
		return int(max(-bound, min(v, bound))), true
	case *big.Int:
		return v.Sign() * int(bound), true
	}
	return 0, false
}

package jinja

import (
	"errors"
	"fmt"
	"slices"

	"example.com/drover/internal/lang/value"
)

type namedExpr struct {
	name  string
	value expression
}

type arguments struct {
	positional     []expression
	keywords       []namedExpr
	spread         expression // *args
	spreadKeywords expression // **kwargs
}

func (a *arguments) evaluate(f *frame) (args []any, keywords *value.Dict, err error) {
	if args, err = f.values(a.positional); err != nil {
		return nil, nil, err
	}
	for i, arg := range args {
		args[i] = f.passed(arg)
	}
	if a.spread != nil {
		more, err := f.iterate(a.spread)
		if err != nil {
			return nil, nil, err
		}
		args = append(args, more...)
	}
	if a.keywords != nil || a.spreadKeywords != nil {
		keywords, err = a.evaluateKeywords(f)
	}
	return args, keywords, err
}

func (a *arguments) evaluateKeywords(f *frame) (*value.Dict, error) {
	keywords := value.NewDict(len(a.keywords))
	for _, keyword := range a.keywords {
		v, err := f.value(keyword.value)
		if err != nil {
			return nil, err
		}
		keywords.Set(keyword.name, f.passed(v))
	}
	if a.spreadKeywords == nil {
		return keywords, nil
	}
	v, err := f.value(a.spreadKeywords)
	if err != nil {
		return nil, err
	}
	more, err := ToDict(v)
	keywords.Update(more)
	return keywords, err
}

func (f *frame) iterate(e expression) ([]any, error) {
	v, err := f.value(e)
	if err != nil {
		return nil, err
	}
	return Iterate(v)
}

// filterExpr applies a filter or a test.
type filterExpr struct {
	kind, name string
	filter     *Filter // nil if it is foreign, or does not exist
	input      expression
	arguments
}

func (e *filterExpr) eval(f *frame) (any, error) {
	if e.filter == nil {
		found := *e
		var err error
		if found.filter, err = f.scope.env.plugin(e.kind, e.name); err != nil {
			return nil, err
		}
		return found.eval(f)
	}
	original, err := e.input.eval(f)
	if err != nil {
		return nil, err
	}
	input := f.shape(original)
	if !e.filter.shallow {
		if input, err = f.force(original); err != nil {
			return nil, err
		}
		input = f.passed(input)
	}
	args, keywords, err := e.evaluate(f)
	if err != nil {
		return nil, err
	}
	isStandardFilter := f.standard() && e.kind != "test"
	if isStandardFilter {
		input = filterInput(e.name, input)
	}
	result, err := e.filter.apply(f.render, input, args, keywords)
	if err != nil {
		return nil, wrapUnlocated(err, "the %s '%s' failed", e.kind, e.name)
	}
	if isStandardFilter {
		return asGenerator(e.name, result), nil
	}
	if l, ok := original.(*lazy); ok && e.filter.shallow && result == l.raw {
		return l, nil
	}
	return result, nil
}

// defaultExpr is `input | default(fallback)`, the commonest filter by far,
// without the cost of a call.
type defaultExpr struct{ input, fallback expression }

func (e *defaultExpr) eval(f *frame) (any, error) {
	input, err := e.input.eval(f)
	if err != nil {
		return nil, err
	}
	fallback, err := e.fallback.eval(f)
	if isMissing(input) {
		return f.passed(fallback), err
	}
	return input, err
}

// wrapUnlocated says what failed, unless err already names a place in a template.
func wrapUnlocated(err error, format string, args ...any) error {
	if _, located := errors.AsType[*locatedError](err); located {
		return err
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}

// callExpr calls callee, or its method if one is named.
type callExpr struct {
	callee expression
	method string
	arguments
}

// callable is a value that a template can call.
type callable interface {
	call(r *render, args []any, keywords *value.Dict) (any, error)
}

func (e *callExpr) eval(f *frame) (any, error) {
	result, err := e.call(f)
	if u, ok := result.(*Undefined); ok && u.cause != nil && f.scope.env.options.StrictCalls {
		return nil, u.cause
	}
	return result, err
}

func (e *callExpr) call(f *frame) (any, error) {
	callee, err := e.callee.eval(f)
	if err != nil {
		return nil, err
	}
	args, keywords, err := e.evaluate(f)
	if err != nil {
		return nil, err
	}
	if e.method != "" {
		if method := methodOf(f.shape(callee), e.method); method != nil {
			return f.callMethod(e.method, method, callee, args, keywords)
		}
		if callee, err = f.item(callee, e.method); err != nil {
			return nil, err
		}
	}
	switch callee := callee.(type) {
	case callable:
		return callee.call(f.render, args, keywords)
	case *Undefined:
		if reason := UndefinedReason(callee.Err()); reason != "" && f.scope.env.options.StrictCalls {
			return nil, errors.New(reason) // a plain error, so that a macro or block cannot postpone it
		}
		return callee, nil
	}
	return nil, fmt.Errorf("'%s' object is not callable", value.TypeName(f.shape(callee)))
}

func (r *render) callMethod(name string, method *Filter, receiver any, args []any, keywords *value.Dict) (_ any, err error) {
	if l, ok := r.current(receiver).(*lazy); ok && name == "get" && len(args) > 0 {
		if _, found, _ := entry(l.raw, args[0]); found {
			return r.item(l, args[0])
		}
		receiver = l.raw
	}
	if receiver, err = r.force(receiver); err != nil {
		return nil, err
	}
	if name == "items" || name == "values" || name == "copy" {
		receiver = r.passed(receiver)
	}
	bound := &Function{name, *method, receiver}
	if r.standard() && slices.Contains(storingMethods, name) {
		bound.filter.tolerance = AnyUndefined
	}
	result, err := bound.call(r, args, keywords)
	return r.passed(result), err
}

func (f *Function) call(r *render, args []any, keywords *value.Dict) (any, error) {
	if f.filter.mutates && !r.private && !r.standard() {
		return nil, fmt.Errorf("%s() changes a value, so its name must be written out in the template", f.name)
	}
	result, err := f.filter.apply(r, f.receiver, args, keywords)
	if err != nil {
		return nil, wrapUnlocated(err, "%s()", f.name)
	}
	if f.filter.sharesResult {
		return r.adoptResolved(result, origin{r.scope, f.name + "()"}), nil
	}
	return result, nil
}

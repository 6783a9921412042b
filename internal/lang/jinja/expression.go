package jinja

import (
	"cmp"
	"fmt"

	"example.com/drover/internal/lang/value"
)

// expression is a node of a compiled template that has a value.
type expression interface {
	// eval may return a *lazy; frame.value never does.
	eval(f *frame) (any, error)
}

type constantExpr struct{ value any }

func (e *constantExpr) eval(*frame) (any, error) { return e.value, nil }

type embeddedExpr struct{ text string }

func (e *embeddedExpr) eval(f *frame) (any, error) {
	return f.read(&value.Template{Text: e.text, At: f.unit.at}, origin{scope: f.scope})
}

type nameExpr struct {
	name string
	key  any // name again, boxed once
}

func (e *nameExpr) eval(f *frame) (any, error) {
	v, found, err := f.lookup(e.name)
	if !found {
		return &Undefined{key: e.key}, nil
	}
	return v, err
}

type sequenceExpr struct {
	items   []expression
	isTuple bool
}

func (e *sequenceExpr) eval(f *frame) (any, error) {
	items, err := f.values(e.items)
	if e.isTuple {
		return value.Tuple(items), err
	}
	return f.literal(value.NewList(items...)), err
}

// values evaluates each expression; one that is nil gives None.
func (f *frame) values(expressions []expression) (_ []any, err error) {
	values := make([]any, len(expressions))
	for i, e := range expressions {
		if e == nil {
			continue
		}
		if values[i], err = f.value(e); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (f *frame) both(left, right expression) (a, b any, err error) {
	if a, err = f.value(left); err == nil {
		b, err = f.value(right)
	}
	return a, b, err
}

type dictExpr struct{ keys, values []expression }

func (e *dictExpr) eval(f *frame) (any, error) {
	d := value.NewDict(len(e.keys))
	for i := range e.keys {
		key, v, err := f.both(e.keys[i], e.values[i])
		if err := cmp.Or(err, hashable(key)); err != nil {
			return nil, err
		}
		d.Set(key, v)
	}
	return f.literal(d), nil
}

// itemExpr is both a.b and a[b]. Unlike in Jinja, a key wins over a method of
// the same name in either form, unless it is called.
type itemExpr struct{ container, key expression }

func (e *itemExpr) eval(f *frame) (any, error) {
	container, err := e.container.eval(f)
	if err != nil {
		return nil, err
	}
	key, err := f.value(e.key)
	if err == nil && f.standard() {
		err = Defined(container, key)
	}
	if err != nil {
		return nil, err
	}
	return f.item(container, key)
}

type sliceExpr struct {
	container expression
	bounds    [3]expression
}

func (e *sliceExpr) eval(f *frame) (any, error) {
	container, err := f.value(e.container)
	if err != nil {
		return nil, err
	}
	if f.standard() && isMissing(container) {
		return nil, Defined(container)
	}
	bounds, err := f.values(e.bounds[:])
	if err != nil {
		return nil, err
	}
	part, err := sliceOf(container, [3]any(bounds))
	f.trackSecrets(part, container, nil)
	return part, err
}

type choiceExpr struct {
	then, condition, otherwise expression
	// mayBeUndefined is set where a filter such as default looks at the result.
	// Elsewhere a missing else acts as an empty string.
	mayBeUndefined bool
}

func (e *choiceExpr) eval(f *frame) (any, error) {
	switch chosen, err := f.truth(e.condition); {
	case err != nil:
		return nil, err
	case chosen:
		return e.then.eval(f)
	case e.otherwise != nil:
		return e.otherwise.eval(f)
	case e.mayBeUndefined:
		return NewUndefined("the inline if-expression evaluated to false and has no else"), nil
	}
	return "", nil
}

type logicExpr struct {
	left, right expression
	isOr        bool
}

func (e *logicExpr) eval(f *frame) (any, error) {
	left, err := e.left.eval(f)
	if err != nil {
		return nil, err
	}
	if truth, err := Truth(f.shape(left)); err != nil || truth == e.isOr {
		return left, err
	}
	return e.right.eval(f)
}

type notExpr struct{ operand expression }

func (e *notExpr) eval(f *frame) (any, error) {
	truth, err := f.truth(e.operand)
	return !truth, err
}

type signExpr struct {
	sign    string
	operand expression
}

func (e *signExpr) eval(f *frame) (any, error) {
	v, err := f.value(e.operand)
	if err := cmp.Or(err, Defined(v)); err != nil {
		return nil, err
	}
	if _, isOperand := v.(Operand); !isOperand && number(v) == nil {
		return nil, fmt.Errorf("bad operand type for unary %s: '%s'", e.sign, value.TypeName(v))
	}
	if e.sign == "-" {
		return Operate("*", v, int64(-1))
	}
	return Operate("*", v, int64(1))
}

type binaryExpr struct {
	operator    string
	left, right expression
}

func (e *binaryExpr) eval(f *frame) (result any, err error) {
	a, b, err := f.both(e.left, e.right)
	switch {
	case err != nil:
		return nil, err
	case e.operator == "~":
		result, err = join([]any{a, b}, "")
	default:
		result, err = Operate(e.operator, a, b)
	}
	if e.operator == "%" {
		f.trackSecrets(result, a, b)
	}
	if audit := f.scope.trail.audit; audit != nil && audit.trusts(a) && audit.trusts(b) {
		audit.vouch(result)
	}
	return result, err
}

type comparisonExpr struct {
	first expression
	links []comparisonLink
}

type comparisonLink struct {
	operator string
	operand  expression
}

func (e *comparisonExpr) eval(f *frame) (any, error) {
	left, err := f.value(e.first)
	if err != nil {
		return nil, err
	}
	for i, link := range e.links {
		right, err := link.operand.eval(f)
		keys, isDict := f.shape(right).(*value.Dict)
		if isDict && i == len(e.links)-1 && (link.operator == "in" || link.operator == "not in") {
			right = keys
		} else if right, err = f.forced(right, err); err != nil {
			return nil, err
		}
		if ok, err := holds(link.operator, left, right); !ok || err != nil {
			return false, err
		}
		left = right
	}
	return true, nil
}

// captureExpr is the body of a `set` or `filter` block.
type captureExpr struct{ body body }

func (e *captureExpr) eval(f *frame) (any, error) {
	return f.capture(func(out *output) error { return e.body.run(f.child(), out) })
}

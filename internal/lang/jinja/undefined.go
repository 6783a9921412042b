package jinja

import (
	"context"
	"errors"
	"fmt"

	"example.com/drover/internal/lang/value"
)

// Undefined stands for something that is not there. Its attributes and items
// are undefined too; any other use of it is an error.
type Undefined struct {
	key     any
	owner   string // the type that lacks key; empty for a variable
	message string

	// cause is why a variable's own template gave no value.
	cause error
	// broken is set when cause is a real failure. It is postponed until the value is used, and
	// `default` does not hide it.
	broken bool
}

// NewUndefined returns an undefined value whose use fails with message.
func NewUndefined(message string) *Undefined { return &Undefined{message: message} }

// Explainer is a value.Mapping that supplies its own error message for a missing name.
type Explainer interface{ ExplainMissing(name string) string }

func missing(container, key any) *Undefined {
	u := &Undefined{key: key, owner: value.TypeName(container)}
	if explainer, ok := container.(Explainer); ok {
		u.message = explainer.ExplainMissing(value.Str(key))
	}
	return u
}

// Err returns the error for using the value.
func (u *Undefined) Err() error {
	if u.cause != nil {
		return u.cause
	}
	return &undefinedError{u}
}

// Name returns the variable or key that is missing, or "" if that is not known.
func (u *Undefined) Name() string {
	if inner, ok := errors.AsType[*undefinedError](u.cause); ok {
		return inner.undefined.Name()
	}
	if u.key == nil {
		return ""
	}
	return value.Str(u.key)
}

// TypeName implements value.Object.
func (u *Undefined) TypeName() string { return "UndefinedMarker" }

// String implements value.Object.
func (u *Undefined) String() string { return u.Repr() }

// Repr implements value.Object.
func (u *Undefined) Repr() string { return "<undefined>" }

// Plain implements value.Object.
func (u *Undefined) Plain() any { return nil }

type undefinedError struct{ undefined *Undefined }

func (e *undefinedError) Error() string {
	switch u := e.undefined; {
	case u.message != "":
		return u.message
	case u.owner == "":
		return value.Repr(u.key) + " is undefined"
	case value.TypeName(u.key) == "int":
		return fmt.Sprintf("%s object has no element %s", u.owner, value.Repr(u.key))
	default:
		return fmt.Sprintf("object of type '%s' has no attribute %s", u.owner, value.Repr(u.key))
	}
}

// IsUndefined reports whether err comes from using an undefined value.
func IsUndefined(err error) bool {
	_, ok := errors.AsType[*undefinedError](err)
	return ok
}

// UndefinedReason says what was undefined, without where. It is empty for any other error.
func UndefinedReason(err error) string {
	if undefined, ok := errors.AsType[*undefinedError](err); ok {
		return undefined.Error()
	}
	return ""
}

// Defined returns the error for using the first of values that is undefined.
func Defined(values ...any) error {
	for _, v := range values {
		if u, ok := v.(*Undefined); ok {
			return u.Err()
		}
	}
	return nil
}

// propagate turns the use of an undefined value into an undefined result.
func propagate(v any, err error) (any, error) {
	if err != nil && IsUndefined(err) {
		return &Undefined{cause: err}, nil
	}
	return v, err
}

// postponed turns any error into a value that fails when it is used, unless the
// error must end the evaluation now.
func postponed(v any, err error) (any, error) {
	if err == nil || errors.Is(err, errRunaway) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return v, err
	}
	return &Undefined{cause: err, broken: !IsUndefined(err)}, nil
}

// isMissing reports whether v is undefined, as opposed to a postponed failure.
func isMissing(v any) bool {
	u, ok := v.(*Undefined)
	return ok && !u.broken
}

// Truth is Python's bool(), which fails for an undefined value.
func Truth(v any) (bool, error) {
	switch v := v.(type) {
	case bool:
		return v, nil
	case *Undefined:
		return false, v.Err()
	case interface{ Truthy() bool }:
		return v.Truthy(), nil
	}
	return value.Truthy(v), nil
}

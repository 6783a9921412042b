package wire

import (
	"context"
	"errors"
	"fmt"

	"example.com/drover/internal/lang/value"
)

// Code says why a call has no answer. Programs may rely on these strings.
type Code string

const (
	// Unreachable means that the call did not start, so it is safe to retry.
	Unreachable Code = "unreachable"
	// Unknown means that the call may have run, or may still be running.
	Unknown Code = "unknown"
	// Stopped means that the call was cancelled and its processes are gone.
	Stopped Code = "stopped"
	// NoHelper means that the host was reached but cannot run the helper.
	NoHelper Code = "no_helper"
	// StaleLogin means that the call did not start, and needs a new helper. It goes no further than helper.Keeper.
	StaleLogin Code = "stale_login"
	// Forbidden means that the server did not pass the call on, since its user may not make it.
	Forbidden Code = "forbidden"

	// BecomeWrongPassword means that the host refused the become password.
	BecomeWrongPassword Code = "become_wrong_password"
	// BecomeMissingPassword means that the host wants a password and none was given.
	BecomeMissingPassword Code = "become_missing_password"
	// BecomeDenied means that the login user may not become the other.
	BecomeDenied Code = "become_denied"
	// BecomeTimeout means that the become program neither succeeded nor failed in time.
	BecomeTimeout Code = "become_timeout"
)

// Error is the reason that a call has no answer.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Partial is the result so far of a call that was stopped, if it keeps one.
	Partial *value.Dict `json:"partial,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an *Error.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// CodeOf returns the code of the *Error in err, or "" if there is none.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}

// PartialOf returns the Partial of the *Error in err, or nil.
func PartialOf(err error) *value.Dict {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Partial
	}
	return nil
}

// NotStarted is the error of a call whose context ended before it was sent.
func NotStarted(ctx context.Context) error {
	return Errorf(Unreachable, "not started: %v", context.Cause(ctx))
}

// Enter acquires a semaphore, which is a buffered channel. Unlike the
// wait for a mutex, this one ends when the call is cancelled.
func Enter(ctx context.Context, semaphore chan struct{}) (leave func(), err error) {
	if ctx.Err() == nil {
		select {
		case semaphore <- struct{}{}:
			return func() { <-semaphore }, nil
		case <-ctx.Done():
		}
	}
	return nil, NotStarted(ctx)
}

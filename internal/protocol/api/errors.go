package api

import (
	"errors"
	"fmt"
	"time"
)

// Code says why an operation failed. Programs may rely on these strings.
type Code string

// The codes.
const (
	BadRequest      Code = "bad_request"
	Unauthenticated Code = "unauthenticated"
	Forbidden       Code = "forbidden"
	NoMatch         Code = "no_match"
	UnknownJob      Code = "unknown_job"
	DuplicateJob    Code = "duplicate_job"
	NotFound        Code = "not_found"
	Unavailable     Code = "unavailable"
	TooLarge        Code = "too_large"
	RateLimited     Code = "rate_limited"
	Internal        Code = "internal"
	// NoServer is the client's own: the request was not sent.
	NoServer Code = "no_server"
	// Interrupted means that the request may have been carried out.
	Interrupted Code = "interrupted"
)

// Error is the body of a response that is not a success, and may end a stream.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// RetryAfter is how many seconds to wait, with RateLimited.
	RetryAfter int `json:"retry_after,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Failure is how an Error is sent.
type Failure struct {
	Error *Error `json:"error"`
}

// Errorf returns an *Error.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// TooOften returns the error of a sender who has to wait.
func TooOften(wait time.Duration, why string) error {
	seconds := int(wait/time.Second) + 1
	return &Error{Code: RateLimited, Message: fmt.Sprintf("%s, so nothing was done: try again in %d s", why, seconds), RetryAfter: seconds}
}

// CodeOf returns the code of the *Error in err, or "" if there is none.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}

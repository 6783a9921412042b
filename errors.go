package drover

import (
	"context"
	"errors"

	"example.com/drover/internal/protocol/api"
)

// The kinds of error, for [errors.Is].
var (
	// ErrNoMatch means that a target matches no host.
	ErrNoMatch = errors.New("no host matches")
	// ErrNoServer means that no server answered, so the request was not carried out.
	ErrNoServer = errors.New("no server answers")
	// ErrInterrupted means that the server was lost during a request, which may
	// have been carried out. With [Job.ID] set, it is safe to start the job again.
	ErrInterrupted = errors.New("the connection to the server was lost")
	// ErrAuthentication means that the password is wrong, or the token missing, wrong, expired or revoked.
	ErrAuthentication = errors.New("not authenticated")
	// ErrAuthorization means that the user may not do what was asked.
	ErrAuthorization = errors.New("not authorised")
	// ErrTimeout means that the context's deadline passed. A job that was started goes on.
	ErrTimeout = errors.New("timed out")
	// ErrUnknownJob means that there is no such job, or that it is no longer kept.
	ErrUnknownJob = errors.New("no such job")
	// ErrDuplicateJob means that [Job.ID] is in use, so nothing was started.
	ErrDuplicateJob = errors.New("the job's id is in use")
)

var kinds = map[api.Code]error{
	api.NoMatch: ErrNoMatch, api.NoServer: ErrNoServer, api.Interrupted: ErrInterrupted, api.Unauthenticated: ErrAuthentication,
	api.Forbidden: ErrAuthorization, api.UnknownJob: ErrUnknownJob, api.DuplicateJob: ErrDuplicateJob,
}

// kindedError keeps the words of its cause, which say more than those of its kind.
type kindedError struct {
	error
	kind error
}

func (e kindedError) Unwrap() []error { return []error{e.kind, e.error} }

func publicError(err error) error {
	if kind := kinds[api.CodeOf(err)]; kind != nil {
		return kindedError{err, kind}
	} else if errors.Is(err, context.DeadlineExceeded) {
		return kindedError{err, ErrTimeout}
	}
	return err
}

// Package httpapi is the only way in for operators: one table of operations,
// behind one check, which authenticates the request and gives the operation that user's operations.Actor.
package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/access"
	"example.com/drover/internal/server/metrics"
	"example.com/drover/internal/server/operations"
	"example.com/drover/internal/server/signin"
	"example.com/drover/internal/server/store"
)

// API answers from a server's parts.
type API struct {
	operations.Parts
	About   api.Server
	Policy  *access.Policy
	Gate    *signin.Gate
	Logins  Logins
	Limits  *Limits
	Metrics *metrics.Metrics
	Upkeep  Upkeep
	// Perform starts one of the server's playbooks. It closes the channel, after any error, when that has ended.
	Perform func(*PlaybookRun) <-chan error
	Log     *slog.Logger

	// lifetime ends every request.
	lifetime context.Context
	routes   *http.ServeMux
}

// Need is who may ask for an operation at all. The actor then tests what it is to act on.
type Need int

// The needs. The strictest is the zero, so that an operation is closed until it says otherwise.
const (
	Admin Need = iota
	// SomeRight is a user with any permission.
	SomeRight
	SignedIn
	// Nobody needs no sign-in. The operation has no actor unless it authenticates the request itself.
	Nobody
)

// Operation is one row of the table.
type Operation struct {
	Route string
	Need  Need
	// Run returns what to answer, unless it has sent a stream.
	Run func(*Request) (any, error)
	// Dialect is nil for our own.
	Dialect *Dialect
}

// Dialect is how a family of routes carries tokens and answers.
type Dialect struct {
	// Token returns the one that a request bears, or "".
	Token func(*http.Request) string
	// Respond writes an answer, or else a failure.
	Respond func(r *Request, answer any, failure *api.Error)
}

// Answered is the answer of an operation that has written its own.
var Answered any = new(int)

// Open makes the API serve its own operations and some more, until ctx ends.
func (a *API) Open(ctx context.Context, more []Operation) {
	a.lifetime, a.routes = ctx, http.NewServeMux()
	unknown := Operation{Route: "/", Need: SignedIn, Run: func(r *Request) (any, error) {
		return nil, api.Errorf(api.NotFound, "this server has no operation %.20s %.200s: is it of an earlier release?", r.Method, r.URL.Path)
	}}
	for _, op := range append(append(Operations(), unknown), more...) {
		if op.Dialect == nil {
			op.Dialect = &own
		}
		a.routes.HandleFunc(op.Route, func(w http.ResponseWriter, r *http.Request) { a.serve(w, r, &op) })
	}
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.routes.ServeHTTP(w, r) }

func (a *API) serve(w http.ResponseWriter, received *http.Request, op *Operation) {
	ctx, cancel := context.WithCancelCause(received.Context())
	defer cancel(nil)
	defer context.AfterFunc(a.lifetime, func() { cancel(nil) })()
	r := &Request{Request: received.WithContext(ctx), Out: w, api: a, origin: OriginOf(received), cancel: cancel}
	began := time.Now()
	var answer any
	leave, err := r.check(op)
	if err == nil {
		defer leave()
		answer, err = op.Run(r)
	}
	var failure *api.Error
	result := "ok"
	if err != nil {
		failure = r.explain(err)
		result = string(failure.Code)
	}
	if answer != Answered || err != nil {
		op.Dialect.Respond(r, answer, failure)
	}
	a.Metrics.Served(op.Route, result, time.Since(began))
	a.Log.Debug("a request is served", "route", op.Route, "user", r.userName(), "address", r.origin.Address, "result", result, "took", time.Since(began))
}

var own = Dialect{Token: ownToken, Respond: func(r *Request, answer any, failure *api.Error) {
	switch {
	case r.streaming != nil && failure != nil:
		r.streaming.close(api.Failure{Error: failure})
	case r.streaming != nil:
		r.streaming.close(answer)
	case failure != nil:
		refuse(r.Out, failure)
	case answer == nil:
		writeJSON(r.Out, http.StatusOK, struct{}{})
	default:
		writeJSON(r.Out, http.StatusOK, answer)
	}
}}

var statuses = map[api.Code]int{
	api.BadRequest: http.StatusBadRequest, api.Unauthenticated: http.StatusUnauthorized, api.Forbidden: http.StatusForbidden,
	api.NoMatch: http.StatusUnprocessableEntity, api.UnknownJob: http.StatusNotFound, api.NotFound: http.StatusNotFound,
	api.DuplicateJob: http.StatusConflict, api.Unavailable: http.StatusServiceUnavailable, api.Internal: http.StatusInternalServerError,
	api.Interrupted: http.StatusGatewayTimeout, api.TooLarge: http.StatusRequestEntityTooLarge, api.RateLimited: http.StatusTooManyRequests,
}

// StatusOf returns a failure's status, and sets the headers that go with it.
func StatusOf(w http.ResponseWriter, failure *api.Error) int {
	if failure.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(failure.RetryAfter))
	}
	return statuses[failure.Code]
}

// Refuse answers a request that no operation has seen.
func Refuse(w http.ResponseWriter, code api.Code, message string) {
	refuse(w, &api.Error{Code: code, Message: message})
}

func refuse(w http.ResponseWriter, failure *api.Error) {
	writeJSON(w, StatusOf(w, failure), api.Failure{Error: failure})
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = SetWriteDeadline(w)          // every connection of ours supports it
	_ = json.NewEncoder(w).Encode(v) // nobody is left to tell
}

func (r *Request) explain(err error) *api.Error {
	ended := r.Context().Err() != nil
	if ended && api.CodeOf(err) != api.Interrupted {
		err = context.Cause(r.Context())
	}
	switch known, isKnown := errors.AsType[*api.Error](err); {
	case isKnown:
		return known
	case ended && r.Method == http.MethodGet:
		return &api.Error{Code: api.Unavailable, Message: "the server is stopping, or no longer leads its cluster"}
	case ended:
		return &api.Error{Code: api.Interrupted, Message: "the server stopped, or ceased to lead its cluster, and the request may have been carried out"}
	case errors.Is(err, store.ErrWrite):
		return &api.Error{Code: api.Interrupted, Message: err.Error()}
	case store.IsAway(err) && r.Method == http.MethodGet:
		return &api.Error{Code: api.Unavailable, Message: "the server's store does not answer; its cluster may be choosing a leader: " + err.Error()}
	case r.streaming == nil: // in a stream, it is mostly a client that left
		r.api.Log.Error("an operation failed", "route", r.Pattern, "user", r.userName(), "reason", err)
	}
	return &api.Error{Code: api.Internal, Message: err.Error()}
}

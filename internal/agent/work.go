package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/drover/internal/executor"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
)

const becomeTimeout = 30 * time.Second

var errTimedOut = errors.New("timed out")

// Call implements wire.Handler: the built-in functions, and the user's own.
func (h *Host) Call(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	if h.config.Device != nil {
		return h.callDevice(ctx, call, streams)
	}
	if path := h.snapshot()[call.Function]; path != "" && call.Program == nil && call.Shell == nil && len(call.Files) == 0 {
		own := *call
		if err := h.offer(path, &own, &streams); err != nil {
			return module.Outcome(nil, err), nil
		}
		call = &own
	} else if h.automation == nil && hasUse(call.Function, module.InDaemon) {
		return h.askDaemon(ctx, call), nil
	}
	call = h.asSudoUser(call)
	if m := builtin.Shared().Find(call.Function); m != nil && m.RunsStates {
		if executor.ChangesUser(call) {
			return wire.Failure(errStatesAsOther), nil
		}
		defer h.settleSoon()
	}
	return h.executor.Call(ctx, call, streams)
}

// Run does a job's work.
func (h *Host) Run(ctx context.Context, work *job.Work) *job.Return {
	if err := h.splay(ctx, work); err != nil {
		return &job.Return{Host: h.id, Outcome: event.Failed, Message: "not started: " + err.Error()}
	}
	if work.Limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, work.Limit.Duration(), fmt.Errorf("%w after %g second(s)", errTimedOut, work.Limit))
		defer cancel()
	}
	began, r := time.Now(), &job.Return{Host: h.id}
	defer func() { r.Duration = job.Seconds(time.Since(began).Seconds()) }()
	for _, call := range work.Calls {
		result, err := h.runCall(ctx, work, &call)
		if err != nil {
			explain(ctx, r, err)
			return r
		}
		r.Results = append(r.Results, result)
	}
	r.Outcome = job.Judge(r.Results)
	return r
}

// explain gives a return the reason that one of its calls had no answer.
func explain(ctx context.Context, r *job.Return, err error) {
	code := cmp.Or(wire.CodeOf(err), wire.Unknown)
	r.Outcome = job.Unanswered(code)
	r.Code = string(code)
	r.Message = err.Error()
	if r.Outcome == event.Unreachable && len(r.Results) > 0 { // part of the job has run
		r.Outcome = event.Failed
	}
	if partial := wire.PartialOf(err); partial != nil {
		r.Results = append(r.Results, partial)
	}
	switch cause := context.Cause(ctx); {
	case r.Outcome.Lost():
	case errors.Is(cause, errTimedOut):
		r.Code = job.CodeTimeout
		r.Message = cause.Error()
	case cause != nil:
		r.Code = string(wire.Stopped)
		r.Message = cause.Error()
	}
}

func (h *Host) runCall(ctx context.Context, work *job.Work, call *job.Call) (*value.Dict, error) {
	args, err := h.bind(call)
	if err != nil {
		return module.Outcome(nil, err), nil
	}
	request := &wire.Call{Function: module.ShortName(call.Function), Args: args, Check: work.Check, Diff: work.Diff, Env: work.Env}
	if work.Become != nil {
		request.Become = &wire.Become{Method: cmp.Or(work.Become.Method, "sudo"), User: work.Become.User, Timeout: becomeTimeout}
	}
	return h.Call(ctx, request, wire.Streams{})
}

func (h *Host) bind(call *job.Call) (*value.Dict, error) {
	m := builtin.Shared().Find(call.Function)
	switch {
	case h.snapshot()[call.Function] != "" || m == nil && h.config.Device != nil:
		m = &module.Module{Spec: module.Spec{Name: call.Function, Positional: []string{module.RestParam}}}
	case m == nil || strings.HasPrefix(m.Name, "_"):
		return nil, fmt.Errorf("'%s' is not available.", call.Function)
	}
	return m.BindCall(call.Positional(), call.Kwargs)
}

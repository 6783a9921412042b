// Package executor runs calls on the host: it finds the module, hands a call to
// another user's helper when asked to become them, and detaches async jobs.
package executor

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/process"
)

// Executor is the wire.Handler that does the work.
type Executor struct {
	// Agent and StateSystem, if set before the first call, are offered to functions.
	Agent       module.Agent
	StateSystem module.StateSystem
	// Guests, if set, runs the calls that have a Guest, once they have reached their user.
	Guests wire.Handler

	modules *module.Registry
	self    func() (*helper.Binary, error)
	others  otherUsers
	changes wire.Changes
}

// New returns an executor. self returns the helper to start for become and for
// async jobs; helperDir is where other users should prefer to keep their copy.
func New(self func() (*helper.Binary, error), helperDir string) *Executor {
	return &Executor{modules: builtin.Shared(), self: self, others: otherUsers{self: self, helperDir: helperDir}}
}

// Close ends the helpers of other users.
func (e *Executor) Close() error {
	e.others.close()
	return nil
}

// Call implements wire.Handler.
func (e *Executor) Call(ctx context.Context, call *wire.Call, streams wire.Streams) (result *value.Dict, err error) {
	if ctx.Err() != nil {
		return nil, wire.NotStarted(ctx)
	}
	defer func() { e.changes.Note(result, err) }()
	e.others.makeWayFor(call)
	if ChangesUser(call) {
		return e.others.call(ctx, e.changes.Stamp(call), streams)
	}
	if call.Guest != nil && e.Guests == nil {
		return wire.Failure(module.ErrNoStateSystem), nil
	} else if call.Guest != nil {
		return e.Guests.Call(ctx, call, streams)
	}
	result, err = e.run(ctx, call, streams)
	switch {
	case errors.Is(err, process.ErrSurvivors):
		return nil, &wire.Error{Code: wire.Unknown, Message: "the call was cancelled, but " + err.Error(), Partial: e.partial(call, result)}
	case err != nil && ctx.Err() != nil:
		return nil, &wire.Error{Code: wire.Stopped, Message: "the call was cancelled, and has ended", Partial: e.partial(call, result)}
	}
	return result, nil
}

// partial returns the result of a cancelled call, if that tells which states had run.
func (e *Executor) partial(call *wire.Call, result *value.Dict) *value.Dict {
	if m := e.modules.Find(call.Function); m == nil || !m.RunsStates || result.Dict("return").Len() == 0 {
		return nil
	}
	return result
}

// run returns a result even beside an error.
func (e *Executor) run(ctx context.Context, request *wire.Call, streams wire.Streams) (result *value.Dict, err error) {
	defer func() {
		// A fault in one module must not take the host's other calls with it.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error in %s, please report it: %v", request.Function, fault)
			result = module.Outcome(value.DictOf("exception", string(debug.Stack())), err)
		}
	}()
	call := &module.Call{
		Check: request.Check, Diff: request.Diff, Env: process.Inherit(request.Env), Files: request.Files, Streams: streams,
		Agent: e.Agent, Modules: e.modules, StateSystem: e.StateSystem,
	}
	var typed any
	switch m := e.modules.Find(request.Function); {
	case request.Async != nil:
		typed, err = e.startJob(call, request)
	case request.Shell != nil:
		typed, err = runShell(ctx, call, request.Shell)
	case request.Python != nil:
		typed, err = runPython(ctx, call, request)
	case request.Program != nil:
		typed, err = runProgram(ctx, call, request)
	case m != nil:
		return m.Run(ctx, call, request.Args)
	default:
		err = fmt.Errorf("this host's helper has no function %q", request.Function)
	}
	return module.Outcome(typed, err), err
}

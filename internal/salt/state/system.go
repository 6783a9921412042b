// Package state is Salt's state system. A run has three steps, with plain data between them:
//
//   - Loading renders the sls files and those they include, into the high data: declarations by ID.
//   - Compiling applies extend, exclude, names and the _in requisites, and orders the result: the low data.
//   - Running calls each state once its requisites are met.
//
// The states themselves are modules, in a registry of their own.
package state

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/salt/runlock"
	"example.com/drover/internal/salt/sls"
)

// Salt's return codes.
const (
	codeCompilerError = 1
	codeStateFailure  = 2
	codePillarFailure = 5
)

// System implements module.StateSystem.
type System struct {
	// Locks, if set, keeps runs from overlapping.
	Locks  runlock.Locks
	states func() *module.Registry
}

// NewSystem returns a system. states is called when they are first needed.
func NewSystem(states func() *module.Registry) *System {
	return &System{states: sync.OnceValue(states)}
}

// Render implements module.StateSystem.
func (s *System) Render(ctx context.Context, call *module.Call, template module.Template) (any, error) {
	if call.Agent == nil {
		return nil, module.ErrNoAgent
	}
	session, isInRun := call.Agent.(*sls.Session)
	if !isInRun {
		pillar, err := call.Agent.Pillar(ctx)
		if err != nil {
			return nil, err
		}
		session = sls.Open(call.Agent, pillar, module.StateOptions{})
	}
	return session.Render(ctx, within(session, call), template)
}

// within returns a call whose functions see the host as a session does.
func within(session *sls.Session, call *module.Call) *module.Call {
	inner := call.Fork()
	inner.Agent = session
	return inner
}

// Do implements module.StateSystem.
func (s *System) Do(ctx context.Context, call *module.Call, request *module.StateRequest) (*module.Return, error) {
	if call.Check {
		request.Test = new(true)
	}
	if reasons := disabledFiles(call.Agent, request); len(reasons) > 0 {
		return refusal(codeCompilerError, reasons...)
	}
	ctx, leave, err := s.enter(ctx, call, request)
	if err != nil {
		return notEntered(err)
	}
	defer leave()
	if call, err = prepared(ctx, call, request); err != nil {
		return refusal(codeCompilerError, err)
	}
	pillar, err := call.Agent.RenderPillar(ctx, request.PillarEnv)
	if err != nil {
		return refusal(codePillarFailure, errors.New("Pillar failed to render with the following messages:"), err)
	}
	session := sls.Open(call.Agent, pillar, request.StateOptions)
	returned, err := s.carryOut(ctx, session, call, request)
	if !call.Invoked && (request.Show == 0 || err != nil) {
		pillar, _ = session.Pillar(ctx) // a session has it at hand
		addMasked(returned, err, pillar)
	}
	return returned, err
}

// prepared returns the call for a run. One that another run has started shares that one's view of the host.
func prepared(ctx context.Context, call *module.Call, request *module.StateRequest) (*module.Call, error) {
	preparer, ok := call.Agent.(module.Preparer)
	if !ok {
		return call, nil
	}
	agent, own, err := preparer.Prepare(ctx, request)
	inner := call.Fork()
	inner.Agent, inner.Modules = agent, call.Modules.With(own...)
	return inner, err
}

func (s *System) carryOut(ctx context.Context, session *sls.Session, call *module.Call, request *module.StateRequest) (*module.Return, error) {
	l := newLoader(session, within(session, call))
	if request.Show == module.ShowTop {
		return shown(l.selectByTop(ctx, request.Top).describe(), l.errors)
	}
	l.load(ctx, request)
	if request.Show == module.ShowHigh || len(l.errors) > 0 {
		return shown(l.high.describe(), l.errors)
	}
	chunks, faults := compile(l.high)
	switch {
	case request.Show == module.ShowLow || len(faults) > 0:
		return shown(describeLow(chunks), faults)
	case request.Show == module.ShowSLSNames:
		return shown(slsNames(chunks), nil)
	}
	r := newRun(ctx, s.states(), session, l.call, request.FailHard)
	switch {
	case l.matchedNothing:
		r.noStates()
	case request.Only == "":
		r.failDisabled(chunks)
		r.applyAll(ctx, chunks)
	case !r.applyID(ctx, chunks, request.Only):
		return refusal(codeCompilerError, fmt.Errorf("No matches for ID '%s' found in SLS '%s' within saltenv '%s'",
			request.Only, strings.Join(request.SLS, ","), session.Env()))
	}
	return r.report(ctx)
}

func shown(data any, faults []error) (*module.Return, error) {
	if len(faults) > 0 {
		return refusal(codeCompilerError, faults...)
	}
	return &module.Return{Value: data}, nil
}

// refusal is the result of a run that changed nothing, because it could not start. As in Salt, its value is a list of reasons.
func refusal(code int, faults ...error) (*module.Return, error) {
	reasons := make([]string, len(faults))
	for i, fault := range faults {
		reasons[i] = fault.Error()
	}
	return &module.Return{Value: value.Strings(reasons), Retcode: code}, errors.Join(faults...)
}

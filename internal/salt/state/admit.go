package state

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/salt/runlock"
)

// inRunKey marks the context of a run, so that one which it starts does not wait for it.
type inRunKey struct{}

// enter takes the host's turn for a request that runs states, and returns the context for that run.
func (s *System) enter(ctx context.Context, call *module.Call, request *module.StateRequest) (_ context.Context, leave func(), err error) {
	if request.Show != 0 || s.Locks == "" || ctx.Value(inRunKey{}) != nil {
		return ctx, func() {}, nil
	}
	policy, queues := runlock.Refuse, value.Truthy(call.Agent.Config().Get("state_queue"))
	if request.Queue != nil {
		queues = *request.Queue
	}
	if queues {
		policy = runlock.Queue
	} else if request.Concurrent {
		policy = runlock.Concurrent
	}
	leave, err = s.Locks.Enter(ctx, request.Function, policy)
	return context.WithValue(ctx, inRunKey{}, true), leave, err
}

// notEntered is the result of a run that did not get its turn.
func notEntered(err error) (*module.Return, error) {
	busy, isBusy := errors.AsType[*runlock.BusyError](err)
	if !isBusy {
		return nil, fmt.Errorf("cannot take this host's turn to run states: %w", err)
	}
	var reasons []error
	for _, run := range busy.Runs {
		reasons = append(reasons, errors.New(run.String()))
	}
	return refusal(codeCompilerError, reasons...)
}

// Running implements module.StateSystem.
func (s *System) Running() (described []string, err error) {
	runs, err := s.Locks.Running()
	for _, run := range runs {
		described = append(described, run.String())
	}
	return described, err
}

// disabledFiles says which of the things that a request names state.disable has turned off.
func disabledFiles(agent module.Agent, request *module.StateRequest) (reasons []error) {
	disabled := module.DisabledStates(agent)
	if request.Show != 0 {
		return nil
	}
	if request.IsHighstate() && request.Top == "" && slices.Contains(disabled, "highstate") {
		return []error{errors.New("Salt highstate run is disabled. To re-enable, run state.enable highstate")}
	}
	for _, name := range module.Names(request.SLS) {
		for _, pattern := range disabled {
			folder, _, _ := strings.Cut(pattern, ".")
			if pattern == name {
				reasons = append(reasons, fmt.Errorf(`The state file "%s" is currently disabled, to re-enable, run state.enable %[1]s.`, name))
			} else if strings.Contains(pattern, ".*") && strings.HasPrefix(name, folder+".") {
				const format = `The state file "%s" is currently disabled by "%s", to re-enable, run state.enable %[2]s.`
				reasons = append(reasons, fmt.Errorf(format, name, pattern))
			}
		}
	}
	return reasons
}

// failDisabled fails the states whose function state.disable has turned off, before any other runs.
func (r *run) failDisabled(chunks []*chunk) {
	for _, pattern := range module.DisabledStates(r.session) {
		for _, c := range chunks {
			function := c.Module + "." + c.Function
			if matches, _ := path.Match(pattern, function); matches && r.outcomes[step{chunk: c}] == nil { // a malformed one matches nothing
				const format = `The state function "%s" is currently disabled by "%s", to re-enable, run state.enable %[2]s.`
				r.end(r.begin(step{chunk: c}), &module.StateResult{Verdict: module.Failed, Comment: fmt.Sprintf(format, function, pattern)})
			}
		}
	}
}

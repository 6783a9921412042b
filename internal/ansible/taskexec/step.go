package taskexec

import (
	"cmp"
	"context"
	"errors"
	"time"

	"example.com/drover/internal/ansible/action"
	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/ansible/vars"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/delay"
)

const (
	defaultRetries = 3
	defaultDelay   = 5 * time.Second
)

// step is one run of a task's module: the whole task, or one item of its loop.
type step struct {
	runner *Runner
	*Job
	settings Settings // over scope
	ctx      context.Context
	scope    *vars.Scope
	// delegate is the host of delegate_to, if the task has one.
	delegate     *inventory.Host
	delegateName string // as it was written: localhost has several
	// added is what earlier items have given to add_host, which the inventory does not have yet.
	added map[string]bool
	// pending is set for an item that may be pipelined with others.
	pending *pendingItem
	// loopItem is nil outside a loop.
	loopItem *resume.Item
	clock    *clock
}

func (r *Runner) newStep(ctx context.Context, job *Job, scope *vars.Scope) *step {
	return &step{runner: r, Job: job, settings: Settings{Eval: scope.Evaluator()}, ctx: ctx, scope: scope}
}

func (s *step) newResult() draft {
	return draft{&event.Result{Host: s.Host.Name, FactsHost: s.Host.Name, Module: s.Task.ShortModule()}}
}

// begin returns a result with no_log and ignore_errors set, since they apply however the task ends.
// If no_log cannot be evaluated the result is hidden, except in a loop, where it may need the item.
func (s *step) begin() draft {
	result := s.newResult()
	secrecy := Settings{Eval: s.settings.Eval}
	tolerance := Settings{Eval: s.settings.Eval}
	result.NoLog = secrecy.Bool(s.Task.NoLog, s.runner.Config.NoLog) || secrecy.Err != nil && s.Task.Loop == nil
	result.Ignored = tolerance.Bool(s.Task.IgnoreErrors, false)
	return result
}

// chooseDelegate evaluates delegate_to, once, since it may choose at random.
// Its error counts only if the task is not skipped.
func (s *step) chooseDelegate() error {
	name, err := delegateName(s.settings.Eval, s.Task.DelegateTo)
	if name != "" {
		s.delegate = cmp.Or(s.runner.Inventory.Host(name), &inventory.Host{Name: name})
		s.delegateName, s.scope = name, s.scope.DelegatedTo(name, s.delegate)
		s.settings.Eval = s.scope.Evaluator()
	}
	return err
}

func (s *step) run() *event.Result {
	s.startClock()
	defer s.clock.stop()
	delegateErr := s.chooseDelegate()
	result := s.begin()
	tolerance := Settings{Eval: s.settings.Eval} // now, since a timeout ends all evaluation
	ignoresUnreachable := tolerance.Bool(s.Task.IgnoreUnreachable, false)
	if s.ctx.Err() != nil {
		result.fail(wire.Errorf(wire.Unreachable, "not started: %v", context.Cause(s.ctx)))
	} else if s.admit(result) {
		if delegateErr != nil {
			result.fail(delegateErr)
		} else if call, err := s.prepare(result); err != nil {
			result.fail(err)
		} else {
			defer call.conclude(result)
			s.attempts(call, result)
			call.overrideGuard(result)
		}
	}
	s.markTimeout(result)
	switch {
	case s.ctx.Err() != nil && !result.Outcome.Succeeded() && result.Outcome != event.Skipped:
		result.Ignored, result.Code = false, CodeInterrupted
	case result.Outcome.Lost():
		result.Ignored = ignoresUnreachable && result.Code != CodeInDoubt
	case result.Outcome != event.Failed:
		result.Ignored = false
	}
	return result.Result
}

// attempts runs the call until `until` is met or the retries are used up.
func (s *step) attempts(call *call, result draft) {
	retries := 0
	if len(s.Task.Until) > 0 {
		retries = defaultRetries
	}
	retries = max(s.settings.Int(s.Task.Retries, retries), 0)
	pause := s.settings.Seconds(s.Task.Delay, defaultDelay)
	if s.settings.Seconds(s.Task.Timeout, 0) < 0 { // startClock passes over a fault in it
		s.settings.note(s.Task.Timeout.At, "timeout", errors.New("a negative number is invalid: give seconds, or 0 for no limit"))
	}
	for attempt := 1; s.settings.Err == nil; attempt++ {
		if !s.attempt(call, result) {
			return
		}
		s.clock.restart()
		if retries > 0 {
			result.Data.Set("attempts", int64(attempt))
		}
		if met := s.verdict(result); met || retries == 0 {
			break
		}
		if attempt > retries {
			result.Data.Set("attempts", int64(retries))
			// The result says that it failed, but failed_when has the last word on the task.
			result.judge()
			if len(s.Task.FailedWhen) == 0 {
				result.Outcome = event.Failed
			}
			result.Data.Set("failed", true)
			return
		}
		s.Sink(event.Retrying{Task: s.Info, Host: s.Host.Name, Left: retries - attempt + 1})
		s.clock.pause()
		if delay.Sleep(s.ctx, pause) != nil {
			s.settings.Err = context.Cause(s.ctx)
		}
	}
	if s.settings.Err != nil {
		result.fail(s.settings.Err)
		return
	}
	result.judge()
}

// attempt runs the call once, and reports whether there was an answer to judge.
func (s *step) attempt(call *call, result draft) bool {
	s.clock.restart()
	data, err := call.run(s.context())
	switch code := wire.CodeOf(err); {
	case err != nil && s.clock.ranOut() && code != wire.Unreachable:
		result.timeOut(s.clock.timeout, err)
		result.keepPartial(err)
		return false
	case code != "":
		result.Data = nil
		result.fail(err)
		result.keepPartial(err)
		return false
	}
	// One of Salt's functions can also fail by what it returns, here as in a job.
	if call.found.Builtin.IsFunction() && job.Retcode(data) != 0 {
		data.Set("failed", true)
	}
	gives := s.runner.Catalogue.gives(result.Module)
	result.accept(data, gives)
	if s.added != nil && gives == action.NewHost {
		addition := value.Repr(result.Data.Get("add_host"))
		if s.added[addition] {
			result.Data.Set("changed", false)
		}
		s.added[addition] = true
	}
	if err != nil {
		result.fail(err)
	}
	return true
}

// verdict applies changed_when and failed_when, and reports whether `until` is met.
func (s *step) verdict(result draft) (met bool) {
	task := s.Task
	if len(task.ChangedWhen)+len(task.FailedWhen)+len(task.Until) == 0 {
		return !value.Truthy(result.Data.Get("failed"))
	}
	result.Outcome = event.OK // for now, so that its facts count
	after := Settings{Eval: s.scope.With(s.newVariables(result.Result)).Evaluator()}
	defer func() { s.settings.Err = after.Err }()
	if skipped := result.Data.Has("skipped") && value.Truthy(result.Data.Get("skipped")); !skipped {
		if len(task.ChangedWhen) > 0 {
			changed, _ := after.Holds("changed_when", task.ChangedWhen)
			if after.Err != nil {
				result.Data.Set("changed_when_result", after.Err.Error())
				return true
			}
			result.Data.Set("changed", changed)
		}
		if len(task.FailedWhen) > 0 {
			failed, _ := after.Holds("failed_when", task.FailedWhen)
			if after.Err != nil {
				result.Data.Set("failed_when_result", after.Err.Error())
				return true
			}
			result.applyFailedWhen(failed)
		}
	}
	if len(task.Until) == 0 {
		return !value.Truthy(result.Data.Get("failed"))
	}
	met, _ = after.Holds("until", task.Until)
	return met || after.Err != nil
}

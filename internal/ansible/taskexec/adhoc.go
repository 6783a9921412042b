package taskexec

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"example.com/drover/internal/ansible/action"
	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/delay"
	"example.com/drover/internal/transport"
)

// RunAll runs a task on each host, and stores what they return. Every host gets
// a HostDone, even once ctx has ended. sink must be safe for concurrent use.
func (r *Runner) RunAll(ctx context.Context, task *playbook.Task, info *event.Task, hosts []*inventory.Host, pace job.Pace, sink event.Sink) {
	var halted atomic.Pointer[job.Halt]
	Each(hosts, pace.Window, func(i int, host *inventory.Host) {
		if i >= pace.Window && pace.Wait > 0 && halted.Load() == nil {
			_ = delay.Sleep(ctx, pace.Wait)
		}
		if halt := halted.Load(); halt != nil {
			notStarted := halt.NotStarted(host.Name)
			sink(event.HostDone{Task: info, Result: Returned(&job.Work{}, &notStarted)})
			return
		}
		result := r.Run(ctx, Job{Task: task, Host: host, Info: info, Sink: sink})
		if halt := pace.HaltAfter(host.Name, result.Outcome); halt.IsSet() {
			halted.CompareAndSwap(nil, &halt)
		}
		r.Store(task, result, host.Name)
		sink(event.HostDone{Task: info, Result: result})
		r.Pool.Disconnect(host.Name) // a large fleet would use up the file descriptors
	})
}

// ForAgent returns the call that an ad-hoc task comes to on a host, if that is an
// agent and needs the controller for no part of it. Otherwise it returns nil.
func (r *Runner) ForAgent(ctx context.Context, task *playbook.Task, host *inventory.Host) *wire.Call {
	name, isKnown := task.Module.(string)
	if !isKnown || r.Stream {
		return nil
	}
	// Evaluating could start a lookup twice, or put a secret into the job history.
	if args, err := task.Args(name); err != nil || value.HasDeferred(args) {
		return nil
	}
	scope, err := r.Vars.Scope(ctx, nil, &task.Frame, host)
	if err != nil {
		return nil
	}
	s := r.newStep(ctx, &Job{Task: task, Host: host}, scope)
	c, err := s.prepare(s.begin())
	if err != nil || c.found.Builtin == nil || c.found.Action != nil || c.endpoint.Connection != transport.Agent || c.endpoint.Address != host.Name {
		return nil
	}
	call := c.request.Call
	if b := call.Become; call.Async != nil || b != nil && b.Password+b.Exe+b.Flags != "" || c.found.Builtin.CheckNames(c.request.Args) != nil {
		return nil
	}
	call.Function, call.Args = c.found.Builtin.Name, c.request.Args
	return &call
}

// Returned gives an agent's return the shape of a task's result.
func Returned(work *job.Work, r *job.Return) *event.Result {
	d := draft{&event.Result{Host: r.Host, FactsHost: r.Host, Outcome: r.Outcome, Code: r.Code, ShowDiff: work.Diff, Duration: r.Duration.Duration()}}
	switch {
	case len(work.Calls) == 1 && len(r.Results) == 1:
		d.Module = work.Calls[0].Function
		d.accept(r.Results[0].Clone(), action.Facts)
	case len(r.Results) > 0 || r.Withheld:
		returned, _, _ := work.SaltReturn(r)
		d.accept(value.DictOf("changed", r.Outcome == event.Changed, "return", returned), action.Facts)
		if failed := failedCalls(work, r); failed != "" {
			d.Data.Set("msg", "failed: "+failed)
		}
	default:
		d.Data = value.DictOf("changed", r.Outcome == event.Changed)
	}
	if r.Outcome.Lost() {
		d.Data.Set("unreachable", true)
	} else if r.Outcome == event.Failed {
		d.Data.Set("failed", true)
	}
	if r.Message != "" {
		d.Data.Set("msg", r.Message)
	}
	return d.Result
}

// failedCalls says which of a job's several functions failed, since their values alone do not show it.
func failedCalls(work *job.Work, r *job.Return) string {
	var failed []string
	for i, result := range r.Results[:min(len(r.Results), len(work.Calls))] {
		if code := job.Retcode(result); code != 0 {
			failed = append(failed, fmt.Sprintf("%s (exit %d)", work.Calls[i].Function, code))
		}
	}
	return strings.Join(failed, ", ")
}

package agent

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/args"
	"example.com/drover/internal/salt/returner"
)

// openReturners leaves a.returners nil if there are none.
func (a *Agent) openReturners(ctx context.Context) (err error) {
	config := a.host.config
	if len(config.sinks) == 0 {
		return nil
	}
	a.host.spool, err = returner.OpenSpool(filepath.Join(config.Dir, "returners"), config.Log)
	if err == nil {
		a.returners, err = returner.Open(ctx, config.sinks, a.host.spool, config.Log)
	}
	return err
}

// runOrder does a job's work, unless it names a returner that nobody has.
func (h *Host) runOrder(ctx context.Context, order *link.Order) *job.Return {
	for _, name := range order.Returners {
		if h.config.sinks[name] == nil && !slices.Contains(order.ServerReturners, name) {
			return &job.Return{Outcome: event.Failed, Message: fmt.Sprintf(
				"not started: there is no returner %.80q: add it under `returners` in the configuration of the server, or of this agent", name)}
		}
	}
	returned := h.Run(ctx, &order.Work)
	h.keepForReturners(&job.Job{
		Request: job.Request{ID: order.ID, Target: order.Target, Work: order.Work, NoLog: order.Masked}, User: order.User,
	}, *returned)
	return returned
}

// keepForReturners spools a result for those of a job's returners that are the agent's.
func (h *Host) keepForReturners(j *job.Job, returned job.Return) {
	shown := *j
	shown.Returners = slices.DeleteFunc(slices.Clone(j.Returners), func(name string) bool { return h.config.sinks[name] == nil })
	if len(shown.Returners) == 0 || h.spool == nil {
		return
	}
	var environment *args.Environment
	shown.Work, environment = args.HideEnvironment(builtin.Shared(), shown.Work)
	environment.Mask(&returned)
	if j.NoLog || slices.ContainsFunc(j.Calls, isSecret) {
		shown.Calls = nil
		for _, call := range j.Calls {
			shown.Calls = append(shown.Calls, job.Call{Function: call.Function, Args: value.NewList(redact.Mask)})
		}
		returned.Withheld, returned.Results = len(returned.Results) > 0, nil
	}
	returned.Time = time.Now()
	if err := h.spool.Add(returner.NewEntry(&shown, []job.Return{returned})); err != nil {
		h.config.Log.Error("a result is lost to its returners", "job", j.ID, "reason", err)
	}
}

// isSecret reports whether a call has a secret argument, or a private result.
func isSecret(call job.Call) bool {
	m := builtin.Shared().Find(call.Function)
	return m != nil && m.Private || hasSecretArgument(call)
}

func hasSecretArgument(call job.Call) bool {
	m := builtin.Shared().Find(call.Function)
	return m != nil && m.HasSecret(len(call.Positional()), call.Kwargs)
}

package agent

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/agent/schedule"
	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	saltargs "example.com/drover/internal/salt/args"
)

// controllerModules are the built-in modules that run only on a controller. A test checks the list
// against the controller's.
const controllerModules = "add_host assert debug fail fetch group_by import_role import_tasks include_role include_tasks include_vars " +
	"meta pause raw reboot script set_fact set_stats synchronize template validate_argument_spec wait_for_connection"

// NeedsController reports whether a call needs the files or variables of a controller.
func NeedsController(call *job.Call) bool {
	if m := builtin.Shared().Find(call.Function); m != nil {
		return m.NeedsController(call.Kwargs)
	}
	return slices.Contains(strings.Fields(controllerModules), module.ShortName(call.Function))
}

// checkScheduled is schedule.Options.Check.
func (h *Host) checkScheduled(call *job.Call, strict bool) error {
	if h.snapshot()[call.Function] != "" {
		return nil
	}
	if NeedsController(call) {
		const format = "%s needs a controller, for its files or variables, and an agent has none: put it in a playbook, and schedule that on the server"
		return fmt.Errorf(format, call.Function)
	}
	m := builtin.Shared().Find(call.Function)
	if m == nil && !strict && !strings.HasPrefix(call.Function, "state.") {
		return nil
	}
	args, err := h.bind(call)
	if err != nil {
		return err
	}
	return m.CheckNames(args)
}

// runScheduled is schedule.Options.Run.
func (a *automation) runScheduled(task *schedule.Task) {
	h := a.host
	masked := task.NoLog || task.FromPillar
	order := &link.Order{ID: a.newJobID(), Target: job.Target{Expression: h.id}, Work: task.Work, User: "schedule " + task.Name, Masked: masked}
	ctx, finish, err := h.jobs.begin(order)
	if err != nil {
		h.config.Log.Warn("a scheduled run is skipped", "name", task.Name, "reason", err)
		return
	}
	defer finish()
	returned := h.Run(ctx, &order.Work)
	h.config.Log.Debug("a scheduled run has ended", "name", task.Name, "job", order.ID, "outcome", returned.Outcome)
	a.checkReturners(task)
	shown := task.Work
	if task.FromPillar && !slices.ContainsFunc(task.Calls, hasSecretArgument) { // with one, the result is withheld too
		shown = withoutArguments(task.Work, returned)
	}
	h.keepForReturners(&job.Job{
		Request: job.Request{ID: order.ID, Target: order.Target, Work: shown, NoLog: task.NoLog, Metadata: task.Metadata},
		User:    "agent " + h.id, Local: true, Schedule: task.Name,
	}, *returned)
	if !task.ReturnJob {
		return
	}
	record := &link.Record{ID: order.ID, Schedule: task.Name, Work: shown, Return: *returned, Metadata: task.Metadata, NoLog: task.NoLog}
	if task.NoLog {
		record.Return.Results = nil
	}
	if err = a.backlog.Add(&link.Ask{Record: record}); err != nil {
		record.Return.Results = nil
		record.Return.Message = "the job ran, but its result cannot be sent: " + err.Error()
		err = a.backlog.Add(&link.Ask{Record: record})
	}
	if err != nil {
		h.config.Log.Error("a scheduled run is missing from the history", "name", task.Name, "reason", err)
	}
}

// withoutArguments masks the arguments of work, and their copies in returned.
func withoutArguments(work job.Work, returned *job.Return) job.Work {
	work, environment := saltargs.HideEnvironment(builtin.Shared(), work)
	environment.Mask(returned)
	for i, call := range work.Calls {
		if len(call.Positional())+call.Kwargs.Len() > 0 {
			work.Calls[i] = job.Call{Function: call.Function, Args: value.NewList(redact.Mask)}
		}
	}
	for _, result := range returned.Results {
		if result.Has("cmd") { // as the modules command and shell have
			result.Set("cmd", redact.Mask)
		}
	}
	return work
}

// checkReturners only warns, since the server's returners can change while an entry stays.
func (a *automation) checkReturners(task *schedule.Task) {
	reporting := a.reporter().automation
	reporting.mu.Lock()
	welcome := reporting.welcome
	reporting.mu.Unlock()
	for _, name := range task.Returners {
		reason := "add it under `returners` in the configuration of the server, or of this agent"
		switch {
		case a.host.config.sinks[name] != nil:
			continue
		case !task.ReturnJob:
			reason = "with return_job: false, it must be under `returners` in the configuration of this agent"
		case welcome == nil || slices.Contains(welcome.Returners, name):
			continue
		}
		a.host.config.Log.Warn("a scheduled run names an unknown returner", "name", task.Name, "returner", name, "reason", reason)
	}
}

// newJobID returns a unique id, even for runs that start in the same microsecond.
func (a *automation) newJobID() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now().Truncate(time.Microsecond)
	if !now.After(a.lastRun) && a.lastRun.Sub(now) < time.Second {
		now = a.lastRun.Add(time.Microsecond)
	}
	a.lastRun = now
	return job.NewID(now)
}

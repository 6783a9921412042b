package play

import (
	"slices"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// step is one task, for a group.
type step struct {
	batch   *batch
	nesting nesting
	task    *playbook.Task
	info    *event.Task
	// group has come to the task, and workers run it: under run_once, only the first.
	group, workers []*member
	once           bool
	// fatal is set if one host's failure is everyone's.
	fatal    bool
	throttle int
	results  []*event.Result // one for each worker
}

func (b *batch) step(task *playbook.Task, group []*member, at nesting) {
	s, err := b.newStep(task, group, at)
	if err != nil {
		b.abort(malformed(err))
		return
	}
	if !b.permitted(s.info.Name) {
		return
	}
	described := s.describe()
	s.execute(described)
	var inclusions []*inclusion
	if task.Outer != nil {
		inclusions = s.loadIncludes()
	}
	if task.ShortModule() == "meta" {
		s.applyMeta()
		return
	}
	s.applyResults()
	at.include = &described
	for _, included := range inclusions {
		b.tasks(included.Tasks, included.group, at)
	}
}

func (b *batch) newStep(task *playbook.Task, group []*member, at nesting) (*step, error) {
	s := &step{batch: b, nesting: at, task: task, group: group, workers: group, fatal: b.runner.Config.AnyErrorsFatal}
	b.runner.Vars.WarnOfReserved(task.Vars...)
	s.info = &event.Task{
		Play: b.runner.Secrets.Text(b.name), Name: b.runner.Secrets.Text(b.title(task, group[0].Host)),
		Module: task.ShortModule(), At: task.At, Handler: at.handler,
	}
	if task.RunOnce != nil || task.AnyErrorsFatal != nil || task.Throttle != nil {
		settings := b.settings(&task.Frame, group[0].Host)
		s.once = settings.Bool(task.RunOnce, false)
		s.fatal = settings.Bool(task.AnyErrorsFatal, s.fatal)
		s.throttle = settings.Int(task.Throttle, 0)
		if settings.Err != nil {
			return nil, settings.Err
		}
	}
	if !b.lockstep && (s.once || s.fatal) {
		b.runner.Warn("run_once and any_errors_fatal have no effect under the free strategy, where hosts do not wait for each other")
	}
	found, _ := b.runner.Catalogue.Find(value.Str(task.Module), &task.Frame, b.play.Dir) // running the task reports the error
	s.once = b.lockstep && (s.once || found.Action != nil && found.Action.Once || isPlayWideMeta(task))
	s.fatal = b.lockstep && (s.fatal || s.once)
	if s.once {
		s.workers = group[:1]
	}
	s.results = make([]*event.Result, len(s.workers))
	return s, nil
}

// execute gets every worker's result, and reports and stores it.
func (s *step) execute(described resume.Task) {
	s.batch.player.Emit(event.TaskStarted{Task: s.info, Hosts: names(s.workers)})
	atOnce := s.batch.runner.Config.Forks
	if s.throttle > 0 {
		atOnce = min(atOnce, s.throttle)
	}
	events := newSequencer(s.batch.player.Emit, len(s.workers))
	taskexec.Each(s.workers, atOnce, func(i int, m *member) {
		defer events.finish(i)
		sink := events.sink(i)
		visit := s.visit(described, m)
		result := s.call(taskexec.Job{Task: s.task, Host: m.Host, Play: s.batch.vars, Info: s.info, Sink: sink, Visit: visit})
		visit.End()
		noteUnfinished(visit, s.task, result)
		s.results[i] = result
		// An include's result waits until its file is known to exist.
		if s.task.Outer == nil || !result.Outcome.Succeeded() {
			sink(event.HostDone{Task: s.info, Result: taskexec.Reported(result)})
		}
		if atOnce == 1 { // one at a time, each host sees what those before it have set
			s.store(i)
		}
	})
	// Otherwise in the hosts' order, so that no value depends on who was quickest.
	for i := 0; atOnce != 1 && i < len(s.workers); i++ {
		s.store(i)
	}
}

func (s *step) call(job taskexec.Job) *event.Result {
	if !s.batch.lockstep {
		if s.throttle > 0 {
			slots, _ := s.batch.throttles.LoadOrStore(s.task.At, make(chan struct{}, s.throttle))
			defer occupy(slots.(chan struct{}))()
		}
		defer occupy(s.batch.forks)()
	}
	return s.batch.runner.Run(s.batch.ctx, job)
}

func occupy(slots chan struct{}) (release func()) {
	slots <- struct{}{}
	return func() { <-slots }
}

// recipients returns the members that a worker's result is for.
func (s *step) recipients(worker int) []*member {
	if s.once {
		return s.batch.members
	}
	return s.workers[worker : worker+1]
}

func (s *step) store(worker int) {
	s.batch.runner.Store(s.task, s.results[worker], names(s.recipients(worker))...)
}

// applyResults counts the results, and acts on failures and notifications.
func (s *step) applyResults() {
	var failed, lost []*member
	var reason *event.Result
	for i, m := range s.workers {
		result := s.results[i]
		m.listed = true
		s.count(&m.Tally, taskexec.Reported(result))
		if s.task.Role != nil && result.Outcome != event.Skipped && !result.Outcome.Lost() {
			m.rolesBegun[s.task.Role.Identity] = true
		}
		switch {
		case slices.ContainsFunc(result.Parts(), func(part *event.Result) bool { return part.Code == taskexec.CodeRestartBlock }):
			s.restart(m)
		case result.Ignored:
		case result.Outcome == event.Changed:
			s.notify(m, result)
		case result.Outcome == event.Failed:
			failed = append(failed, m)
			reason = result
			s.setRescueVars(result, s.recipients(i))
		case result.Outcome.Lost():
			lost = append(lost, m)
			reason = result
		}
	}
	// A call that is in doubt has not failed, so it must not send hosts to a rescue: they all count as lost.
	if s.fatal && slices.ContainsFunc(s.results, func(result *event.Result) bool { return result.Code == taskexec.CodeInDoubt }) {
		lost = s.batch.members
	}
	s.batch.change(lost, func(m *member) { m.lost = true })
	if s.fatal && reason != nil {
		failed = filter(s.batch.members, func(m *member) bool { return !m.lost && !m.ended })
	}
	s.batch.change(failed, func(m *member) {
		m.failing = true
		m.failed = m.failed || !s.nesting.rescuable
	})
	for _, m := range filter(slices.Concat(failed, lost), (*member).isOut) {
		m.trail.DropOut()
	}
	if len(failed) > 0 {
		s.batch.limitFailures()
	}
}

// setRescueVars sets ansible_failed_task and ansible_failed_result for a rescue.
func (s *step) setRescueVars(result *event.Result, group []*member) {
	if !s.nesting.rescuable {
		return
	}
	for _, m := range group {
		failedTask := s.task.Describe(s.batch.taskName(s.task, m.Host))
		s.batch.runner.Vars.Set(m.Name, value.DictOf("ansible_failed_task", failedTask, "ansible_failed_result", result.Data))
	}
}

func (s *step) count(tally *event.Tally, result *event.Result) {
	switch {
	case result.Outcome == event.Skipped:
		tally.Skipped++
	case result.Outcome.Succeeded() && s.task.Outer != nil: // loadIncludes counts each file
	case result.Outcome.Succeeded() || result.Ignored:
		tally.OK++
		if result.Ignored {
			tally.Ignored++
		}
		if value.Truthy(result.Data.Get("changed")) {
			tally.Changed++
		}
	case result.Outcome.Lost():
		tally.Unreachable++
	case s.nesting.rescuable && result.Code != taskexec.CodeInterrupted && result.Code != codeMissingInclude:
		tally.Rescued++
	default:
		tally.Failed++
	}
}

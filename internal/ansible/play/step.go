package play

import (
	"slices"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// step is one task, for a group.
type step struct {
	*batch
	place
	task *playbook.Task
	info *event.Task
	// group has come to the task, and workers run it: under run_once, only the first.
	group, workers []*member
	once           bool
	// fatal is set if one host's failure is everyone's.
	fatal    bool
	throttle int
	results  []*event.Result // one for each worker
}

func (b *batch) step(task *playbook.Task, group []*member, at place) {
	s, err := b.newStep(task, group, at)
	if err != nil {
		b.abort(malformed(err))
		return
	}
	if !b.permitted(s.info.Name) {
		return
	}
	s.execute()
	var inclusions []*inclusion
	if task.Outer != nil {
		inclusions = s.loadIncludes()
	}
	if task.ShortModule() == "meta" {
		s.steer()
		return
	}
	s.settle()
	for _, included := range inclusions {
		b.tasks(included.Tasks, included.group, at)
	}
}

func (b *batch) newStep(task *playbook.Task, group []*member, at place) (*step, error) {
	s := &step{batch: b, place: at, task: task, group: group, workers: group, fatal: b.Config.AnyErrorsFatal}
	b.Vars.WarnOfReserved(task.Vars...)
	s.info = &event.Task{
		Play: b.Secrets.Text(b.name), Name: b.Secrets.Text(b.title(task, group[0].Host)),
		Module: task.ShortModule(), At: task.At, Handler: at.handler,
	}
	if task.RunOnce != nil || task.AnyErrorsFatal != nil || task.Throttle != nil {
		settings := b.settings(&task.Frame, group[0].Host)
		s.once, s.fatal, s.throttle = settings.Bool(task.RunOnce, false), settings.Bool(task.AnyErrorsFatal, s.fatal), settings.Int(task.Throttle, 0)
		if settings.Err != nil {
			return nil, settings.Err
		}
	}
	if !b.inStep && (s.once || s.fatal) {
		b.Warn("run_once and any_errors_fatal have no effect under the free strategy, where hosts do not wait for each other")
	}
	found, _ := b.Catalogue.Find(value.Str(task.Module), &task.Frame, b.play.Dir) // running the task reports the error
	s.once = b.inStep && (s.once || found.Action != nil && found.Action.Once || steersWholePlay(task))
	s.fatal = b.inStep && (s.fatal || s.once)
	if s.once {
		s.workers = group[:1]
	}
	s.results = make([]*event.Result, len(s.workers))
	return s, nil
}

// execute gets every worker's result, and reports and stores it.
func (s *step) execute() {
	s.Emit(event.TaskStarted{Task: s.info, Hosts: names(s.workers)})
	described := s.describe()
	atOnce := s.Config.Forks
	if s.throttle > 0 {
		atOnce = min(atOnce, s.throttle)
	}
	events := newSequencer(s.Emit, len(s.workers))
	taskexec.Each(s.workers, atOnce, func(i int, m *member) {
		defer events.finish(i)
		sink, visit := events.sink(i), s.visit(described, m)
		result := s.call(taskexec.Job{Task: s.task, Host: m.Host, Play: s.vars, Info: s.info, Sink: sink, Visit: visit})
		visit.End()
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
	if !s.inStep {
		if s.throttle > 0 {
			slots, _ := s.throttles.LoadOrStore(s.task.At, make(chan struct{}, s.throttle))
			defer occupy(slots.(chan struct{}))()
		}
		defer occupy(s.forks)()
	}
	return s.Runner.Run(s.ctx, job)
}

func occupy(slots chan struct{}) (release func()) {
	slots <- struct{}{}
	return func() { <-slots }
}

// sharers returns the members that a worker's result is for.
func (s *step) sharers(worker int) []*member {
	if s.once {
		return s.members
	}
	return s.workers[worker : worker+1]
}

func (s *step) store(worker int) {
	s.Store(s.task, s.results[worker], names(s.sharers(worker))...)
}

// settle counts the results, and acts on failures and notifications.
func (s *step) settle() {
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
			failed, reason = append(failed, m), result
			s.explain(result, s.sharers(i))
		case result.Outcome.Lost():
			lost, reason = append(lost, m), result
		}
	}
	// Nothing has failed, so no host may go to a rescue.
	if s.fatal && slices.ContainsFunc(s.results, func(result *event.Result) bool { return result.Code == taskexec.CodeInDoubt }) {
		lost = s.members
	}
	s.change(lost, func(m *member) { m.lost = true })
	if s.fatal && reason != nil {
		failed = those(s.members, func(m *member) bool { return !m.lost && !m.ended })
	}
	s.change(failed, func(m *member) { m.failing, m.failed = true, m.failed || !s.rescuable })
	for _, m := range those(slices.Concat(failed, lost), (*member).out) {
		m.trail.DropOut()
	}
	if len(failed) > 0 {
		s.limitFailures()
	}
}

// explain tells a rescue what went wrong.
func (s *step) explain(result *event.Result, group []*member) {
	if !s.rescuable {
		return
	}
	for _, m := range group {
		s.Vars.Set(m.Name, value.DictOf("ansible_failed_task", s.task.Describe(s.lenient(s.task.Name, &s.task.Frame, m.Host)), "ansible_failed_result", result.Data))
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
	case s.rescuable && result.Code != taskexec.CodeInterrupted && result.Code != codeMissingInclude:
		tally.Rescued++
	default:
		tally.Failed++
	}
}

package play

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// ending is how much of a run is over.
type ending int

const (
	notEnded ending = iota
	endBatch
	endPlay
	endPlaybook
)

// batch is a play being run on some of its hosts: without `serial`, on all.
//
// Its methods take a group of members through the play in step. The linear
// strategy has one group; the others have one for each host, and there a member
// is changed only by its own goroutine, under mu if others read the field.
type batch struct {
	*playScope
	progress *progress
	name     string
	all      []*inventory.Host // the whole play's
	size     int               // counting hosts that earlier plays have lost
	members  []*member
	handlers handlers

	lockstep      bool // the strategy is linear
	pinned        bool
	forceHandlers bool
	// maxFailed is max_fail_percentage, or negative.
	maxFailed float64
	// forks and throttles bound the calls of groups that are not in step.
	forks     chan struct{}
	throttles sync.Map // value.Position to chan struct{}

	mu     sync.Mutex
	ending ending
	err    error
}

// member is a host in a batch.
type member struct {
	*inventory.Host
	*hostStatus
	// failing is set from a failure to the next rescue or always.
	failing bool
	// errorClears counts the times that clear_host_errors has applied to the host while it was running tasks.
	errorClears int
	// ended is set if the play is over for the host, with no failure.
	ended bool
	// restarting is set until a resumed run has taken the host back to the top of its block.
	restarting bool
	// leaving is the role that end_role has ended.
	leaving *playbook.Role
	// startAt is the task before which none runs.
	startAt *playbook.Task
	// notified are the names that wait for the next flush, and due their handlers during one.
	notified []string
	due      map[*playbook.Task]bool
	// handling are the names whose handlers are due.
	handling []string
	// flush is the next point at which handlers run.
	flush resume.Flush
	// rolesBegun and rolesDone are by Role.Identity.
	rolesBegun, rolesDone map[string]bool
}

func (m *member) runnable() bool {
	return !m.failing && !m.lost && !m.ended && !m.restarting && m.leaving == nil
}

// filter returns the members for which keep is true. If that is all of them, it returns group itself.
func filter(group []*member, keep func(*member) bool) []*member {
	reject := func(m *member) bool { return !keep(m) }
	if !slices.ContainsFunc(group, reject) {
		return group
	}
	return slices.DeleteFunc(slices.Clone(group), reject)
}

func names(group []*member) []string {
	all := make([]string, len(group))
	for i, m := range group {
		all[i] = m.Name
	}
	return all
}

func (r *run) newBatch(s *playScope, name string, all, hosts []*inventory.Host, startAt *playbook.Task) (*batch, error) {
	strategy, err := s.strategy()
	settings := s.settings(&s.play.Frame, nil)
	b := &batch{
		playScope: s, progress: &r.progress, name: name, all: all, size: len(hosts),
		lockstep: strategy == linear, pinned: strategy == hostPinned, forks: make(chan struct{}, max(r.runner.Config.Forks, 1)),
		forceHandlers: settings.Bool(s.play.ForceHandlers, r.runner.Config.ForceHandlers),
		maxFailed:     settings.Percentage(s.play.MaxFailPercentage, -1),
	}
	b.handlers.add(s.play.Handlers)
	for _, host := range hosts {
		if status := r.progress.statuses[host.Name]; !status.isOut() {
			b.members = append(b.members, &member{
				Host: host, hostStatus: status, startAt: startAt,
				due: map[*playbook.Task]bool{}, rolesBegun: map[string]bool{}, rolesDone: map[string]bool{},
			})
		}
	}
	b.publishHosts()
	return b, cmp.Or(err, settings.Err)
}

// perform runs the play to its end.
func (b *batch) perform(inDoubt resume.Choice) (ending, error) {
	if b.lockstep {
		b.sections(b.members)
	} else {
		if b.maxFailed >= 0 {
			b.runner.Warn("max_fail_percentage has no effect under the free strategy, where hosts do not wait for each other")
		}
		atOnce := len(b.members)
		if b.pinned {
			atOnce = b.runner.Config.Forks
		}
		taskexec.Each(b.members, atOnce, func(i int, _ *member) { b.sections(b.members[i : i+1]) })
	}
	b.settleOwed(inDoubt)
	if len(filter(b.members, (*member).isOut)) == b.size {
		b.end(endPlaybook)
	}
	return b.ending, cmp.Or(b.err, context.Cause(b.ctx))
}

// sectionCount counts pre_tasks, tasks and post_tasks.
const sectionCount = 3

func (b *batch) sections(group []*member) {
	b.gatherFacts(group)
	sections := [sectionCount][]*playbook.Task{b.play.PreTasks, b.play.Tasks, b.play.PostTasks}
	for i, tasks := range sections {
		b.tasks(tasks, group, nesting{})
		for _, m := range group {
			m.flush.Count = math.MaxInt32 // however many flush_handlers this run has skipped
		}
		b.notifyOwed(group)
		if b.forceHandlers {
			includingFailed(group, func() { b.flush(group, nesting{}) })
		} else {
			b.flush(group, nesting{})
		}
		for _, m := range group {
			m.flush = resume.Flush{Section: i + 1}
		}
	}
}

func (b *batch) gatherFacts(group []*member) {
	settings := b.settings(&b.play.Frame, nil)
	wanted := settings.Bool(b.play.GatherFacts, b.runner.Config.Gathering != "explicit")
	b.abort(malformed(settings.Err))
	if !wanted {
		return
	}
	if b.runner.Config.Gathering == "smart" {
		group = filter(group, func(m *member) bool { return !b.runner.Vars.Gathered(m.Name) })
	}
	args := value.NewDict(0)
	for _, setting := range []*playbook.Setting{b.play.GatherSubset, b.play.GatherTimeout, b.play.FactPath} {
		if setting != nil {
			args.Set(setting.Name, setting.Value)
		}
	}
	frame := b.play.Frame
	frame.RunOnce = nil // or every host would get the first one's facts
	if len(frame.Tags) == 0 {
		frame.Tags = []any{"always"}
	}
	task, _ := playbook.NewTask(frame, "gather_facts", args, b.play.At) // only text can fail to parse
	task.Name = "Gathering Facts"
	if selected, _ := b.selects(task); selected && len(group) > 0 { // the first task reports a fault in the tags
		b.step(task, group, nesting{})
	}
}

// publishHosts sets ansible_play_hosts and the related variables.
func (b *batch) publishHosts() { b.vars.SetHosts(b.hostLists) }

func (b *batch) hostLists() (all, active, inBatch []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	members := make(map[string]*member, len(b.members))
	for _, m := range b.members {
		members[m.Name] = m
	}
	for _, host := range b.all {
		all = append(all, host.Name)
		if m := members[host.Name]; !b.progress.statuses[host.Name].isOut() && (m == nil || !m.ended) {
			active = append(active, host.Name)
			if m != nil {
				inBatch = append(inBatch, host.Name)
			}
		}
	}
	return all, active, inBatch
}

// change alters members under the lock, and updates the variables that list the play's hosts.
func (b *batch) change(group []*member, alter func(*member)) {
	if len(group) == 0 {
		return
	}
	b.mu.Lock()
	for _, m := range group {
		alter(m)
	}
	b.mu.Unlock()
	b.publishHosts()
}

func (b *batch) end(how ending) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ending = max(b.ending, how)
}

// abort ends the run with err, unless that is nil.
func (b *batch) abort(err error) {
	if err != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.ending = endPlaybook
		b.err = cmp.Or(b.err, err)
	}
}

func (b *batch) isOver() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.ending != notEnded || b.ctx.Err() != nil
}

// limitFailures applies max_fail_percentage.
func (b *batch) limitFailures() {
	if !b.lockstep || b.maxFailed < 0 {
		return
	}
	failed := filter(b.members, func(m *member) bool { return m.failed })
	if float64(len(failed))/float64(b.size) > b.maxFailed/100 {
		b.change(b.members, func(m *member) { m.failed = m.failed || !m.lost })
		b.player.Emit(event.NoHostsLeft{})
		b.end(endPlaybook)
	}
}

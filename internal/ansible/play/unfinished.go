package play

import (
	"fmt"
	"slices"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/protocol/event"
)

// declare tells a resumed run's journal which tasks the playbook has now.
func (p *progress) declare(tasks ...[]*playbook.Task) {
	if p.resuming {
		playbook.Walk(slices.Concat(tasks...), func(task *playbook.Task) { p.journal.Declare(journalName(task), task.At) })
	}
}

// noteUnfinished tells the journal which parts of a task failed or got no answer.
func noteUnfinished(visit *resume.Visit, task *playbook.Task, result *event.Result) {
	isUnfinished := func(part *event.Result) bool { return part.Outcome == event.Failed || part.Outcome.Lost() }
	if result.Ignored || !isUnfinished(result) {
		return
	}
	var items []int
	for i, item := range result.Items {
		if isUnfinished(item) && !item.Ignored {
			items = append(items, i)
		}
	}
	if items == nil {
		items = []int{resume.NoItem}
	}
	visit.Unfinished(items)
	visit.Refused(taskexec.RefusedWords(task, result))
}

// notifyOwed repeats the notifications of an earlier run that are due by now and that
// this one has not made, because the notifying task has since been edited or is skipped.
func (b *batch) notifyOwed(group []*member) {
	for _, m := range filter(group, (*member).runnable) {
		for _, name := range m.trail.Owed(b.id, m.flush) {
			m.notify(name)
		}
	}
}

// settleOwed ends the play in the journal, for the hosts that have not failed in it.
func (b *batch) settleOwed(choice resume.Choice) {
	if b.ending == endPlaybook || b.ctx.Err() != nil {
		return
	}
	if choice == resume.Repeat {
		b.flushOwed()
	}
	for _, m := range b.members {
		if !m.failing {
			stopIfUnfinished(b.runner.Warn, m.hostStatus, b.id)
		}
	}
}

// flushOwed runs the handlers that an earlier run left due, on hosts that have left the play before them.
func (b *batch) flushOwed() {
	ending := b.ending
	b.ending = notEnded
	defer b.end(ending)
	group := filter(b.members, func(m *member) bool { return !m.isOut() && !m.failing && (m.ended || ending != notEnded) })
	for _, m := range group {
		m.ended, m.flush = false, resume.Flush{Section: sectionCount}
		m.notified = slices.DeleteFunc(m.notified, func(name string) bool { return !m.trail.Owes(name) })
	}
	b.notifyOwed(group)
	b.flush(group, nesting{})
}

// stopIfUnfinished counts a host as in doubt if this run has not come to work that an earlier one left in a play.
func stopIfUnfinished(warn func(string), status *hostStatus, play resume.Digest) {
	if status.isOut() {
		return
	}
	doubts := status.trail.Leftovers(play)
	for _, doubt := range doubts {
		warn(fmt.Sprintf("%s is stopped: %s", status.Host, doubt))
	}
	if len(doubts) > 0 {
		status.lost, status.listed = true, true
		status.Unreachable++
		status.trail.DropOut()
	}
}

// stopUnfinished finds the work that was left in plays which no longer have the host, or have another name.
func (r *run) stopUnfinished() {
	if summary := r.summary(); !r.progress.resuming || summary.Failed || summary.Lost || r.ctx.Err() != nil {
		return
	}
	for _, host := range r.progress.journal.Hosts() {
		stopIfUnfinished(r.runner.Warn, r.progress.status(host), resume.AnyPlay)
	}
}

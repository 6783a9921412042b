package play

import (
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/resume"
)

// nesting says what a task is nested in.
type nesting struct {
	// rescuable is set if a failure leads to some block's rescue.
	rescuable bool
	// handler is set in a handler, and in the tasks that one includes.
	handler bool
	// include is the innermost one, as the journal knows it.
	include *resume.Task
}

func (b *batch) tasks(tasks []*playbook.Task, group []*member, at nesting) {
	for _, task := range tasks {
		group = filter(group, (*member).runnable)
		if len(group) == 0 || b.isOver() {
			return
		}
		switch {
		case task.Block == nil:
			b.task(task, group, at)
		case task.Block.Role != nil:
			b.role(task.Block, group, at)
		default:
			b.block(task.Block, group, at)
		}
	}
}

func (b *batch) task(task *playbook.Task, group []*member, at nesting) {
	for _, m := range group {
		if m.startAt == task {
			m.startAt = nil
		}
	}
	group = filter(group, func(m *member) bool { return m.startAt == nil })
	if len(group) == 0 {
		return
	}
	if !at.handler {
		selected, err := b.selects(task)
		b.abort(malformed(err))
		if !selected || err != nil {
			return
		}
	}
	b.step(task, group, at)
}

func (b *batch) block(block *playbook.Block, group []*member, at nesting) {
	inside := at
	rescues := len(block.Rescue) > 0 && (at.handler || b.selectsAny(block.Rescue))
	inside.rescuable = at.rescuable || rescues
	if !rescues && len(block.Always) == 0 {
		b.tasks(block.Tasks, group, inside)
		return
	}
	for _, m := range group {
		m.trail.EnterBlock()
	}
	b.tasks(block.Tasks, group, inside)
	rescued := map[*member]bool{}
	for _, m := range group {
		m.trail.CleanUp(b.blockEnd(block, m, false) == resume.Completed)
		if rescues && m.failing {
			m.failing = false
			rescued[m] = true
		}
	}
	b.tasks(block.Rescue, filter(group, func(m *member) bool { return rescued[m] }), at)
	if len(block.Always) > 0 {
		includingFailed(group, func() { b.tasks(block.Always, group, at) })
	}
	var again []*member
	for _, m := range group {
		if outermost := m.trail.LeaveBlock(b.blockEnd(block, m, rescued[m])); outermost && m.restarting {
			m.restarting = false
			again = append(again, m)
		}
	}
	if len(again) > 0 {
		b.block(block, again, at)
	}
}

// includingFailed runs work on failing members too, as `always` and force_handlers do.
// They are failing again afterwards, unless work has cleared their errors.
func includingFailed(group []*member, work func()) {
	clearsBefore := map[*member]int{}
	for _, m := range group {
		if m.failing {
			m.failing = false
			clearsBefore[m] = m.errorClears
		}
	}
	work()
	for m, before := range clearsBefore {
		m.failing = m.failing || m.errorClears == before
	}
}

// role runs a role's own tasks, where it has not run yet. One whose tasks were
// all skipped has not run.
func (b *batch) role(block *playbook.Block, group []*member, at nesting) {
	role := block.Role
	if !role.AllowDuplicates {
		group = filter(group, func(m *member) bool { return !m.rolesDone[role.Identity] })
	}
	b.tasks(block.Tasks, group, at)
	for _, m := range group {
		if m.leaving == role {
			m.leaving = nil
		}
		if m.runnable() && m.rolesBegun[role.Identity] {
			m.rolesDone[role.Identity] = true
		}
	}
}

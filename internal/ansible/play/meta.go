package play

import (
	"slices"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/event"
)

// isPlayWideMeta reports whether a task is a `meta` that the first host decides for all.
func isPlayWideMeta(task *playbook.Task) bool {
	if task.ShortModule() != "meta" {
		return false
	}
	args, _ := task.Args("meta") // any error was reported when the task was loaded
	return slices.Contains([]string{"clear_facts", "clear_host_errors", "end_batch", "end_play", "refresh_inventory"}, args.Text(module.RawParams))
}

// applyMeta acts on the results of `meta`, which count for nothing in the recap.
func (s *step) applyMeta() {
	var flushing, ending []*member
	for i, m := range s.workers {
		result := s.results[i]
		if result.Outcome == event.Failed && s.batch.ctx.Err() == nil {
			s.batch.abort(s.task.At.Errorf("meta failed for %s: %s", m.Name, result.Data.Text("msg")))
		}
		switch result.Parts()[0].Data.Dict(taskexec.DirectiveArgs).Text(module.RawParams) {
		case "flush_handlers":
			flushing = append(flushing, m)
		case "end_host":
			ending = append(ending, m)
		case "end_role":
			m.leaving = s.task.Role
			if m.leaving == nil || s.nesting.handler {
				s.batch.abort(malformed(s.task.At.Errorf("Cannot execute 'end_role' from outside of a role's tasks")))
			}
		case "end_batch":
			s.batch.end(endBatch)
		case "end_play":
			s.batch.end(endPlay)
		case "reset_connection":
			s.batch.runner.Pool.Reset(m.Name)
		case "clear_facts":
			for _, sharer := range s.recipients(i) {
				s.batch.runner.Vars.ClearFacts(sharer.Name)
			}
		case "clear_host_errors":
			s.clearErrors(i)
		case "refresh_inventory":
			s.batch.abort(s.refreshInventory())
		}
	}
	s.batch.change(ending, func(m *member) { m.ended = true })
	if len(flushing) > 0 && s.nesting.handler {
		s.batch.abort(malformed(s.task.At.Errorf("flush_handlers cannot be used as a handler")))
	}
	s.batch.notifyOwed(flushing)
	s.batch.flush(flushing, s.nesting)
	for _, m := range flushing {
		m.flush.Count++
	}
}

// refreshInventory ends the play for hosts that are gone. New ones join later plays.
func (s *step) refreshInventory() error {
	if !s.batch.lockstep {
		return s.task.At.Errorf("refresh_inventory needs the linear strategy, so that no host is at work meanwhile")
	}
	if err := s.batch.runner.RefreshInventory(s.batch.ctx); err != nil {
		return s.task.At.Errorf("refresh_inventory: %w", err)
	}
	s.batch.change(s.batch.members, func(m *member) {
		fresh := s.batch.runner.Inventory.Host(m.Name)
		if fresh == nil {
			m.ended = true
		} else {
			m.Host = fresh
		}
	})
	return nil
}

// clearErrors lets the play's failed hosts into later plays. Those that are
// still at work, in an `always`, go on with this one.
func (s *step) clearErrors(worker int) {
	s.batch.change(s.group, func(m *member) {
		m.failed = false
		m.errorClears++
	})
	s.batch.change(s.recipients(worker), func(m *member) {
		m.ended = m.ended || m.isOut()
		m.failed, m.lost = false, false
	})
	if !s.batch.lockstep {
		return
	}
	for _, host := range s.batch.all {
		status := s.batch.progress.statuses[host.Name]
		status.failed, status.lost = false, false
	}
}

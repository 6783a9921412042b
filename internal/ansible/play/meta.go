package play

import (
	"cmp"
	"slices"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/event"
)

// steersWholePlay reports whether a task is a `meta` that the first host decides for all.
func steersWholePlay(task *playbook.Task) bool {
	if task.ShortModule() != "meta" {
		return false
	}
	args, _ := task.Args("meta") // the module's name is known, so they were parsed long ago
	return slices.Contains([]string{"clear_facts", "clear_host_errors", "end_batch", "end_play", "refresh_inventory"}, args.Text(module.RawParams))
}

// steer acts on the results of `meta`, which count for nothing in the recap.
func (s *step) steer() {
	var flushing, ending []*member
	for i, m := range s.workers {
		result := s.results[i]
		if result.Outcome == event.Failed && s.ctx.Err() == nil {
			s.abort(s.task.At.Errorf("meta failed for %s: %s", m.Name, result.Data.Text("msg")))
		}
		switch result.Parts()[0].Data.Dict(taskexec.DirectiveArgs).Text(module.RawParams) {
		case "flush_handlers":
			flushing = append(flushing, m)
		case "end_host":
			ending = append(ending, m)
		case "end_role":
			if m.leaving = s.task.Role; m.leaving == nil || s.handler {
				s.abort(malformed(s.task.At.Errorf("Cannot execute 'end_role' from outside of a role's tasks")))
			}
		case "end_batch":
			s.end(endBatch)
		case "end_play":
			s.end(endPlay)
		case "reset_connection":
			s.Pool.Reset(m.Name)
		case "clear_facts":
			for _, sharer := range s.sharers(i) {
				s.Vars.ClearFacts(sharer.Name)
			}
		case "clear_host_errors":
			s.clearErrors(i)
		case "refresh_inventory":
			s.abort(s.refreshInventory())
		}
	}
	s.change(ending, func(m *member) { m.ended = true })
	if len(flushing) > 0 && s.handler {
		s.abort(malformed(s.task.At.Errorf("flush_handlers cannot be used as a handler")))
	}
	s.flush(flushing, s.place)
}

// refreshInventory ends the play for hosts that are gone. New ones join later plays.
func (s *step) refreshInventory() error {
	if !s.inStep {
		return s.task.At.Errorf("refresh_inventory needs the linear strategy, so that no host is at work meanwhile")
	}
	if err := s.RefreshInventory(s.ctx); err != nil {
		return s.task.At.Errorf("refresh_inventory: %w", err)
	}
	s.change(s.members, func(m *member) {
		fresh := s.Inventory.Host(m.Name)
		m.Host, m.ended = cmp.Or(fresh, m.Host), m.ended || fresh == nil
	})
	return nil
}

// clearErrors lets the play's failed hosts into later plays. Those that are
// still at work, in an `always`, go on with this one.
func (s *step) clearErrors(worker int) {
	s.change(s.group, func(m *member) { m.failed, m.pardons = false, m.pardons+1 })
	s.change(s.sharers(worker), func(m *member) {
		m.ended = m.ended || m.out()
		m.failed, m.lost = false, false
	})
	if !s.inStep {
		return
	}
	for _, host := range s.all {
		account := s.accounts[host.Name]
		account.failed, account.lost = false, false
	}
}

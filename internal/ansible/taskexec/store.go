package taskexec

import (
	"context"

	"example.com/drover/internal/ansible/action"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/vars"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// Store keeps what a result brings: its facts or variables, its change to the
// inventory, and the result itself if the task registers it. hosts are those
// that get it: the result's own, or under run_once, all.
func (r *Runner) Store(task *playbook.Task, result *event.Result, hosts ...string) {
	for _, part := range result.Parts() {
		if !part.Outcome.Succeeded() || result.Outcome == event.Failed && !result.Ignored {
			continue
		}
		gives := r.Catalogue.gives(part.Module)
		if gives == action.NewHost || gives == action.NewGroup {
			if err := action.ChangeInventory(r.Inventory, part.Host, part.Data); err != nil {
				r.Warn(task.At.Errorf("%s: %w", part.Module, err).Error())
			}
			r.mu.Lock()
			r.additions = append(r.additions, part)
			r.mu.Unlock()
			r.Vars.InventoryChanged()
		}
		if gives == action.Stats && !part.NoLog {
			r.addStats(part, hosts)
		}
		owners := hosts
		if part.FactsHost != part.Host {
			owners = []string{part.FactsHost}
		}
		if facts := part.Data.Dict("ansible_facts"); facts != nil {
			for _, host := range owners {
				r.storeFacts(host, part, facts)
			}
		}
	}
	if task.Register != "" {
		for _, host := range hosts {
			r.Vars.Set(host, value.DictOf(task.Register, result.Data))
		}
	}
}

// RefreshInventory reads the inventory again. No task may be running.
func (r *Runner) RefreshInventory(ctx context.Context) error {
	fresh, err := r.LoadInventory(ctx)
	if err != nil {
		return err
	}
	for _, added := range r.additions {
		if r.Catalogue.gives(added.Module) == action.NewHost || fresh.Host(added.Host) != nil {
			_ = action.ChangeInventory(fresh, added.Host, added.Data) // Store has warned of any fault
		}
	}
	r.Inventory.Adopt(fresh)
	r.Vars.InventoryChanged()
	return nil
}

func (r *Runner) storeFacts(host string, result *event.Result, facts *value.Dict) {
	switch r.Catalogue.gives(result.Module) {
	case action.IncludedVariables:
		r.Vars.Include(host, facts)
	case action.Variables:
		r.Vars.Set(host, facts)
		if result.Data.Has(action.CacheableKey) {
			r.Vars.AddFacts(host, facts)
		}
	case action.Nothing:
	default:
		r.Vars.AddFacts(host, facts)
	}
}

// newVariables returns the variables that a result gives its own host at once: to the
// task's own conditions, and to the items that follow.
func (s *step) newVariables(result *event.Result) *value.Dict {
	gained := value.NewDict(0)
	gives := s.runner.Catalogue.gives(result.Module)
	switch facts := result.Data.Dict("ansible_facts"); {
	case facts == nil || !result.Outcome.Succeeded() || result.FactsHost != result.Host || gives == action.Nothing:
	case gives == action.Variables || gives == action.IncludedVariables:
		gained.Update(facts)
	default:
		injected, namespaced := vars.FactVariables(facts)
		for name, v := range injected.Fields() {
			// A fact must not pass for the operator's own variable of that name.
			if s.runner.Config.InjectFactsAsVars && !s.scope.Overrides(name) {
				gained.Set(name, v)
			}
		}
		if s.scope.Overrides("ansible_facts") {
			break
		}
		known, _, _ := s.scope.Lookup("ansible_facts") // it cannot fail
		all, _ := known.(*value.Dict)
		all = all.Clone()
		all.Update(namespaced)
		gained.Set("ansible_facts", all)
	}
	if s.Task.Register != "" {
		gained.Set(s.Task.Register, result.Data)
	}
	return gained
}

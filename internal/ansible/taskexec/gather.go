package taskexec

import (
	"example.com/drover/internal/ansible/action"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// fullItems is how many items of a set_fact loop keep the variables that they set.
const fullItems = 100

// gatherer keeps only the last value of each variable that a long set_fact loop sets. A loop
// that builds a value would otherwise hold every stage of it. A nil gatherer keeps them all.
type gatherer struct {
	variables *value.Dict
	noLog     bool
	// last is the place of the last item that has set any.
	last int
}

// newGatherer returns nil if something could look at each item's variables.
func (s *step) newGatherer() *gatherer {
	setsVariables := s.runner.Catalogue.gives(s.Task.ShortModule()) == action.Variables
	if !setsVariables || s.Task.Register != "" || s.Task.DelegateTo != nil || s.runner.Config.Verbosity > 0 {
		return nil
	}
	return &gatherer{variables: value.NewDict(0)}
}

// take moves the variables out of the result of the item at index.
func (g *gatherer) take(index int, result *event.Result) {
	if g == nil || index < fullItems || !result.Outcome.Succeeded() {
		return
	}
	g.variables.Update(result.Data.Dict("ansible_facts"))
	g.last = index
	g.noLog = g.noLog || result.NoLog
	result.Data.Delete("ansible_facts")
}

// restore gives all the variables to the last item that set any.
func (g *gatherer) restore(items []*event.Result) {
	if g == nil || g.variables.Len() == 0 {
		return
	}
	last := *items[g.last] // reports may still be reading it
	last.Data = last.Data.Clone()
	last.NoLog = g.noLog
	last.Data.Set("ansible_facts", g.variables)
	items[g.last] = &last
}

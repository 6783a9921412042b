package vars

import (
	"slices"

	"example.com/drover/internal/lang/value"
)

// Definition is one place that sets a variable.
type Definition struct {
	Source string
	At     value.Position
	Value  any
}

// Definitions returns every place that sets name, the one that wins first.
func (s *Scope) Definitions(name string) []Definition {
	var all []Definition
	if v, found := s.magic(name); found {
		all = append(all, Definition{Source: "built in", Value: v})
	}
	for l := range s.layers() {
		if l.guard != nil {
			continue
		}
		for _, variables := range slices.Backward(s.play.parts(l.vars)) {
			v, found := variables.Field(name)
			at := variables.PositionOf(name)
			// A role's files count twice inside the role.
			seen := func(d Definition) bool { return d.Source == l.source && d.At == at && value.Equal(d.Value, v) }
			if found && !slices.ContainsFunc(all, seen) {
				all = append(all, Definition{l.source, at, v})
			}
		}
	}
	return all
}

// Overrides reports whether a fact called name would be hidden by another source.
func (s *Scope) Overrides(name string) bool {
	_, isMagic := s.magic(name)
	return isMagic || s.setAboveFacts(name)
}

func (s *Scope) setAboveFacts(name string) bool {
	for _, layers := range [2][]layer{s.high, s.low[s.aboveFacts:]} {
		for i := range layers {
			if _, found := layers[i].field(name); found {
				return true
			}
		}
	}
	return false
}

package jinja

import (
	"slices"

	"example.com/drover/internal/lang/value"
)

// Audit evaluates t and reports whether the result is made only of the text of
// templates, numbers, booleans, and strings that authored accepts. A string
// that went through a filter or a method counts only if authored accepts it.
func (s *Scope) Audit(t *value.Template, authored func(string) bool) (v any, trusted bool, err error) {
	// A new scope, since s may remember variables that it did not audit.
	audited := s.env.NewScope(s.ctx, s.vars)
	audited.trail.audit = &audit{authored, map[string]bool{}}
	v, err = audited.Resolve(t)
	return v, err == nil && audited.trail.audit.trusts(v), err
}

// audit tracks which strings were built only from the operator's own text. Its vouch methods do
// nothing on a nil audit.
type audit struct {
	authored func(string) bool
	composed map[string]bool
}

func (a *audit) vouch(v any) {
	if text, ok := v.(string); ok && a != nil {
		a.composed[text] = true
	}
}

func (a *audit) vouchLiterals(p *program) {
	if a != nil {
		for _, literal := range p.literals {
			a.composed[literal] = true
		}
	}
}

func (a *audit) trusts(v any) bool {
	v, err := Plain(v)
	return err == nil && a.trustsPlain(v)
}

func (a *audit) trustsPlain(v any) bool {
	items, isSequence := value.Items(v)
	switch v := v.(type) {
	case string:
		return a.composed[v] || a.authored(v)
	case *value.Dict:
		items = pairsOf(v)
	default:
		if !isSequence {
			return v == nil || number(v) != nil
		}
	}
	return !slices.ContainsFunc(items, func(item any) bool { return !a.trustsPlain(item) })
}

package state

import (
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/module"
)

// tally counts what became of the states that one requisite names.
type tally struct {
	total, succeeded, pending int
	// skipped counts those of the successes that their own requisites kept from running.
	skipped int
	failed  []*chunk
	// triggers are those that changed and did not fail.
	triggers []*module.Declared
}

func (t *tally) add(o *outcome) {
	result := o.wait()
	t.total++
	switch result.Verdict {
	case module.Failed:
		t.failed = append(t.failed, o.chunk)
		return
	case module.Succeeded:
		t.succeeded++
	case module.Pending:
		t.pending++
	}
	if o.skipped {
		t.skipped++
	}
	if result.Changes.Len() > 0 {
		t.triggers = append(t.triggers, &o.Declared)
	}
}

func (t *tally) join(other *tally) {
	t.total += other.total
	t.succeeded += other.succeeded
	t.pending += other.pending
	t.skipped += other.skipped
	t.failed = extended(t.failed, other.failed)
	t.triggers = extended(t.triggers, other.triggers)
}

// standing is what became of all that a state's requisites name.
type standing [requisiteKinds]tally

// refusal returns the result of a state that its requisites keep from running, or nil.
func (s *standing) refusal() *module.StateResult {
	hasChanges := len(s[onchanges].triggers)+len(s[onchangesAny].triggers) > 0
	switch {
	case s.hasFailure():
		return &module.StateResult{Verdict: module.Failed, Comment: "One or more requisite failed: " + strings.Join(s.failedNames(), ", ")}
	case s[prereq].total > 0 && s[prereq].pending == 0:
		return module.Unchanged("No changes detected")
	case s.lacksFailure() && (!hasChanges || len(s.triggers()) == 0): // as in Salt, onchanges and watch together overrule it
		return module.Unchanged("State was not run because onfail req did not change")
	case s[onchanges].total+s[onchangesAny].total > 0 && !hasChanges:
		return module.Unchanged("State was not run because none of the onchanges reqs changed")
	}
	return nil
}

// hasFailure reports whether a failed state counts against this one. As in Salt, one that was skipped does not make up for it under _any.
func (s *standing) hasFailure() bool {
	for kind := range requisiteKinds {
		t := &s[kind]
		switch kind {
		case onfail, onfailAny, onfailAll:
			continue
		case requireAny, watchAny:
			if len(t.failed)+t.skipped < t.total {
				continue
			}
		case onchangesAny:
			if len(t.triggers) > 0 {
				continue
			}
		}
		if len(t.failed) > 0 {
			return true
		}
	}
	return false
}

// failedNames names the failed states under any of the requisites, each once.
func (s *standing) failedNames() (names []string) {
	for kind := range requisiteKinds {
		for _, c := range s[kind].failed {
			names = append(names, c.SLS+"."+c.ID)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// lacksFailure reports whether an onfail requisite is not met. As in Salt, a pending change meets one, since it might fail.
func (s *standing) lacksFailure() bool {
	allSucceeded := func(t *tally) bool { return t.total > 0 && t.succeeded == t.total }
	return allSucceeded(&s[onfail]) || allSucceeded(&s[onfailAny]) || s[onfailAll].succeeded > 0
}

// triggers returns the watched states that have changed.
func (s *standing) triggers() []*module.Declared {
	return extended(slices.Clip(s[watch].triggers), s[watchAny].triggers)
}

// lostResult is the result of a state whose requisites name what is not there.
func lostResult(lost []lostReference) *module.StateResult {
	var comment strings.Builder
	comment.WriteString("The following requisites were not found:\n")
	for i, l := range lost {
		if i == 0 || lost[i-1].requisite != l.requisite {
			fmt.Fprintf(&comment, "%19s%s:\n", "", l.requisite)
		}
		fmt.Fprintf(&comment, "%23s%s\n", "", l.reference)
	}
	return &module.StateResult{Verdict: module.Failed, Comment: comment.String()}
}

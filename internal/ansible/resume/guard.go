package resume

import (
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// `creates` and `removes` are checks too, made by the call itself. A call that stopped halfway may have satisfied its own.

const reasonGuarded = "the task did not finish in the run being resumed, and its `creates` or `removes` now skips it, " +
	"perhaps because of what it did then. Look at the host, then resume with --in-doubt repeat to run it regardless, " +
	"or with --in-doubt skip to leave it"

// Guarded says that the call's Guard has skipped it. It reports whether the call
// must be made without the guard. Otherwise it may change the Verdict, to Replay or InDoubt.
func (t *Ticket) Guarded() (repeat bool) {
	j := t.visit.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case t.halfDone == nil:
		// Later tasks read what the call said when it ran.
		decoded, _ := decode(t.past.Data) // no data is an error
		if data, isKept := decoded.(*value.Dict); isKept && t.past.Outcome == event.Changed {
			t.Verdict, t.Outcome, t.Data = Replay, event.Changed, data
			t.record(entry{State: finished, Changed: true, Notify: t.Owed, Outcome: event.Changed, Data: t.past.Data})
		}
	case j.options.InDoubt == Repeat:
		return true
	case j.options.InDoubt != Skip:
		t.Verdict, t.Reason = InDoubt, reasonGuarded
		t.visit.halted = true
	}
	return false
}

// MayOverrideGuard reports whether some call may have to be made a second time, without its guard.
func (v *Visit) MayOverrideGuard() (may bool) {
	if v != nil {
		v.trails[0].locked(func() { may = len(v.trails[0].halfDone) > 0 })
	}
	return may
}

// findHalfDone returns the unfinished call of an earlier run that had the same guard, or nil.
// The guard identifies it, since the operator may have mended the command.
func (t *Ticket) findHalfDone() *entry {
	if t.call.Guard == "" || t.past.Outcome.Succeeded() {
		return nil
	}
	return t.visit.trails[0].halfDone[t.call.Guard]
}

// releaseGuard records that the half done call has now been dealt with.
func (t *Ticket) releaseGuard() {
	if t.halfDone == nil {
		return
	}
	delete(t.visit.trails[0].halfDone, t.call.Guard)
	if t.halfDone.key != t.keys[0] {
		released := *t.halfDone
		released.Guard, released.Place = "", nil
		t.visit.journal.write(record{Entries: []*entry{&released}})
	}
}

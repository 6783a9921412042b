package resume

import (
	"cmp"
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// Ticket is the journal's decision on one call.
type Ticket struct {
	Verdict Verdict
	// Outcome and Data are those of a Replay.
	Outcome event.Outcome
	Data    *value.Dict
	// Reason says why a call is InDoubt, and what to do.
	Reason string
	// ChangedEarlier is set if the call changed the host in an earlier run, or may have.
	// Tasks that look at its result must still see that change.
	ChangedEarlier bool
	// Owed are the names that it notified then, and whose handlers have yet to run.
	Owed []string

	visit *Visit
	call  Call
	item  Digest
	// unanswered is set if an earlier run sent the call, and so may have changed the host unseen.
	unanswered bool
	// edited is set if the earlier run made the call from a task that was written otherwise.
	edited bool
	// rechecks is set if the call is made again only to see that its finished work still holds.
	rechecks bool
	// past sums up what earlier runs recorded of the call.
	past entry
	// check is nil if the call's answer is not one to keep. fresh is the answer that Finish is to record.
	check *check
	fresh *answer
	// halfDone is the unfinished call of an earlier run that had the same Guard, or nil.
	halfDone *entry
	// keys and earlier have an element for each of the visit's trails.
	keys    []key
	earlier []*entry
}

// look decides about a call that cannot change its host.
func (t *Ticket) look() {
	if t.keepsFirst() && !t.call.Gathers {
		t.replayFirst()
		if t.Outcome == event.Changed {
			t.Owed = t.call.Notify
		}
	}
}

func (t *Ticket) decide() {
	v := t.visit
	past := v.recall(t.earlier)
	t.ChangedEarlier, t.Owed, t.unanswered = past.Changed, past.Notify, past.State == started
	t.past = past
	t.halfDone = t.findHalfDone()
	var data *value.Dict
	if past.State == finished || past.State == outdated {
		data = v.standIn(past, t.call)
	}
	if t.edited && len(t.Owed) > 0 { // its handler may have another name now
		t.Owed = t.call.Notify
	}
	if past.State == finished && past.Recheck && past.Outcome.Succeeded() && t.call.Effect == Ensure && !t.edited && !v.halted {
		t.rechecks = true
		return
	}
	if past.State == finished && data != nil && !t.edited {
		t.replay(past.Outcome, data)
		return
	}
	// A command that only asked a question might act if it were run now.
	if t.call.Effect == Command && t.keepsFirst() {
		t.replayFirst()
		t.passEarlier()
		return
	}
	reason := t.doubt(past)
	if t.isMidway() && !v.halted {
		reason = reasonBlock
	}
	choice := v.journal.options.InDoubt
	// This holds under Repeat too, since the host has already passed the commands that it would have to repeat.
	if choice != Skip && !v.halted {
		for _, trail := range v.trails {
			t.Reason = cmp.Or(trail.doubtUndone(), t.Reason)
		}
	}
	switch {
	case t.Reason != "":
		t.Verdict = InDoubt
	case reason != "" && choice == Skip:
		t.skip(past, data)
	case reason != "" && choice != Repeat:
		t.Verdict, t.Reason = InDoubt, reason
	case v.halted:
		t.Verdict = Held
	case reason == reasonBlock:
		t.Verdict = RestartBlock
		for _, trail := range v.trails {
			trail.restartBlock()
		}
	default:
		t.start()
	}
}

// doubt returns why a call that no result stands in for may not simply be made again, or "".
func (t *Ticket) doubt(past entry) string {
	switch {
	case t.call.Effect != Command || !past.Checkpoint || past.State == void:
		return ""
	case past.State == started:
		return reasonUnanswered
	case t.visit.task.Handler && (past.State == outdated || t.edited): // it is there to run after each change
		return ""
	case t.edited:
		return reasonEdited
	case past.State == finished:
		return reasonNoData
	}
	return reasonOutdated
}

func (t *Ticket) isMidway() bool {
	return slices.ContainsFunc(t.visit.trails, func(trail *Trail) bool {
		_, isMidway := trail.restOfBlock()
		return isMidway
	})
}

func (t *Ticket) replay(outcome event.Outcome, data *value.Dict) {
	t.Verdict, t.Outcome, t.Data = Replay, outcome, data
	t.passEarlier()
}

// passEarlier leaves the entries of earlier runs as the record of the call.
func (t *Ticket) passEarlier() {
	for i, trail := range t.visit.trails {
		e := t.earlier[i]
		if e == nil {
			continue
		}
		trail.pass(e, t.visit.task)
		if e.Checkpoint && t.call.Effect == Command {
			trail.passedCommands = append(trail.passedCommands, passedCommand{e, t.visit.task.At.String()})
		}
		if e.Changed && len(trail.blocks) > 0 && (e.Block > 0 || e.Task == format1Task) {
			trail.passedOver = e
		}
	}
}

// skip records that the operator takes a call as finished.
func (t *Ticket) skip(past entry, data *value.Dict) {
	t.Verdict, t.Outcome, t.Data = Replay, past.Outcome, data
	if data == nil {
		t.Outcome = event.Changed
		t.Data = value.DictOf("changed", true, "failed", false, "msg", "Taken as finished, because of --in-doubt skip. Its output is not known.")
		past.Data = encode(t.Data)
	}
	changed := t.Outcome == event.Changed
	block := t.visit.trails[0].passedBlock()
	t.record(entry{State: finished, Checkpoint: true, Block: block, Changed: changed, Notify: t.Owed, Outcome: t.Outcome, Data: past.Data})
}

// start records a call before it is sent, if a run that never saw its answer would have to know of it.
func (t *Ticket) start() {
	matters := t.call.Effect == Command || len(t.call.Notify) > 0 || t.call.NeedsData || t.call.Guard != ""
	asked := t.visit.journal.answers.asked
	for _, trail := range t.visit.trails {
		trail.voidCleanedBlocks()
		matters = matters || trail.mayStandIn || asked[trail.host] || asked[t.call.Worker]
	}
	if matters {
		e := entry{State: started, Checkpoint: t.call.Effect == Command, Changed: true, Leaves: binding, Notify: t.call.Notify}
		if t.past.Outcome.Succeeded() && t.call.Guard != "" { // the guard will skip it, and its result is still needed
			e.Outcome, e.Data = t.past.Outcome, t.past.Data
		} else {
			e.Guard = t.call.Guard
		}
		t.record(e)
	}
}

// Withdraw says that the call has done nothing after all.
func (t *Ticket) Withdraw() {
	if t.rechecks || t.call.Looks {
		return
	}
	t.visit.journal.mu.Lock()
	defer t.visit.journal.mu.Unlock()
	e := entry{State: void, Changed: t.ChangedEarlier, Notify: t.Owed}
	if t.halfDone != nil {
		e.Guard = t.call.Guard
	}
	t.record(e)
}

// Finish records the answer to a call. acted is set if the call did something that is not to be repeated.
func (t *Ticket) Finish(result *event.Result, acted bool) {
	j := t.visit.journal
	if t.call.Looks {
		t.visit.trails[0].locked(t.recordAnswer)
		return
	}
	e := entry{
		State: finished, Checkpoint: acted, Changed: result.Outcome == event.Changed || t.ChangedEarlier, Notify: t.Owed,
		Outcome: result.Outcome, Ignored: result.Ignored, Leaves: t.leaves(result, acted),
	}
	if t.fresh != nil {
		e.Data = t.fresh.Data
	} else {
		e.Data = j.keep(result, t.call.NeedsData)
	}
	if result.Outcome == event.Changed {
		e.Notify = t.call.Notify
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	defer t.recordAnswer()
	if t.rechecks && result.Outcome != event.Changed {
		t.passEarlier()
		return
	}
	// This is written first, so that a kill in between leaves no later entry that looks sound.
	t.noteChange(result, acted)
	if result.Outcome == event.Failed && !result.Ignored {
		e.Guard = t.call.Guard
	} else {
		t.releaseGuard()
	}
	t.record(e)
}

// record writes an entry for each of the visit's hosts.
func (t *Ticket) record(common entry) {
	task := t.visit.task
	common.Task, common.Item, common.Play, common.Pattern = task.Name, t.item, task.Play, task.Pattern
	common.Forced = task.Handler && task.AfterFailure
	common.Action, common.Subject, common.Worker = t.call.Action, t.call.Subject, t.call.Worker
	if len(common.Notify) > 0 {
		common.Flush = task.Flush
	}
	item := NoItem
	if t.call.Item != nil {
		item = t.call.Item.Index
	}
	var entries []*entry
	for i, trail := range t.visit.trails {
		e := common
		e.Host, e.key = trail.host, t.keys[i]
		if i > 0 {
			e.Data, e.Notify = "", nil
		}
		if e.State == finished {
			trail.pass(&e, task)
		}
		e.CleanUp = task.AfterFailure || trail.abandoning()
		e.Undoes = trail.cleaningUp() && (e.Changed || e.Checkpoint || e.Outcome == event.Failed)
		if e.State == finished && (e.Outcome != event.Failed || e.Ignored) {
			e.Block = cmp.Or(trail.completedBlock(), e.Block)
		}
		if e.State == started && !e.CleanUp {
			e.Place = trail.placeOf(task, item)
		}
		if e.State == finished && e.CleanUp {
			e.State = void
		}
		entries = append(entries, &e)
		if old := t.earlier[i]; old != nil && old.key != e.key {
			entries = append(entries, &entry{Host: old.Host, key: old.key, Task: old.Task, State: void})
		}
	}
	t.visit.journal.write(record{Entries: entries})
}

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
	// keys and earlier have an element for each of the visit's trails.
	keys    []key
	earlier []*entry
}

func (t *Ticket) decide() {
	v := t.visit
	past := v.recall(t.earlier)
	t.ChangedEarlier, t.Owed, t.unanswered = past.Changed, past.Notify, past.State == started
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

// block returns the number of the completed block that the host is passing over, or 0.
func (t *Ticket) block() int {
	if e := t.visit.trails[0].passedOver; e != nil {
		return e.Block
	}
	return 0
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
	t.record(entry{State: finished, Checkpoint: true, Block: t.block(), Changed: changed, Notify: t.Owed, Outcome: t.Outcome, Data: past.Data})
}

// start records a call before it is sent, if a run that never saw its answer would have to know of it.
func (t *Ticket) start() {
	matters := t.call.Effect == Command || len(t.call.Notify) > 0 || t.call.NeedsData
	for _, trail := range t.visit.trails {
		trail.voidCleanedBlocks()
		matters = matters || trail.mayStandIn
	}
	if matters {
		t.record(entry{State: started, Checkpoint: t.call.Effect == Command, Changed: true, Notify: t.call.Notify})
	}
}

// Withdraw says that the call was not sent after all.
func (t *Ticket) Withdraw() {
	if t.rechecks {
		return
	}
	t.visit.journal.mu.Lock()
	defer t.visit.journal.mu.Unlock()
	t.record(entry{State: void, Changed: t.ChangedEarlier, Notify: t.Owed})
}

// Finish records the answer to a call. acted is set if the call did something that is not to be repeated.
func (t *Ticket) Finish(result *event.Result, acted bool) {
	j := t.visit.journal
	e := entry{
		State: finished, Checkpoint: acted, Changed: result.Outcome == event.Changed || t.ChangedEarlier, Notify: t.Owed,
		Outcome: result.Outcome, Ignored: result.Ignored, Data: j.keep(result, t.call.NeedsData),
	}
	if result.Outcome == event.Changed {
		e.Notify = t.call.Notify
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if t.rechecks && result.Outcome != event.Changed {
		t.passEarlier()
		return
	}
	// This is written first, so that a kill in between leaves no later entry that looks sound.
	if (acted || t.unanswered || value.Truthy(result.Data.Get("changed"))) && !t.visit.changed {
		t.visit.changed = true
		var spared Digest
		if t.call.Item != nil {
			spared = t.visit.task.Name
		}
		for _, trail := range t.visit.trails {
			trail.outdatePending(spared)
		}
	}
	t.record(e)
}

// record writes an entry for each of the visit's hosts.
func (t *Ticket) record(common entry) {
	task := t.visit.task
	common.Task, common.Item, common.Play, common.Pattern = task.Name, t.item, task.Play, task.Pattern
	common.Forced = task.Handler && task.AfterFailure
	common.Action, common.Subject = t.call.Action, t.call.Subject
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
		e.CleanUp = task.AfterFailure || trail.cleaningUp()
		if trail.cleaningUp() && (e.Changed || e.Checkpoint || e.Outcome == event.Failed) {
			e.Undoes, e.Worker = true, t.call.Worker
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

// keep returns as much of a result as a later run can use and the file may hold.
func (j *Journal) keep(result *event.Result, registered bool) string {
	bringsFacts := slices.ContainsFunc([]string{"ansible_facts", "ansible_stats"}, result.Data.Has)
	if !registered && !bringsFacts && result.Outcome != event.Failed || j.options.ReadOnly {
		return ""
	}
	text := encode(result.Data)
	if !j.file.sealed && (result.NoLog || j.holdsSecret(text)) {
		return ""
	}
	return text
}

func (j *Journal) holdsSecret(text string) bool { return j.options.Secrets.Text(text) != text }

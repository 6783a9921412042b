package resume

import (
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// leaves returns the standing that a finished call gives to the answers before it.
func (t *Ticket) leaves(result *event.Result, acted bool) standing {
	switch {
	case acted, t.unanswered, result.Outcome == event.Changed && t.call.Effect != Command:
		return binding
	case result.Outcome == event.Changed, result.Outcome == event.Failed && t.call.Effect != Ensure:
		// It failed, though that may have been excused. It may have done half of its work, or nothing at all.
		return unsure
	}
	return open
}

// noteChange distrusts what earlier runs did further on, if the call has changed its host.
func (t *Ticket) noteChange(result *event.Result, acted bool) {
	v := t.visit
	// Making an earlier change again only brings the host back to what the checks after it saw.
	if acted || result.Outcome == event.Changed && t.call.Effect != Command && (!t.ChangedEarlier || t.edited) {
		v.journal.unsettleAnswers(t.call.Worker)
		for _, trail := range v.trails {
			v.journal.unsettleAnswers(trail.host)
		}
	}
	if !acted && !t.unanswered && !value.Truthy(result.Data.Get("changed")) {
		return
	}
	if !v.changed {
		v.changed = true
		var spared Digest
		if t.call.Item != nil {
			spared = v.task.Name
		}
		for _, trail := range v.trails {
			trail.outdatePending(spared)
		}
	}
	if result.Outcome.Succeeded() {
		v.outdateWorker(t.call.Worker)
	}
}

// outdateWorker does for the host that was changed what outdatePending does for the one that asked for the change.
func (v *Visit) outdateWorker(worker string) {
	j := v.journal
	if trail := j.trails[worker]; trail != nil && trail != v.trails[0] {
		trail.outdatePending(v.task.Name)
	}
	// Within one play, what each host delegates is its own affair, as when each takes itself out of a load balancer.
	for play, entries := range j.delegated[worker] {
		if play == v.task.Play {
			continue
		}
		for _, e := range entries {
			if trail := j.trails[e.Host]; trail.pending[e.key] != nil && e.State == finished {
				e.State = e.outdate()
				trail.mark(mark{Keys: []key{e.key}, State: e.State})
			}
		}
		delete(j.delegated[worker], play)
	}
}

// expectDelegated notes an entry whose call another host made.
func (j *Journal) expectDelegated(e *entry) {
	if e.Worker == "" || e.Worker == e.Host || e.Pattern == oncePattern {
		return
	}
	if j.delegated[e.Worker] == nil {
		j.delegated[e.Worker] = map[Digest][]*entry{}
	}
	j.delegated[e.Worker][e.Play] = append(j.delegated[e.Worker][e.Play], e)
}

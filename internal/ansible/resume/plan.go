package resume

import (
	"cmp"
	"maps"
	"slices"
)

// plan decides, for the entries of one host in their order, which may stand in for their calls.
func (h *history) plan(host string, entries []*entry, choice Choice) {
	droppedOut := slices.ContainsFunc(h.failures, func(f *failure) bool { return f.Host == host })
	hasWorkLeft := droppedOut || !h.ended || h.interrupted
	voidAfterCheckpoint(entries, hasWorkLeft)
	if choice == Repeat && hasWorkLeft {
		outdateBeforeCleanUp(entries)
	}
	outdateAroundFailures(entries, h.failures)
	outdateBeforeForcedHandlers(entries)
	if hasWorkLeft {
		chooseRechecks(entries)
	}
}

// voidAfterCheckpoint makes a host repeat all that it did after its last checkpoint.
// A checkpoint in a completed block stands at the block's end. So does a cleanup that may have undone
// a checkpoint, since its block could not run again unasked; a host with work left still retries a rescued block.
func voidAfterCheckpoint(entries []*entry, hasWorkLeft bool) {
	last, block := -1, 0
	for i, e := range entries {
		switch {
		case e.State == void:
		case e.Checkpoint, last >= 0 && e.Undoes && e.State == finished && (!e.Rescued || !hasWorkLeft):
			last, block = i, e.Block
		case block > 0 && e.Block == block:
			last = i
		}
	}
	for _, e := range entries[last+1:] {
		if e.State != started {
			e.State = void
		}
	}
}

// outdateAroundFailures finds work that a host did on behalf of others both before and
// after one of them failed. A load balancer that was drained in one play and filled
// in a later one must be drained again before the failed host continues.
func outdateAroundFailures(entries []*entry, failures []*failure) {
	type span struct{ first, last int }
	spans := map[Digest]span{}
	for _, e := range entries {
		if e.Changed && e.Pattern != "" {
			spans[e.Pattern] = span{cmp.Or(spans[e.Pattern].first, e.order), e.order}
		}
	}
	maps.DeleteFunc(spans, func(pattern Digest, s span) bool {
		return !slices.ContainsFunc(failures, func(f *failure) bool {
			return s.first < f.order && f.order < s.last && !slices.Contains(f.Patterns, pattern)
		})
	})
	for _, e := range entries {
		if _, found := spans[e.Pattern]; found && e.State == finished {
			e.State = e.outdate()
		}
	}
}

// outdateBeforeForcedHandlers distrusts the calls whose handlers ran after a failure. Such a
// handler often ends what its task began, as by starting the service that the task stopped.
func outdateBeforeForcedHandlers(entries []*entry) {
	forced := false
	for _, e := range slices.Backward(entries) {
		forced = forced || e.Forced
		if forced && len(e.Notify) > 0 && e.State == finished {
			e.State = e.outdate()
		}
	}
}

// chooseRechecks makes a host that has work left run again what that work may rely on: the host
// may have been changed since. It leaves out any stretch whose state the playbook itself has
// ended, such as that from stopping a service to starting it. What a failed attempt's cleanup
// has ended must be set up again.
func chooseRechecks(entries []*entry) {
	// These are by subject, of the entries further on.
	changedAt, cleanedUp := map[Digest]int{}, map[Digest]bool{}
	ends := make([]int, len(entries))
	for i, e := range slices.Backward(entries) {
		if e.Subject == "" || !e.Changed {
			continue
		}
		if e.CleanUp && e.State == void {
			cleanedUp[e.Subject] = true
			continue
		}
		ends[i] = changedAt[e.Subject]
		changedAt[e.Subject] = i
		if ends[i] == 0 && cleanedUp[e.Subject] && e.State == finished && e.Block == 0 {
			e.State = void
		}
	}
	passedUntil := 0
	for i, e := range entries {
		passedUntil = max(passedUntil, ends[i])
		isEnded := i < passedUntil || changedAt[e.Subject] > i
		e.Recheck = e.State == finished && e.Block == 0 && !isEnded
	}
}

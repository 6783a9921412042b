package resume

import (
	"fmt"
	"maps"
	"slices"
)

// AnyPlay stands for all plays, once the run is at its end.
const AnyPlay Digest = ""

// Leftovers says why a host that has come to the end of a play is in doubt: an earlier run left
// work there, and this one has not come to it. With --in-doubt skip, that work is given up.
func (t *Trail) Leftovers(play Digest) (doubts []string) {
	t.locked(func() {
		givesUp := t.journal.options.InDoubt == Skip
		t.forgetPlaces(func(p *place) bool {
			if play != AnyPlay && p.Play != play {
				return false
			}
			if givesUp || slices.ContainsFunc(p.Path, t.journal.isGone) {
				return true
			}
			const format = "the run being resumed did not finish the task at %s, and this run has not come to it. " +
				"Restore what led to it and resume, or resume with --in-doubt skip to leave it"
			doubts = append(doubts, fmt.Sprintf(format, p.At))
			return false
		})
		t.takeOwed(func(e *entry) bool { return play == AnyPlay || e.Play == play })
		for name, keys := range t.notifiers {
			if t.owed[name] && !givesUp {
				const format = "the handler '%s' was due in the run being resumed, and has not run. If the host has left the play early, " +
					"--in-doubt repeat runs it; otherwise restore what defined it. Resume with --in-doubt skip to leave it"
				doubts = append(doubts, fmt.Sprintf(format, name))
				continue
			}
			// A fresh run drops what is still notified when a host leaves a play, as by end_host.
			t.mark(mark{Keys: keys, Handled: name})
		}
		clear(t.notifiers)
		clear(t.overruled)
	})
	slices.Sort(doubts)
	return slices.Compact(doubts)
}

// Hosts returns those that an earlier run or this one has come to.
func (j *Journal) Hosts() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Sorted(maps.Keys(j.trails))
}

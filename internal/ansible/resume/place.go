package resume

import (
	"fmt"
	"slices"

	"example.com/drover/internal/lang/value"
)

// A resumed run evaluates conditions on a host that the earlier run has changed. One that has
// become false, such as "not installed yet", would leave the host half done. So the journal
// keeps the place at which each host stopped, until a later run has come to it.

// NoItem is the index that stands for a whole task.
const NoItem = -1

// place is a task, or an item of its loop, that a host did not finish.
type place struct {
	At   string `json:"at"`
	Play Digest `json:"play"`
	// Path has the includes that led to the task, and then the task.
	Path []waypoint `json:"path"`
}

// waypoint is a host's Nth visit to a task. N is 0 for a handler, which a resumed run visits less often.
type waypoint struct {
	Name       Digest   `json:"name"`
	N          int      `json:"n"`
	Item       int      `json:"item"`
	File       string   `json:"file"`
	Conditions []Digest `json:"conditions,omitempty"`
}

func (t *Trail) placeOf(task Task, item int) *place {
	p := &place{At: task.At.String(), Play: task.Play}
	for next := &task; next != nil; next = next.Include {
		w := waypoint{Name: next.Name, Item: item, File: next.At.File, Conditions: next.Conditions}
		if !next.Handler {
			w.N = t.seen[next.Name]
		}
		p.Path, item = append(p.Path, w), NoItem
	}
	slices.Reverse(p.Path)
	return p
}

// isAt reports whether the host's current visit to a task is w.
func (t *Trail) isAt(w waypoint, task Task) bool {
	return w.Name == task.Name && (w.N == 0 || w.N == t.seen[task.Name])
}

// Declare says that the playbook has a task, so that one which has been removed is not waited for.
func (j *Journal) Declare(name Digest, at value.Position) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.declared[at.File] == nil {
		j.declared[at.File] = map[Digest]bool{}
	}
	j.declared[at.File][name] = true
}

// isGone reports whether a task has been removed, renamed, or edited while it has no name.
func (j *Journal) isGone(w waypoint) bool {
	names, isRead := j.declared[w.File]
	return isRead && !names[w.Name]
}

// Unfinished says that the task, or some of its items, failed or got no answer.
func (v *Visit) Unfinished(items []int) {
	if v == nil || v.task.AfterFailure {
		return
	}
	v.journal.mu.Lock()
	defer v.journal.mu.Unlock()
	for _, t := range v.trails {
		// What counts is the failure that led to a rescue, since the rescue may not be needed next time.
		if v.halted || len(t.unfinished) > 0 && t.cleaningUp() {
			continue
		}
		t.unfinished = nil
		for _, item := range items {
			t.unfinished = append(t.unfinished, t.placeOf(v.task, item))
		}
	}
}

// recordPlaces writes where the host has stopped. A host that no run has changed is not half done.
func (t *Trail) recordPlaces() {
	var entries []*entry
	for _, p := range t.unfinished {
		last := p.Path[len(p.Path)-1]
		entries = append(entries, &entry{Host: t.host, key: key{Identify(string(last.Name), int64(last.Item)), last.N}, State: void, Place: p})
	}
	t.unfinished = nil
	if len(entries) > 0 && (t.changed || t.changedEarlier) {
		t.journal.write(record{Entries: entries})
	}
}

// forgetPlaces drops the places of earlier runs for which isDone is true.
func (t *Trail) forgetPlaces(isDone func(*place) bool) {
	var keys []key
	t.stops = slices.DeleteFunc(t.stops, func(e *entry) bool {
		done := isDone(e.Place)
		if done {
			keys = append(keys, e.key)
		}
		return done
	})
	t.mark(mark{Keys: keys, Reached: true})
}

// Admitted says that the conditions of the task, or of one of its items, hold.
func (v *Visit) Admitted() {
	if v != nil {
		v.admitted.Store(true)
	}
}

// Condition is one that is false.
type Condition struct {
	Text string
	// Values stands for the variables that it names. It is called only if that matters.
	Values func() Digest
}

// Excluded decides about a task or item whose condition is false. It returns whether the condition
// is to count as true after all, or else why the host is in doubt, if it is.
func (v *Visit) Excluded(c Condition, item int) (overruled bool, doubt string) {
	if v == nil || !v.journal.resumed {
		return false, ""
	}
	text := Identify(c.Text)
	at, wasOverruled := v.stopsUnder(text, item)
	switch {
	case at == "" && !wasOverruled:
		return false, ""
	case v.journal.options.InDoubt != Repeat:
		return false, fmt.Sprintf("the run being resumed did not finish the task at %s, and `%s` is now false, perhaps because of what that run did. "+
			"Look at the host, then resume with --in-doubt repeat to take the condition as true, or with --in-doubt skip to leave the task", at, c.Text)
	}
	// The tasks that follow under the same condition are part of the unfinished work, while its variables stay the same.
	values := c.Values()
	v.journal.mu.Lock()
	defer v.journal.mu.Unlock()
	for _, t := range v.trails {
		if at != "" {
			t.overruled[text] = values
		}
	}
	return v.trails[0].overruled[text] == values, ""
}

// stopsUnder returns the position of an unfinished task that a false condition keeps the host from, or "".
func (v *Visit) stopsUnder(condition Digest, item int) (at string, wasOverruled bool) {
	j := v.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, t := range v.trails {
		t.forgetPlaces(func(p *place) bool {
			for _, w := range p.Path {
				heldThen := slices.Contains(w.Conditions, condition)
				isHere := t.isAt(w, v.task) && w.Item == item || heldThen && w.File == v.task.At.File && j.isGone(w)
				if !isHere {
					continue
				}
				// A condition that the task did not have is the operator's way to leave it.
				if !heldThen || j.options.InDoubt == Skip {
					return true
				}
				at = p.At
			}
			return false
		})
	}
	v.halted = v.halted || at != "" && j.options.InDoubt != Repeat
	return at, v.trails[0].overruled[condition] != ""
}

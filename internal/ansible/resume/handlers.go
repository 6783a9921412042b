package resume

import (
	"cmp"
	"slices"
)

// An entry keeps the names that its call notified until their handlers have run.
// So a resumed run neither loses a restart nor repeats one.

// Flush is a point in a play at which handlers run.
type Flush struct {
	// Section counts pre_tasks, tasks and post_tasks from 0.
	Section int `json:"section"`
	// Count is the number of flush_handlers before it in the section.
	Count int `json:"count"`
}

// Owed returns what an earlier run notified in a play before a flush, by tasks that this
// run has not come to. Their changes were made, so the handlers are still due.
func (t *Trail) Owed(play Digest, flush Flush) (names []string) {
	t.locked(func() {
		names = t.takeOwed(func(e *entry) bool {
			return e.Play == play && cmp.Or(e.Flush.Section-flush.Section, e.Flush.Count-flush.Count) <= 0
		})
	})
	slices.Sort(names)
	return slices.Compact(names)
}

func (t *Trail) takeOwed(isDue func(*entry) bool) (names []string) {
	if len(t.owed) == 0 {
		return nil
	}
	for _, e := range t.pending {
		if !e.handedOver && isDue(e) {
			names = append(names, e.Notify...)
			t.awaitHandlers(e)
			e.handedOver = true
		}
	}
	return names
}

// Owes reports whether an earlier run notified a name, and its handlers have yet to run.
func (t *Trail) Owes(name string) (owes bool) {
	t.locked(func() { owes = t.owed[name] })
	return owes
}

// Handled says that all the handlers which answer to a name have run.
func (t *Trail) Handled(name string) {
	t.locked(func() {
		t.mark(mark{Keys: t.notifiers[name], Handled: name})
		delete(t.notifiers, name)
		if !t.awaitsNotifier(name) {
			delete(t.owed, name)
		}
		t.mark(mark{Keys: t.handlerCalls, Spent: true})
		t.handlerCalls = nil
	})
}

func (t *Trail) awaitHandlers(e *entry) {
	for _, name := range e.Notify {
		if t.notifiers == nil {
			t.notifiers = map[string][]key{}
		}
		t.notifiers[name] = append(t.notifiers[name], e.key)
	}
}

// awaitsNotifier reports whether the host has yet to come to a call that notified a name in an earlier run.
func (t *Trail) awaitsNotifier(name string) bool {
	for _, e := range t.pending {
		if !e.handedOver && slices.Contains(e.Notify, name) {
			return true
		}
	}
	return false
}

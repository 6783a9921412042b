package resume

import "slices"

// An entry keeps the names that its call notified until their handlers have run.
// So a resumed run neither loses a restart nor repeats one.

// Owed returns what an earlier run notified in a play, by tasks that this run has
// not come to. Their changes were made, so the handlers are still due.
func (t *Trail) Owed(play Digest) (names []string) {
	t.locked(func() {
		for _, e := range t.pending {
			if e.Play == play {
				names = append(names, e.Notify...)
				t.awaitHandlers(e)
				e.handedOver = true
			}
		}
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// Handled says that all the handlers which answer to a name have run.
func (t *Trail) Handled(name string) {
	t.locked(func() {
		t.mark(mark{Keys: t.notifiers[name], Handled: name})
		delete(t.notifiers, name)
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

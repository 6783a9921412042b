package play

import (
	"fmt"
	"slices"
	"sync"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// handlers are those of a batch, in the order they run. Included roles add to them.
type handlers struct {
	mu  sync.Mutex
	all []*playbook.Task
	// indexed counts those that the maps know. Names are evaluated only once one is needed.
	indexed   int
	named     map[string]*playbook.Task
	listeners map[string][]*playbook.Task
}

func (h *handlers) add(more []*playbook.Task) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.all = append(h.all, more...)
}

// at returns the handler in a position, or nil after the last.
func (h *handlers) at(i int) *playbook.Task {
	h.mu.Lock()
	defer h.mu.Unlock()
	if i >= len(h.all) {
		return nil
	}
	return h.all[i]
}

// find returns the handlers that answer to a name. Of several that are called
// alike, the first in the last file counts.
func (h *handlers) find(s *playScope, name string) []*playbook.Task {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.named == nil {
		h.named, h.listeners = map[string]*playbook.Task{}, map[string][]*playbook.Task{}
	}
	for ; h.indexed < len(h.all); h.indexed++ {
		h.index(s, h.all[h.indexed])
	}
	if handler := h.named[name]; handler != nil {
		return append(slices.Clip(h.listeners[name]), handler)
	}
	return h.listeners[name]
}

func (h *handlers) index(s *playScope, handler *playbook.Task) {
	hiddenBy := func(other *playbook.Task) bool {
		return other != nil && other.At.File == handler.At.File && other.At.Line < handler.At.Line && other.Role == handler.Role
	}
	if handler.Name != nil {
		settings := s.settings(&handler.Frame, nil)
		name := settings.Text(&playbook.Setting{Name: "name", Value: handler.Name}, value.Str(handler.Name))
		if settings.Err != nil && len(handler.Listen) == 0 {
			const format = "Handler '%s' is unusable: a handler's name cannot depend on the host, so give it a `listen`: %v"
			s.runner.Warn(fmt.Sprintf(format, name, settings.Err))
		}
		for _, spelling := range spellings(handler.Role, name) {
			if !hiddenBy(h.named[spelling]) {
				h.named[spelling] = handler
			}
		}
	}
	isTwin := func(other *playbook.Task) bool {
		return other.At == handler.At || handler.Name != nil && value.Str(other.Name) == value.Str(handler.Name)
	}
	for _, topic := range spellings(handler.Role, handler.Listen...) {
		listeners := h.listeners[topic]
		if i := slices.IndexFunc(listeners, isTwin); i < 0 || !hiddenBy(listeners[i]) {
			h.listeners[topic] = append(slices.DeleteFunc(slices.Clone(listeners), isTwin), handler)
		}
	}
}

// spellings returns the ways to notify names: as they are, and with their role in front.
func spellings(role *playbook.Role, names ...string) []string {
	all := slices.Clone(names)
	for _, name := range names {
		if role != nil {
			all = append(all, role.Name+" : "+name, role.FullName()+" : "+name)
		}
	}
	return slices.Compact(all)
}

// notify notes the handlers that a changed result asks for.
func (s *step) notify(m *member, result *event.Result) {
	changedNow := taskexec.Reported(result).Outcome == event.Changed
	for _, part := range result.Parts() {
		if !changedNow && part.Resumed == "" {
			continue
		}
		for _, name := range part.Notify {
			found := s.batch.handlers.find(s.batch.playScope, name)
			switch {
			case len(found) == 0:
				s.missHandler(name)
			case s.nesting.handler:
				m.await(name, found)
			default:
				m.notify(name)
			}
		}
	}
}

func (s *step) missHandler(name string) {
	err := s.task.At.Errorf("The requested handler '%s' was not found in either the main handlers list nor in the listening handlers list", name)
	if s.batch.runner.Config.ErrorOnMissingHandler {
		s.batch.abort(err)
	} else {
		s.batch.runner.Warn(err.Error())
	}
}

func (m *member) notify(name string) {
	if !slices.Contains(m.notified, name) {
		m.notified = append(m.notified, name)
	}
}

// await makes the handlers that answer to a name due.
func (m *member) await(name string, handlers []*playbook.Task) {
	m.handling = append(m.handling, name)
	for _, handler := range handlers {
		m.due[handler] = true
	}
}

// flush runs the handlers that are due. One that a later one notifies waits for the next flush.
func (b *batch) flush(group []*member, at nesting) {
	group = filter(group, func(m *member) bool { return m.runnable() && len(m.notified)+len(m.due) > 0 })
	if len(group) == 0 {
		return
	}
	for _, m := range group {
		for _, name := range m.notified {
			m.await(name, b.handlers.find(b.playScope, name))
		}
		m.notified = nil
	}
	at.handler, at.include = true, nil
	for i := 0; b.handlers.at(i) != nil; i++ {
		handler := b.handlers.at(i)
		work := func() {
			due := filter(group, func(m *member) bool { return m.due[handler] && m.runnable() })
			for _, m := range due {
				delete(m.due, handler)
			}
			b.tasks([]*playbook.Task{handler}, due, at)
			for _, m := range due {
				b.noteHandled(m)
			}
		}
		if b.forceHandlers {
			includingFailed(group, work)
		} else {
			work()
		}
	}
}

// noteHandled tells the journal of the names that have no handler left to run.
func (b *batch) noteHandled(m *member) {
	if !m.runnable() || m.failed || b.isOver() {
		return
	}
	var waiting []string
	for _, name := range m.handling {
		// A name that no handler answers to any more stays due.
		found := b.handlers.find(b.playScope, name)
		if len(found) == 0 || slices.ContainsFunc(found, func(handler *playbook.Task) bool { return m.due[handler] }) {
			waiting = append(waiting, name)
		} else {
			m.trail.Handled(name)
		}
	}
	m.handling = waiting
}

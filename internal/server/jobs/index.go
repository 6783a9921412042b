package jobs

import (
	"cmp"
	"slices"

	"example.com/drover/internal/protocol/job"
)

// indexed is what is kept in memory of every job. It is never changed, only replaced.
type indexed struct {
	job.Summary
	// Place is that of the job's first record, and Last that of the last one counted.
	Place uint64 `json:"place"`
	Last  uint64 `json:"last"`
	// Unconfirmed are the hosts, sorted, on which it may still run though it was killed.
	Unconfirmed []string `json:"unconfirmed,omitempty"`
}

// placed orders the jobs, so that a page of them costs the same however long the history is.
type placed struct {
	place uint64
	id    string
}

func (p placed) compare(place uint64) int { return cmp.Compare(p.place, place) }

// enter adds a job to the index, or replaces it. It needs m.mu.
func (m *Manager) enter(entry *indexed) {
	m.index[entry.ID] = entry
	m.noteUnconfirmed(entry)
	if at, has := slices.BinarySearchFunc(m.order, entry.Place, placed.compare); !has {
		m.order = slices.Insert(m.order, at, placed{entry.Place, entry.ID})
	}
}

// noteUnconfirmed needs m.mu.
func (m *Manager) noteUnconfirmed(entry *indexed) {
	delete(m.unconfirmed, entry.ID)
	if len(entry.Unconfirmed) > 0 {
		m.unconfirmed[entry.ID] = entry.Unconfirmed
	}
}

func (m *Manager) indexed(id string) *indexed {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.index[id]
}

// previous returns the newest job before a place, or nil.
func (m *Manager) previous(place uint64) *indexed {
	m.mu.Lock()
	defer m.mu.Unlock()
	at, _ := slices.BinarySearchFunc(m.order, place, placed.compare)
	for _, p := range slices.Backward(m.order[:at]) {
		if m.current(p) {
			return m.index[p.id]
		}
	}
	return nil
}

// current is false for a place that an id had before it was used again. It needs m.mu.
func (m *Manager) current(p placed) bool {
	entry := m.index[p.id]
	return entry != nil && entry.Place == p.place
}

// prune forgets the jobs whose first record has expired.
func (m *Manager) prune() {
	first, _, err := m.Store.Bounds(m.ctx)
	if err != nil {
		return // the next round catches up
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	expired, _ := slices.BinarySearchFunc(m.order, first, placed.compare)
	kept := expired
	for _, p := range slices.Backward(m.order[:expired]) {
		switch {
		case !m.current(p):
		case m.open[p.id] == nil:
			delete(m.index, p.id)
			delete(m.unconfirmed, p.id)
		default:
			kept--
			m.order[kept] = p
		}
	}
	m.order = m.order[kept:]
}

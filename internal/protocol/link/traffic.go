package link

import (
	"sync"
	"sync/atomic"

	"example.com/drover/internal/lang/value"
)

// Traffic adds up the sessions of a daemon. It is safe for concurrent use, and its zero value is ready.
type Traffic struct {
	sent, received   flow
	open, reconnects atomic.Int64
	welcomed         sync.Map
}

type flow struct{ messages, bytes atomic.Int64 }

func (f *flow) add(size int) {
	f.messages.Add(1)
	f.bytes.Add(int64(size))
}

// CountIn makes a session, which has not been used yet, a part of t.
func (s *Session) CountIn(t *Traffic) {
	s.traffic = t
	t.open.Add(1)
}

// Backlog is how many messages wait for the handler.
func (s *Session) Backlog() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.backlog)
}

// Welcomed notes that a daemon's session with a peer is accepted. Each after the first is a reconnect.
func (t *Traffic) Welcomed(peer string) {
	if _, again := t.welcomed.LoadOrStore(peer, true); again {
		t.reconnects.Add(1)
	}
}

// Describe returns the counts as transport.stats shows them.
func (t *Traffic) Describe() *value.Dict {
	return value.DictOf(
		"connections", t.open.Load(), "reconnects", t.reconnects.Load(),
		"messages_sent", t.sent.messages.Load(), "messages_received", t.received.messages.Load(),
		"bytes_sent", t.sent.bytes.Load(), "bytes_received", t.received.bytes.Load(),
	)
}

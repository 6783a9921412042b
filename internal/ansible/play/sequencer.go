package play

import (
	"sync"
	"time"

	"example.com/drover/internal/protocol/event"
)

// maxHold is how long a step's results wait for those of the hosts before them.
const maxHold = 250 * time.Millisecond

// sequencer passes on the events of a step in the order of its hosts, so that
// two runs read alike. If the step is slow, it passes them on as they come.
type sequencer struct {
	emit  event.Sink
	timer *time.Timer

	mu       sync.Mutex
	held     [][]event.Event
	finished []bool
	// current is the last host whose events need not wait.
	current int
}

func newSequencer(emit event.Sink, hosts int) *sequencer {
	q := &sequencer{emit: emit, held: make([][]event.Event, hosts), finished: make([]bool, hosts)}
	q.timer = time.AfterFunc(maxHold, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.advance(func() bool { return true })
	})
	return q
}

func (q *sequencer) sink(host int) event.Sink {
	return func(e event.Event) {
		q.mu.Lock()
		defer q.mu.Unlock()
		if host <= q.current {
			q.emit(e)
		} else {
			q.held[host] = append(q.held[host], e)
		}
	}
}

func (q *sequencer) finish(host int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.finished[host] = true
	q.advance(func() bool { return q.finished[q.current] })
}

func (q *sequencer) advance(may func() bool) {
	for q.current < len(q.held)-1 && may() {
		q.current++
		for _, e := range q.held[q.current] {
			q.emit(e)
		}
		q.held[q.current] = nil
	}
	if q.current == len(q.held)-1 && q.finished[q.current] {
		q.timer.Stop()
	}
}

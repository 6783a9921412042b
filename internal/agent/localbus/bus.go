// Package localbus carries an agent's events among the parts of the daemon and
// the programs on its host, whether or not the server is there.
package localbus

import (
	"context"
	"sync"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/link"
)

const (
	// A follower may be this far behind, in events and in bytes of JSON.
	maxBehind      = 1024
	maxBytesBehind = 4 << 20

	// LostTag is the event that a follower gets in place of those it was too slow for. Its data has their count.
	LostTag = "drover/bus/lost"
)

// Bus is safe for concurrent use, and its zero value is ready.
type Bus struct {
	mu        sync.Mutex
	followers map[*follower]bool
}

type follower struct {
	wake chan struct{}
	// The rest needs Bus.mu.
	queue       []sized
	bytes, lost int
}

type sized struct {
	link.Event
	size int
}

// Fire gives every follower a copy of data with a _stamp, and never waits.
func (b *Bus) Fire(tag string, data *value.Dict) {
	data = data.Clone()
	data.Set("_stamp", time.Now().UTC().Format(link.StampLayout))
	content, _ := data.MarshalJSON() // only its size counts
	event := sized{link.Event{Tag: tag, Data: data}, len(tag) + len(content)}
	b.mu.Lock()
	defer b.mu.Unlock()
	for f := range b.followers {
		f.queue = append(f.queue, event)
		f.bytes += event.size
		for len(f.queue) > maxBehind || f.bytes > maxBytesBehind {
			f.pop()
			f.lost++
		}
		select {
		case f.wake <- struct{}{}:
		default:
		}
	}
}

func (f *follower) pop() link.Event {
	first := f.queue[0]
	f.queue[0] = sized{}
	f.queue, f.bytes = f.queue[1:], f.bytes-first.size
	return first.Event
}

// Follow returns the events from now on, and closes the channel when ctx ends.
// Their data is shared: do not change it. A slow reader loses the oldest, and gets LostTag.
func (b *Bus) Follow(ctx context.Context) <-chan link.Event {
	f, events := &follower{wake: make(chan struct{}, 1)}, make(chan link.Event)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.followers == nil {
		b.followers = map[*follower]bool{}
	}
	b.followers[f] = true
	go func() {
		defer close(events)
		for ctx.Err() == nil {
			out, wake := events, f.wake
			event, found := b.next(f)
			if found {
				wake = nil
			} else {
				out = nil
			}
			select {
			case out <- event:
			case <-wake:
			case <-ctx.Done():
			}
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.followers, f)
	}()
	return events
}

func (b *Bus) next(f *follower) (event link.Event, found bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case f.lost > 0:
		event = link.Event{Tag: LostTag, Data: value.DictOf("count", f.lost)}
		f.lost = 0
		return event, true
	case len(f.queue) > 0:
		return f.pop(), true
	}
	return event, false
}

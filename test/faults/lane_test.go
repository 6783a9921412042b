//go:build lab

package faults

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/server/servertest"
)

// waitLimit is past the minute for which a restarted server waits for an agent.
const waitLimit = 2 * servertest.Timeout

// fault strikes, and returns what heals it.
type fault func(h *host) (heal func())

// lane is one way of reaching hosts, with its work and its faults.
type lane struct {
	*testing.T
	home   string
	hosts  map[string]*host
	faults map[kind]fault
	// heldWork is the kind of call that each fault finds under way.
	heldWork string
	// settle returns once what the faults have broken is back.
	settle func()

	working sync.WaitGroup
	// episodes and plays count those that have begun.
	episodes, plays atomic.Int64
	struck          map[kind]int

	mu    sync.Mutex
	calls []*call
}

func newLane(t *testing.T, heldWork string) *lane {
	l := &lane{T: t, home: t.TempDir(), hosts: map[string]*host{}, heldWork: heldWork, settle: func() {}, struck: map[kind]int{}}
	l.faults = map[kind]fault{
		cutLink:  func(h *host) func() { h.link.Cut(); return h.link.Mend },
		holdLink: func(h *host) func() { h.link.Hold(); return h.link.Mend },
		fillDestination: func(h *host) func() {
			before := h.refusedWrites.Load()
			h.open(t)
			l.await("a write fails for lack of space", func() bool {
				h.destination.fill(t, int64(len(filler))*fileLines/2) // so that it fails halfway
				return h.refusedWrites.Load() > before
			})
			return func() { h.destination.free(t) }
		},
	}
	return l
}

func (l *lane) await(what string, holds func() bool) {
	l.Helper()
	for deadline := time.Now().Add(waitLimit); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatalf("gave up waiting: %s", what)
		}
	}
}

func (l *lane) record(c *call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calls = append(l.calls, c)
}

// suffer keeps each of streams at work through a deck of faults, and through more while there is time.
func (l *lane) suffer(s *schedule, duration time.Duration, streams ...func(stopping context.Context)) {
	stopping, stop := context.WithCancel(l.Context())
	defer stop()
	l.Cleanup(l.working.Wait)
	for _, stream := range streams {
		l.working.Go(func() { stream(stopping) })
	}
	began := time.Now()
	l.recover()
	for s.decks == 0 || time.Since(began) < duration {
		for _, e := range s.deck() {
			if s.decks == 1 || time.Since(began) < duration {
				l.Logf("%5.1f s: %v", time.Since(began).Seconds(), e)
				l.endure(e)
			}
		}
	}
	stop()
	l.working.Wait()
	for _, k := range s.kinds {
		if l.struck[k] == 0 {
			l.Errorf("the run did not %s", k)
		}
	}
}

func (l *lane) endure(e episode) {
	l.episodes.Add(1)
	h := l.hosts[e.host]
	// A job is held during a write too, but a play that is held writes nothing.
	if !e.inWrite || l.heldWork == byJob {
		l.hold(h, l.heldWork)
	}
	if e.inWrite {
		select {
		case <-h.reader.drafts:
		case <-time.After(waitLimit):
			l.Fatalf("gave up waiting: a file is written on %s", h.name)
		}
	} else if l.heldWork != byPlay {
		l.hold(h, byPlay)
	}
	var healers []func()
	for _, k := range []kind{e.fault, e.besides} {
		if k != "" {
			healers = append(healers, l.faults[k](h))
			l.struck[k]++
		}
	}
	if !e.outlasted {
		h.open(l.T)
	}
	time.Sleep(e.lasts)
	for _, heal := range slices.Backward(healers) {
		heal()
	}
	l.settle()
	h.open(l.T)
	l.recover()
}

// hold returns once a call has run on a host, and cannot end.
func (l *lane) hold(h *host, work string) {
	h.shut(l.T, work)
	l.await(fmt.Sprintf("a %s runs on %s", work, h.name), func() bool { return h.isHolding(work) })
}

// recover returns once a play that began after the faults has succeeded everywhere.
func (l *lane) recover() {
	last := l.plays.Load()
	for _, h := range l.hosts {
		l.await("a play succeeds on "+h.name, func() bool { return h.played.Load() > last })
		h.sweep(l.T)
	}
}

// check returns the promises that are broken. Nothing may be at work.
func (l *lane) check() (found []violation) {
	for _, h := range l.hosts {
		runs := h.runs(l.T)
		for _, c := range l.calls {
			c.runs[h.name] = runs[c.id]
		}
		for _, name := range managedFiles {
			h.reader.read(name)
		}
		_, torn := h.reader.findings()
		found = append(found, torn...)
	}
	for _, c := range l.calls {
		found = append(found, c.check()...)
	}
	return found
}

// report fails the test for each violation, and logs what was done.
func (l *lane) report(found []violation) {
	for _, v := range found {
		l.Error(v)
	}
	outcomes, late, faults, reads, leftovers := map[event.Outcome]int{}, 0, 0, 0, 0
	for _, c := range l.calls {
		for _, name := range c.hosts {
			if kept := on(name, c.kept); len(kept) > 0 {
				outcomes[kept[len(kept)-1].outcome]++
				late += len(kept) - 1
			}
		}
	}
	for _, count := range l.struck {
		faults += count
	}
	for _, h := range l.hosts {
		count, _ := h.reader.findings()
		reads, leftovers = reads+count, leftovers+h.leftovers
	}
	l.Logf("%d faults, %d calls, outcomes %v of which %d late, %d files read, %d drafts swept, %d violations",
		faults, len(l.calls), outcomes, late, reads, leftovers, len(found))
}

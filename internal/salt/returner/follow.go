package returner

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/sys/delay"
)

const (
	firstPause = 250 * time.Millisecond
	maxPause   = 30 * time.Second
	// maxUnsaved is how many entries a returner may skip before it saves its position. After a crash
	// it reads those again.
	maxUnsaved = 1000
)

// Group is the returners of one daemon.
type Group struct {
	feed Feed
	log  *slog.Logger

	mu        sync.Mutex
	followers map[string]*follower
	moved     chan struct{} // closed when a follower's place or state changes
}

type follower struct {
	*Group
	name string
	sink Sink
	outage
	// These are written under mu. behind lasts from a failure until it has caught up.
	place  uint64
	behind bool
}

// Open finds where each returner had got to.
func Open(ctx context.Context, sinks map[string]Sink, feed Feed, log *slog.Logger) (*Group, error) {
	g := &Group{feed: feed, log: log, followers: map[string]*follower{}, moved: make(chan struct{})}
	for name, sink := range sinks {
		place, err := feed.Cursor(ctx, name)
		if err != nil {
			return nil, err
		}
		f := &follower{Group: g, name: name, sink: sink, place: place}
		if expiring, expires := feed.(Expiring); expires {
			f.owed, err = expiring.Owed(ctx, name)
			if err != nil {
				return nil, err
			}
		}
		g.followers[name] = f
	}
	return g, nil
}

// Run delivers until ctx ends.
func (g *Group) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, f := range g.followers {
		running.Go(func() { f.follow(ctx) })
	}
	running.Wait()
}

func (f *follower) follow(ctx context.Context) {
	defer f.sink.Close()
	saved := f.place
	for ctx.Err() == nil {
		changed := f.feed.Changed()
		var entry *Entry
		if !f.persist(ctx, func() (err error) {
			if entry, err = f.feed.Next(ctx, f.place); err != nil {
				return err
			}
			return f.reportLoss(ctx)
		}) {
			return
		}
		if entry == nil {
			f.noteOutage(ctx, 0)
			if f.behind {
				f.log.Info("a returner has caught up", "returner", f.name)
				f.set(f.place, false)
			}
			select {
			case <-changed:
			case <-ctx.Done():
			}
			continue
		}
		turn := slices.Index(entry.Returners, f.name)
		if turn >= 0 && (!f.awaitTurn(ctx, entry.Place, entry.Returners[:turn]) || !f.deliver(ctx, entry)) {
			return
		}
		f.set(entry.Place, f.behind)
		if turn >= 0 || f.place-saved >= maxUnsaved {
			// Even while stopping, or the entry would be delivered twice.
			f.persist(ctx, func() error { return f.advance(ctx) })
			saved = f.place
		}
	}
}

func (f *follower) advance(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), Timeout)
	defer cancel()
	return f.feed.Advance(ctx, f.name, f.place)
}

func (f *follower) set(place uint64, behind bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.place, f.behind = place, behind
	close(f.moved)
	f.moved = make(chan struct{})
}

// awaitTurn keeps a job's returners in the order that it names them. It waits until each earlier one
// has handled the entry at place, or has fallen behind.
func (g *Group) awaitTurn(ctx context.Context, place uint64, earlier []string) bool {
	for {
		g.mu.Lock()
		moved, waiting := g.moved, slices.ContainsFunc(earlier, func(name string) bool {
			other := g.followers[name]
			return other != nil && !other.behind && other.place < place
		})
		g.mu.Unlock()
		if !waiting {
			return true
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return false
		}
	}
}

func (f *follower) deliver(ctx context.Context, entry *Entry) bool {
	left := entry.Records
	return f.persist(ctx, func() error {
		for len(left) > 0 {
			sent, err := f.sink.Send(ctx, entry.Load, left)
			left = left[sent:]
			if !errors.Is(err, ErrRejected) {
				if err != nil && ctx.Err() == nil {
					f.noteOutage(ctx, entry.Place)
				}
				return err
			}
			f.log.Error("a returner skips a result", "returner", f.name, "job", left[0].Text("jid"), "host", left[0].Text("id"), "reason", err)
			left = left[1:]
		}
		return nil
	})
}

// persist tries until it works, and reports false if ctx ended first.
func (f *follower) persist(ctx context.Context, try func() error) bool {
	for attempt := range delay.Retry(ctx, firstPause, maxPause) {
		err := try()
		if err == nil || ctx.Err() != nil {
			return err == nil
		}
		if attempt == 0 {
			f.log.Warn("a returner is down; its results are kept until it is back", "returner", f.name, "reason", err)
			f.set(f.place, true)
		}
	}
	return false
}

// Behind names the returners that have failed, and not yet caught up.
func (g *Group) Behind() (names []string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for name, f := range g.followers {
		if f.behind {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

package state

import (
	"context"
	"fmt"
	"sync"

	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/event"
)

type observerKey struct{}

// WithObserver returns a context under which a run tells observe of each state as it ends, one at a time.
func WithObserver(ctx context.Context, observe func(event.State)) context.Context {
	return context.WithValue(ctx, observerKey{}, observe)
}

// announcer tells whoever is watching a run of each state that ends.
type announcer struct {
	mu      sync.Mutex
	observe func(event.State)
}

// newAnnouncer falls back on a line in the call's live output. A run that another has started is not announced.
func newAnnouncer(ctx context.Context, call *module.Call) *announcer {
	a := new(announcer)
	if call.Invoked {
		return a
	}
	a.observe, _ = ctx.Value(observerKey{}).(func(event.State))
	if lines := call.Streams.Stdout; a.observe == nil && lines != nil {
		a.observe = func(s event.State) { fmt.Fprintf(lines, "%-7s  %s  %s\n", s.Outcome, s.Function, s.ID) }
	}
	return a
}

func (a *announcer) announce(o *outcome) {
	if a.observe == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	s, _ := event.ReadState(o.key(), o.describe()) // our own is well formed
	a.observe(s)
}

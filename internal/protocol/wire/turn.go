package wire

import "context"

// Turn lets a call be sent before the one ahead of it is answered. The peer
// still runs them one after the other, so a series costs one round trip.
type Turn struct {
	// ahead is nil for the first, and once the call is sent.
	ahead      *Turn
	sent, over chan struct{}
	// aheadOver is ahead's over, which outlasts ahead.
	aheadOver chan struct{}
	// These are set before sent is closed.
	client *Client
	id     uint32
}

// NewTurn returns the turn that follows ahead, which may be nil. That must have been sent, or be over.
func NewTurn(ahead *Turn) *Turn {
	t := &Turn{ahead: ahead, sent: make(chan struct{}), over: make(chan struct{})}
	if ahead != nil {
		t.aheadOver = ahead.over
	}
	return t
}

// Sent is closed once the call has its place. A Handler that keeps no order never closes it.
func (t *Turn) Sent() <-chan struct{} { return t.sent }

// WasSent is false for a nil turn.
func (t *Turn) WasSent() bool {
	if t == nil {
		return false
	}
	select {
	case <-t.sent:
		return true
	default:
		return false
	}
}

// End must be called once Handler.Call has returned.
func (t *Turn) End() { close(t.over) }

// Over is closed by End.
func (t *Turn) Over() <-chan struct{} { return t.over }

// follows returns the call on c that the peer is to wait for, if any. One that went another way is waited for here.
func (t *Turn) follows(ctx context.Context, c *Client) (id uint32) {
	if t == nil || t.ahead == nil {
		return 0
	} else if t.ahead.client == c {
		return t.ahead.id
	}
	t.AwaitAhead(ctx)
	return 0
}

// AwaitAhead returns once the turn before this one is over, or ctx has ended. t may be nil.
func (t *Turn) AwaitAhead(ctx context.Context) {
	if t == nil || t.aheadOver == nil {
		return
	}
	select {
	case <-t.aheadOver:
	case <-ctx.Done():
	}
}

func (t *Turn) markSent(c *Client, id uint32) {
	if t != nil {
		t.client, t.id, t.ahead = c, id, nil
		close(t.sent)
	}
}

// awaitTurn returns once the call ahead is answered. If that was cancelled, so is this one: its own frame is on the way.
func (x *exchange) awaitTurn(ctx context.Context, aheadID uint32) error {
	x.link.mu.Lock()
	ahead := x.link.exchanges[aheadID]
	x.link.mu.Unlock()
	if ahead != nil && aheadID < x.id {
		<-ahead.closed // even if this one is cancelled, since the next waits only for this one
		if ahead.cancelled.Load() {
			x.cancel()
		}
	}
	if ctx.Err() != nil {
		return NotStarted(ctx)
	}
	return nil
}

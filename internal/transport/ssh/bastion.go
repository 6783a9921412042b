package ssh

import (
	"context"
	"time"

	"example.com/drover/internal/protocol/wire"
)

// failureMemory is how long hosts share a bastion's failure instead of each
// waiting out a time-out of its own.
const failureMemory = 2 * time.Second

// bastion is the one connection through which all hosts behind it are reached.
type bastion struct {
	turn      chan struct{} // a lock on the rest
	connected *builtinClient
	err       error
	failedAt  time.Time
}

func newBastion() *bastion { return &bastion{turn: make(chan struct{}, 1)} }

func (b *bastion) client(ctx context.Context, d *Dialer, h *hop) (*builtinClient, error) {
	leave, err := wire.Enter(ctx, b.turn)
	if err != nil {
		return nil, err
	}
	defer leave()
	if b.connected != nil && b.connected.alive() || b.err != nil && time.Since(b.failedAt) < failureMemory {
		return b.connected, b.err
	}
	client, err := d.connect(ctx, h)
	if err == nil || ctx.Err() == nil { // a cancelled caller does not mean that the bastion is down
		b.connected, b.err, b.failedAt = client, err, time.Now()
	}
	return client, err
}

func (b *bastion) close() {
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	if b.connected != nil {
		b.connected.close()
	}
}

package broker

import (
	"context"
	"crypto/tls"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"example.com/drover/internal/protocol/link"
)

// longestTurn keeps slow peers from holding the gate shut.
const longestTurn = time.Second

// gate lets only a few handshakes compute at once. Otherwise, when a large
// fleet comes back together, they share the processors until all time out.
type gate struct {
	slots chan struct{}
	// released is closed unless the gate is held.
	released atomic.Pointer[chan struct{}]
}

func newGate() *gate {
	g := &gate{slots: make(chan struct{}, 32*runtime.GOMAXPROCS(0))}
	g.hold()()
	return g
}

// Hold lets no handshake begin until release is called, so that a fleet that is
// coming back leaves the processors to a server that cannot admit it yet.
func (b *Broker) Hold() (release func()) { return b.gate.hold() }

func (g *gate) hold() (release func()) {
	released := make(chan struct{})
	g.released.Store(&released)
	return func() { close(released) }
}

// enter returns once it is a handshake's turn, which ends with ctx.
func (g *gate) enter(ctx context.Context, within time.Duration) error {
	timeout := time.After(within)
	select {
	case <-*g.released.Load():
	case <-timeout:
		return errors.New("the server is still reading its store")
	}
	select {
	case g.slots <- struct{}{}:
	case <-timeout:
		return errors.New("too many handshakes at once")
	}
	turn, end := context.WithTimeout(ctx, longestTurn)
	context.AfterFunc(turn, func() { end(); <-g.slots })
	return nil
}

func (g *gate) guard(config *tls.Config) *tls.Config {
	config = config.Clone()
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		return nil, g.enter(hello.Context(), link.OfferedTimeout(hello.SupportedProtos)/2)
	}
	return config
}

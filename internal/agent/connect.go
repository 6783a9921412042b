package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/link/dial"
	"example.com/drover/internal/protocol/wire"
)

// connection is a session with a server.
type connection struct {
	*link.Session
	address string
	ping    time.Duration
	// turns bounds the streams that are open.
	turns chan struct{}
}

// connect tries each address once. handlerFor may keep the connection, but not use it yet.
func (m *membership) connect(ctx context.Context, handlerFor func(*connection) link.Handler) (*connection, error) {
	var failures []error
	for _, address := range m.addresses() {
		began := time.Now()
		c, err := m.connectTo(ctx, address, handlerFor)
		if err == nil {
			m.lastGood = address
			if m.stalled == address {
				m.stalled = ""
			}
			return c, nil
		}
		if time.Since(began) > time.Second {
			m.stalled = address
		}
		failures = append(failures, fmt.Errorf("%s: %w", address, err))
	}
	return nil, errors.Join(failures...)
}

func (m *membership) connectTo(ctx context.Context, address string, handlerFor func(*connection) link.Handler) (*connection, error) {
	c, pin := &connection{address: address, turns: make(chan struct{}, link.MaxAgentStreams)}, m.Pin
	var timeout time.Duration
	c.ping, timeout = m.timeouts()
	var err error
	c.Session, err = dial.Connect(ctx, dial.Options{
		Address: address, ID: m.ID, Key: m.key, Pin: &pin, TrustFirst: m.config.TrustFirst,
		Ping: c.ping, Timeout: timeout, Handler: handlerFor(c), Traffic: m.config.traffic,
	})
	if err != nil {
		return nil, err
	}
	if !m.config.family.claim(m, pin) {
		c.End(errSameServer)
		m.Redundant = true
		return nil, errors.Join(errSameServer, m.save())
	}
	if pin != m.Pin {
		m.Pin = pin
		m.config.Log.Warn("pinned the first server that answered: compare with `drover keys pin`", "address", address, "pin", pin)
		if err := m.save(); err != nil {
			c.End(err)
			return nil, err
		}
	}
	return c, nil
}

// Ask implements Source.
func (c *connection) Ask(ctx context.Context, ask *link.Ask) (io.ReadCloser, error) {
	leave, err := wire.Enter(ctx, c.turns)
	if err != nil {
		return nil, err
	}
	stream, err := c.Open(ask)
	if err != nil {
		leave()
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { stream.Close() })
	context.AfterFunc(stream.Context(), func() { stop(); leave() })
	return stream, nil
}

package server

import (
	"errors"
	"sync"

	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/server/broker"
)

// carrier has the sessions that a syndic carries. Each is a peer like any other.
type carrier struct {
	mu    sync.Mutex
	hosts map[string]carried // the last of each, which may have ended
	over  bool
}

type carried struct {
	*broker.Peer
	number uint64
}

func (c *conversation) carry(payload []byte) error {
	message, err := link.DecodeCarried(payload)
	if err != nil {
		return err
	}
	c.carrier.mu.Lock()
	defer c.carrier.mu.Unlock()
	last := c.carrier.hosts[message.Host]
	if c.carrier.over || message.Number < last.number || message.Number == 0 {
		return nil
	}
	if last.Peer != nil && (message.Number > last.number || len(message.Frame) == 0) {
		last.End(errors.New("its syndic has lost it"))
	}
	if message.Number > last.number {
		if c.carrier.hosts == nil {
			c.carrier.hosts = map[string]carried{}
		}
		last = carried{c.open(message.Host, message.Number), message.Number}
		c.carrier.hosts[message.Host] = last
	}
	last.Receive(message.Frame)
	return nil
}

func (c *conversation) open(host string, number uint64) *broker.Peer {
	peer := c.peer.Carried(host)
	handler := c.greet(peer)
	send := func(frame []byte) error { return c.peer.Carry(link.Carried{Host: host, Number: number, Frame: frame}) }
	peer.Session = link.NewSession(link.ServerSide, host, send, handler, func(reason error) {
		go func() {
			handler.Ended(reason)
			_ = send(nil) // a syndic that is gone needs no telling
		}()
	})
	return peer
}

func (c *carrier) endAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.over = true
	for _, host := range c.hosts {
		host.End(errors.New("its syndic is gone"))
	}
}

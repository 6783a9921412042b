package server

import (
	"errors"
	"sync"

	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/server/broker"
)

// tunnels holds the sessions of the agents behind a syndic, which are tunnelled through its connection.
type tunnels struct {
	mu    sync.Mutex
	hosts map[string]tunnel // the last of each, which may have ended
	over  bool
}

type tunnel struct {
	*broker.Peer
	number uint64
}

func (c *conversation) carry(payload []byte) error {
	message, err := link.DecodeCarried(payload)
	if err != nil {
		return err
	}
	c.tunnels.mu.Lock()
	defer c.tunnels.mu.Unlock()
	last := c.tunnels.hosts[message.Host]
	if c.tunnels.over || message.Number < last.number || message.Number == 0 {
		return nil
	}
	if last.Peer != nil && (message.Number > last.number || len(message.Frame) == 0) {
		last.End(errors.New("its syndic has lost it"))
	}
	if message.Number > last.number {
		if c.tunnels.hosts == nil {
			c.tunnels.hosts = map[string]tunnel{}
		}
		last = tunnel{c.open(message.Host, message.Number), message.Number}
		c.tunnels.hosts[message.Host] = last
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

func (c *tunnels) endAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.over = true
	for _, host := range c.hosts {
		host.End(errors.New("its syndic is gone"))
	}
}

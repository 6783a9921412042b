package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/process"
)

// conversation is the link.Handler of one connection.
type conversation struct {
	*Agent
	*connection
	ctx context.Context

	turn        sync.Mutex
	state       link.KeyState
	helloSentAt time.Time // zero unless a hello awaits its answer
}

func (c *conversation) keyState() link.KeyState {
	c.turn.Lock()
	defer c.turn.Unlock()
	return c.state
}

func (c *conversation) sendHello() {
	c.turn.Lock()
	defer c.turn.Unlock()
	c.helloSentAt = time.Now()
	_ = c.Send(link.KindHello, link.Hello{Protocol: link.Protocol, JoinSecret: c.member.joinSecret, PID: os.Getpid()}) // a failure ends the session
}

// Message implements link.Handler.
func (c *conversation) Message(kind link.Kind, payload []byte) error {
	switch kind {
	case link.KindStatus:
		return link.Decode(payload, c.status)
	case link.KindWelcome:
		return link.Decode(payload, c.welcome)
	case link.KindOrder:
		return link.Decode(payload, func(order *link.Order) error { return c.jobs.take(c.connection, order) })
	case link.KindProbe:
		return link.Decode(payload, func(ref *link.Ref) error { return c.jobs.probe(c.connection, ref.ID) })
	case link.KindStored:
		return link.Decode(payload, func(ref *link.Ref) error { c.jobs.delivered(ref.ID); return nil })
	case link.KindStop:
		return link.Decode(payload, func(ref *link.Ref) error { c.jobs.stop(ref.ID, errKilled); return nil })
	}
	return nil
}

func (c *conversation) status(status *link.Status) error {
	c.turn.Lock()
	defer c.turn.Unlock()
	if !c.helloSentAt.IsZero() {
		c.clock.set(status.Time, c.helloSentAt)
		c.helloSentAt = time.Time{}
	}
	if status.State == link.Accepted {
		c.try("keep the addresses of the cluster", func() error { return c.member.learn(status.Cluster) })
		c.try("record that the token is spent", c.member.spendToken)
		if ping, _ := c.member.timeouts(); ping < c.ping {
			return errors.New("the server is one of a cluster, so the agent chooses among them")
		}
	}
	if c.state == status.State {
		return nil
	}
	c.state = status.State
	switch c.state {
	case link.Accepted:
		if err := c.Send(link.KindProfile, c.host.profile()); err != nil {
			return fmt.Errorf("cannot send the grains: %w", err)
		}
		return nil
	case link.Pending:
		c.log.Info("pending: on the server, run `drover keys accept "+c.member.ID+"`", "server", c.address, "reason", status.Reason)
		return nil
	}
	c.log.Error(string(c.state)+" by the server", "server", c.address, "reason", status.Reason)
	return errors.New(status.Reason)
}

func (c *conversation) welcome(welcome *link.Welcome) error {
	c.host.config.traffic.Welcomed(c.member.Pin)
	c.log.Info("connected", "server", c.address)
	c.fleet.Store(int64(welcome.Fleet))
	c.setCurrent(c.connection)
	c.host.forgetPillar()
	c.host.automation.connected(welcome)
	go func() {
		c.try("send the grains", func() error { return c.host.announceIfStale(c.ctx) })
		if welcome.Pillar {
			c.try("get the pillar", func() error { _, err := c.host.Pillar(c.ctx); return err })
		}
		if welcome.Modules {
			c.try("sync the modules", func() error { _, err := c.host.SyncModules(c.ctx, ""); return err })
		}
		c.host.automation.applyStartupStates()
		releaseStartupMemory()
	}()
	return nil
}

// releaseStartupMemory returns to the system the memory that was needed only for starting.
var releaseStartupMemory = sync.OnceFunc(releaseMemory)

func releaseMemory() {
	runtime.GC() // a pool's content outlasts one collection
	debug.FreeOSMemory()
	process.ReleasePages()
}

// settleDelay is long enough for a run's return to have been sent.
const settleDelay = 2 * time.Second

// settling is the process's, as its memory is.
var settling = sync.OnceValue(func() *time.Timer { return time.AfterFunc(settleDelay, releaseMemory) })

// settleSoon gives back the memory that a run of states took, unless another follows.
func (h *Host) settleSoon() {
	if h.jobs != nil {
		settling().Reset(settleDelay)
	}
}

// Serve implements link.Handler.
func (c *conversation) Serve(ask *link.Ask, stream *link.Stream) error {
	switch {
	case ask.Return != nil:
		return c.jobs.outbox.write(ask.Return.ID, stream)
	case ask.Relay != nil:
		return c.jobs.relay(ask.Relay.ID, func(ctx context.Context, handler wire.Handler) error {
			return wire.Serve(ctx, stream, stream, handler)
		})
	}
	return errors.New("this agent is of an earlier release, and does not know the request: upgrade it")
}

package server

import (
	"encoding/json"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/supply"
	"example.com/drover/internal/server/broker"
)

// refusalGrace is how long a refused peer has to read the reason before it is disconnected.
const refusalGrace = 2 * time.Second

var errNotAccepted = errors.New("its key is not accepted")

// conversation is the broker.Handler of one connection.
type conversation struct {
	*term
	peer *broker.Peer
	// saidHello and caller are set by the first hello.
	saidHello, caller, syndic atomic.Bool
	tunnels                   tunnels
}

// greet starts the time within which a connection must say who it is for.
func (s *term) greet(peer *broker.Peer) broker.Handler {
	c := &conversation{term: s, peer: peer}
	time.AfterFunc(time.Minute, func() {
		if !c.saidHello.Load() {
			peer.End(errors.New("it said nothing"))
		}
	})
	return c
}

func (s *term) status(state link.KeyState, reason string) *link.Status {
	status := &link.Status{State: state, Reason: reason, Time: time.Now()}
	if state == link.Accepted {
		status.Cluster = *s.addresses.Load()
	}
	return status
}

// noteCluster must follow each change of members. Every agent is told their addresses as it connects.
func (s *term) noteCluster() {
	var addresses []string
	if len(s.node.Members()) > 0 || s.node.WasCluster() {
		addresses = s.node.AgentAddresses()
	}
	s.addresses.Store(&addresses)
}

// announce tells every agent of a change in the servers' addresses.
func (s *term) announce() {
	if !slices.Equal(*s.addresses.Load(), s.node.AgentAddresses()) {
		s.noteCluster()
		s.api.Fleet.TellAll(s.status(link.Accepted, ""))
	}
}

func (s *term) tell(peer *broker.Peer, state link.KeyState, reason string) {
	_ = peer.Send(link.KindStatus, s.status(state, reason)) // a failure ends the session
}

// Message implements link.Handler. All but one hello need an accepted key.
func (c *conversation) Message(kind link.Kind, payload []byte) error {
	if kind == link.KindHello && !c.saidHello.Load() {
		return link.Decode(payload, c.hello)
	}
	if !c.api.Fleet.Trusts(c.peer) {
		return errNotAccepted
	}
	switch {
	case kind == link.KindHello:
		c.tell(c.peer, link.Accepted, "")
	case kind == link.KindCarry && c.syndic.Load():
		return c.carry(payload)
	case c.caller.Load():
		return errors.New("a caller has sent what only a daemon may")
	case kind == link.KindProfile:
		return link.Decode(payload, c.welcome)
	case kind == link.KindRunning:
		return link.Decode(payload, func(ref *link.Ref) error { c.api.Jobs.Running(c.peer, ref.ID); return nil })
	case kind == link.KindReturn:
		return link.Decode(payload, func(r *link.Return) error { return c.api.Jobs.Returned(c.peer, r, len(payload)) })
	}
	return nil
}

func (c *conversation) hello(hello *link.Hello) (err error) {
	c.peer.PID = hello.PID
	c.caller.Store(hello.Caller || hello.Syndic)
	c.syndic.Store(hello.Syndic)
	c.saidHello.Store(true)
	state := link.Denied
	var reason string
	if hello.Syndic && (c.peer.Via != "" || !slices.Contains(c.config.Syndics, c.peer.ID)) {
		reason = "the server does not list " + c.peer.ID + " under `syndics`"
	} else if mismatch := link.CheckProtocol(hello.Protocol); mismatch != nil {
		reason = mismatch.Error()
	} else {
		if state, reason, err = c.api.Fleet.Admit(c.ctx, c.peer, hello.JoinSecret); err != nil {
			return err
		}
	}
	c.tell(c.peer, state, reason)
	if state == link.Pending && c.api.Fleet.Trusts(c.peer) { // it was accepted meanwhile, and may have been told so before the status above
		c.tell(c.peer, link.Accepted, "")
	} else if state == link.Rejected || state == link.Denied {
		time.AfterFunc(refusalGrace, func() { c.peer.End(errNotAccepted) })
	}
	return nil
}

func (c *conversation) welcome(profile *link.Profile) error {
	if err := c.api.Fleet.SetProfile(c.ctx, c.peer, profile); err != nil {
		c.config.Log.Warn("an agent is turned away", "id", c.peer.ID, "reason", err)
		return err
	}
	if profile.Absent {
		return errors.New("it is not connected to its syndic")
	}
	welcome := link.Welcome{
		Pillar: len(c.config.Roots)+len(c.config.Inventory) > 0, Modules: c.supply.HasModules(), Returners: c.config.returnerNames(),
		Fleet: c.api.Fleet.Size(),
	}
	if err := c.peer.Send(link.KindWelcome, welcome); err != nil {
		return err
	}
	if err := c.api.Fleet.Connect(c.peer); err != nil {
		return err
	}
	c.config.Log.Debug("an agent is connected", "id", c.peer.ID, "address", c.peer.Address)
	c.broker.Traffic.Welcomed(c.peer.ID)
	c.api.Jobs.Connected(c.peer.ID)
	return nil
}

// Serve implements link.Handler. The host's id comes from the connection, never from the request.
func (c *conversation) Serve(ask *link.Ask, stream *link.Stream) error {
	ctx, id := stream.Context(), c.peer.ID
	switch {
	case !c.api.Fleet.Trusts(c.peer):
		c.peer.End(errNotAccepted)
		return errNotAccepted
	case ask.Profile != nil:
		return c.api.Fleet.SetProfile(ctx, c.peer, ask.Profile)
	case ask.Event != nil:
		return c.api.Events.PublishFrom(ctx, id, ask.Event.Tag, ask.Event.Data.Clone())
	case ask.Record != nil:
		if content, err := json.Marshal(ask.Record); err != nil || !c.api.Events.Allow(id, len(content)) {
			return errors.New("this host is adding to the history too fast")
		}
		return c.api.Jobs.Record(id, ask.Record)
	case ask.Pillar != nil:
		rendered, err := c.api.Fleet.RenderPillar(ctx, id, ask.Pillar.Env, ask.Pillar.Refresh)
		if err != nil {
			return err
		}
		if ask.Pillar.Refresh && c.api.Events.Allow(id, 0) {
			c.api.Events.Emit("minion/refresh/"+id, value.DictOf("Minion data cache refresh", id))
		}
		return ask.Pillar.Answer(stream, rendered)
	}
	if err := c.supply.Answer(ctx, ask, stream); !errors.Is(err, supply.ErrNotForFiles) {
		return err
	}
	return errors.New("the server is of an earlier release, and does not know the request: upgrade it")
}

// Ended implements broker.Handler.
func (c *conversation) Ended(reason error) {
	c.config.Log.Debug("a connection has ended", "id", c.peer.ID, "address", c.peer.Address, "reason", reason)
	c.api.Fleet.Disconnect(c.peer)
	c.tunnels.endAll()
}

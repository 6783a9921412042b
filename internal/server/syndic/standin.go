package syndic

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/protocol/wire"
)

// user is who the higher server's jobs are from, in this server's history.
const user = "the higher server"

// standIn is one agent's session with the higher server.
type standIn struct {
	*link.Session
	up      *uplink
	id      string
	number  uint64
	began   time.Time
	first   *link.Profile
	present bool
	grains  *value.Dict // as last sent; guarded by up.mu
}

func (u *uplink) standIn(host *api.Host, number uint64) *standIn {
	present := host.State == api.Connected
	h := &standIn{up: u, id: host.ID, number: number, began: time.Now(), first: u.profile(host), present: present, grains: host.Grains}
	send := func(frame []byte) error { return u.Carry(link.Carried{Host: h.id, Number: number, Frame: frame}) }
	h.Session = link.NewSession(link.AgentSide, h.id, send, h, func(error) { _ = send(nil) }) // a server that is gone needs no telling
	_ = h.Send(link.KindHello, link.Hello{Protocol: link.Protocol, PID: host.PID})            // a failure ends the session
	return h
}

func (h *standIn) announce(profile *link.Profile) {
	if stream, err := h.Open(&link.Ask{Profile: profile}); err == nil { // otherwise its next session begins with one
		_, _ = io.Copy(io.Discard, stream)
		stream.Close()
	}
}

// Message implements link.Handler.
func (h *standIn) Message(kind link.Kind, payload []byte) error {
	switch kind {
	case link.KindStatus:
		return link.Decode(payload, h.status)
	case link.KindWelcome:
		h.up.orders.adopt(h)
	case link.KindOrder:
		return link.Decode(payload, func(order *link.Order) error { h.take(order.ID, order); return nil })
	case link.KindProbe:
		return link.Decode(payload, func(ref *link.Ref) error { h.take(ref.ID, nil); return nil })
	case link.KindStored:
		return link.Decode(payload, func(ref *link.Ref) error { h.up.orders.forget(h.id, ref.ID); return nil })
	case link.KindStop:
		return link.Decode(payload, func(ref *link.Ref) error {
			_ = h.up.Jobs.Stop(h.up.ctx, user, h.localID(ref.ID), &api.Stop{Kill: true}) // it may never have started
			return nil
		})
	}
	return nil
}

func (h *standIn) status(status *link.Status) error {
	if status.State != link.Accepted {
		h.up.Log.Warn("the higher server turns a host away", "id", h.id, "state", status.State, "reason", status.Reason)
		return errors.New(status.Reason)
	}
	if first := h.first; first != nil {
		h.first = nil
		return h.Send(link.KindProfile, first)
	}
	return nil
}

// localID is the same for a repeated order, which this server therefore refuses, also after a restart.
func (h *standIn) localID(id string) string {
	return fmt.Sprintf("%.40s-%.16s", id, trust.Digest(id+" "+h.id))
}

// take starts an order unless it has been, and follows its job. A probe has no order.
func (h *standIn) take(id string, order *link.Order) {
	if !h.up.orders.add(h, id) {
		_ = h.Send(link.KindRunning, link.Ref{ID: id}) // its next session is asked again
		return
	}
	var ticket string
	refusal := errors.New("the job never reached the syndic, or had expired by then")
	if order != nil && !h.up.expired(order.Expires) {
		var started *api.Started
		request := &job.Request{ID: h.localID(id), Target: order.Target, Hosts: []string{h.id}, Work: order.Work, NoLog: order.Masked}
		started, refusal = h.up.Jobs.Start(h.up.ctx, order.User+" on "+user, request)
		if refusal == nil {
			ticket = started.Ticket
		}
	}
	go func() {
		var last job.Return
		err := h.up.Jobs.Watch(h.up.ctx, h.localID(id), ticket, 0, func(update *job.Update) error {
			if len(update.Returns) > 0 {
				last = update.Returns[0]
			}
			return nil
		})
		switch {
		case h.up.ctx.Err() != nil:
			return
		case api.CodeOf(err) == api.UnknownJob && api.CodeOf(refusal) != api.Interrupted:
			last = job.Return{Outcome: event.Unreachable, Code: string(wire.Unreachable), Message: fmt.Sprint("not started: ", refusal)}
		case err != nil:
			last = job.Return{Outcome: event.Unknown, Code: string(wire.Unknown), Message: "the syndic has lost sight of the job: " + err.Error()}
		}
		h.up.orders.finish(h.id, id, &last)
	}()
}

// Serve implements link.Handler.
func (h *standIn) Serve(ask *link.Ask, stream *link.Stream) error {
	switch {
	case ask.Return != nil:
		_, err := stream.Write(h.up.orders.content(h.id, ask.Return.ID))
		return err
	case ask.Relay != nil:
		return h.relay(ask.Relay.ID, stream)
	}
	return errors.New("this syndic is of an earlier release, and does not know the request: upgrade it")
}

// relay passes on the calls of the higher server's play, and records them as a play of this server.
func (h *standIn) relay(id string, stream *link.Stream) error {
	ctx, end := context.WithCancel(stream.Context())
	defer end()
	about := &job.Request{Target: job.Target{Expression: h.id}, Work: job.Work{Calls: []job.Call{{Function: "play", Args: value.NewList(id)}}}}
	return h.up.Jobs.Play(ctx, api.Account{Name: user}, about, func(play *job.Job) error {
		relay, err := h.up.Jobs.Relay(ctx, api.Account{Name: user}, play.ID, h.id)
		if err != nil {
			return err
		}
		relay.Serve(ctx, stream)
		end()
		return nil
	})
}

// orders are those whose return the higher server has not yet stored. They outlast sessions.
type orders struct {
	mu    sync.Mutex
	hosts map[string]*hostOrders
}

type hostOrders struct {
	session *standIn
	returns map[string]json.RawMessage // nil while the job runs
}

// of needs o.mu.
func (o *orders) of(host string) *hostOrders {
	if o.hosts == nil {
		o.hosts = map[string]*hostOrders{}
	}
	if o.hosts[host] == nil {
		o.hosts[host] = &hostOrders{returns: map[string]json.RawMessage{}}
	}
	return o.hosts[host]
}

func (o *orders) adopt(h *standIn) {
	o.mu.Lock()
	defer o.mu.Unlock()
	own := o.of(h.id)
	own.session = h
	for id := range own.returns {
		own.send(id)
	}
}

func (own *hostOrders) send(id string) {
	if content := own.returns[id]; content != nil && own.session != nil {
		_ = own.session.Send(link.KindReturn, link.Offer(id, len(content), content)) // its next session gets it again
	}
}

func (o *orders) add(h *standIn, id string) (isNew bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, known := o.of(h.id).returns[id]
	if !known {
		o.of(h.id).returns[id] = nil
	}
	return !known
}

func (o *orders) finish(host, id string, r *job.Return) {
	content, _ := json.Marshal(r) // it was read from JSON
	o.mu.Lock()
	defer o.mu.Unlock()
	o.of(host).returns[id] = content
	o.of(host).send(id)
}

func (o *orders) content(host, id string) []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.of(host).returns[id]
}

func (o *orders) forget(host, id string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.of(host).returns, id)
}

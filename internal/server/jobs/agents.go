package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/server/broker"
)

// slowestPull, in bytes a second, sets the timeout for fetching a large return.
const slowestPull = 100 << 10

// dispatch sends the job to those of some hosts that are released. Messages to
// agents are sent with r.mu, so that an order never follows its acknowledgement.
func (r *run) dispatch(ids []string) {
	var order json.RawMessage
	var expires time.Time
	for _, id := range ids {
		h, peer := r.hosts[id], r.Fleet.Daemon(id)
		if r.job.Play || !h.released || h.finished() || peer == nil || peer == h.sentTo {
			continue
		}
		h.sent, h.sentTo = true, peer
		h.probed = false
		h.due = time.Now().Add(r.timeout)
		// After a failure to send, the next connection gets it, or the review finds the silence.
		if r.work == nil || r.killed() {
			if r.killed() {
				_ = peer.Send(link.KindStop, link.Ref{ID: r.job.ID})
			}
			_ = peer.Send(link.KindProbe, link.Ref{ID: r.job.ID})
			continue
		}
		if order == nil || !expires.Equal(h.expires) {
			expires = h.expires
			order, _ = json.Marshal(link.Order{ // Start has encoded all of it
				ID: r.job.ID, Target: r.job.Target, Work: *r.work, User: r.job.User, Expires: expires, Masked: r.job.Masked && r.job.Private,
				ServerReturners: r.Returners,
			})
		}
		_ = peer.Send(link.KindOrder, order)
	}
}

// Connected sends a host the jobs that it may have missed. An agent runs none twice.
func (m *Manager) Connected(id string) {
	open := m.allOpen()
	slices.SortFunc(open, func(a, b *run) int { return a.job.Time.Compare(b.job.Time) })
	for _, r := range open {
		r.mu.Lock()
		if h := r.hosts[id]; h != nil {
			r.greet([]string{id})
			if peer := m.Fleet.Daemon(id); peer != nil && r.killed() && h.mayStillRun {
				_ = peer.Send(link.KindStop, link.Ref{ID: r.job.ID}) // its next connection is told again
			}
		}
		r.mu.Unlock()
	}
	m.killUnconfirmed(id)
}

// greet gives those of some hosts that are connected the job, or a place in its queue. It needs r.mu.
func (r *run) greet(ids []string) {
	r.queue = slices.Clip(r.queue) // it may be part of the job's list
	for _, id := range ids {
		if h := r.hosts[id]; h.parked && r.Fleet.Daemon(id) != nil {
			h.parked = false
			r.queue = append(r.queue, id)
			r.nudge()
		}
	}
	r.dispatch(ids)
}

// Running notes that a host is still at work.
func (m *Manager) Running(peer *broker.Peer, id string) {
	if r := m.find(id); r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		if h := r.hosts[peer.ID]; h != nil {
			h.probed, h.due = false, time.Now().Add(r.timeout)
		}
	}
}

// Returned takes a host's return, and tells the host once it need not keep it.
// size is that of the message.
func (m *Manager) Returned(peer *broker.Peer, message *link.Return, size int) error {
	stored := func() { _ = peer.Send(link.KindStored, link.Ref{ID: message.ID}) } // otherwise it is sent again
	if message.Return != nil {
		return m.offer(message.ID, arrival{Return: vet(peer.ID, message.Return), size: size, stored: stored})
	}
	if message.Size <= 0 || message.Size > job.MaxReturn {
		return fmt.Errorf("a return of %d bytes was offered", message.Size)
	}
	r, err := m.expecting(message.ID, peer.ID)
	if r == nil {
		if err == nil {
			stored()
		}
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if h := r.hosts[peer.ID]; h.pulling {
		return errors.New("a return was offered while it was being read")
	}
	r.hosts[peer.ID].pulling = true
	go func() {
		err := m.pull(peer, message, stored)
		r.mu.Lock()
		r.hosts[peer.ID].pulling = false
		r.mu.Unlock()
		if err != nil {
			peer.End(fmt.Errorf("its return for job %s did not arrive: %w", message.ID, err))
		}
	}()
	return nil
}

func (m *Manager) pull(peer *broker.Peer, offered *link.Return, stored func()) error {
	if err := m.room.Acquire(m.ctx, int64(offered.Size)); err != nil {
		return err
	}
	release := func() { m.room.Release(int64(offered.Size)) }
	returned, err := fetchReturn(peer, offered)
	if err == nil {
		err = m.offer(offered.ID, arrival{Return: vet(peer.ID, returned), size: offered.Size, stored: func() { release(); stored() }})
	}
	if err != nil {
		release()
	}
	return err
}

func fetchReturn(peer *broker.Peer, offered *link.Return) (*job.Return, error) {
	stream, err := peer.Open(&link.Ask{Return: &link.Ref{ID: offered.ID}})
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	timeout := 30*time.Second + time.Duration(offered.Size/slowestPull)*time.Second
	defer time.AfterFunc(timeout, func() { stream.Close() }).Stop()
	content, returned := make([]byte, offered.Size), new(job.Return)
	if _, err := io.ReadFull(stream, content); err != nil {
		return nil, err
	}
	return returned, json.Unmarshal(content, returned)
}

// vet validates a return from an agent, and copies only the fields that an agent may set.
func vet(id string, said *job.Return) job.Return {
	r := job.Return{
		Host: id, Outcome: said.Outcome, Code: fmt.Sprintf("%.40s", said.Code), Message: said.Message,
		Results: said.Results, Duration: said.Duration, Withheld: said.Withheld,
	}
	known := []event.Outcome{event.OK, event.Changed, event.Skipped, event.Failed, event.Unreachable, event.Unknown}
	switch {
	case !slices.Contains(known, r.Outcome) || slices.Contains(r.Results, nil) || len(r.Results) > maxCalls:
		return job.Return{Host: id, Outcome: event.Unknown, Code: "unknown", Message: "the agent's return is malformed"}
	case slices.ContainsFunc(r.Results, func(result *value.Dict) bool { return link.TooDeep(result) }):
		return job.Return{Host: id, Outcome: event.Failed, Message: fmt.Sprintf("the job ran, but its result is nested more than %d deep", link.MaxDepth)}
	}
	return r
}

// expecting returns a job's run if the host's return would count, and else nil.
func (m *Manager) expecting(id, host string) (r *run, err error) {
	r = m.find(id)
	if r == nil {
		if entry := m.indexed(id); entry == nil || entry.Outcomes[event.Unknown] == 0 {
			return nil, nil
		}
		r, err = m.reopen(context.WithoutCancel(m.ctx), id)
		if api.CodeOf(err) == api.UnknownJob {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if h := r.hosts[host]; h == nil || !h.released || r.job.Play || h.outcome != "" && !h.mayStillRun {
		return nil, nil
	}
	return r, nil
}

// offer hands a return to its job. Unless it fails, a.stored is called once the return is stored or dropped.
func (m *Manager) offer(id string, a arrival) error {
	for {
		r, err := m.expecting(id, a.Host)
		if err != nil {
			return err
		} else if r == nil {
			a.stored()
			return nil
		}
		r.mu.Lock()
		h := r.hosts[a.Host]
		retired := r.retired
		changed := r.changed
		busy := h.ending
		settled := h.outcome != "" && (!h.mayStillRun || a.MayStillRun())
		if !retired && !busy && !settled {
			h.ending = true
			r.withhold(&a.Return)
			r.arrivals = append(r.arrivals, a)
			r.nudge()
		}
		r.mu.Unlock()
		switch {
		case retired:
		case busy: // another outcome is on its way to the disk, and decides whether this one counts
			select {
			case <-changed:
			case <-m.ctx.Done():
				return m.ctx.Err()
			}
		case settled:
			a.stored()
			return nil
		default:
			return nil
		}
	}
}

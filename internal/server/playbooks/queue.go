package playbooks

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/server/store"
)

const (
	// maxQueued bounds the plays of Begin that are not done.
	maxQueued  = 1000
	queuedRows = "queued"
)

// queued is a play of Begin. It is a row of the store until it starts, so that a restart neither loses nor repeats it.
type queued struct {
	ID       string      `json:"id"`
	Time     time.Time   `json:"time"`
	User     string      `json:"user"`
	Playbook string      `json:"playbook"`
	Env      string      `json:"saltenv,omitempty"`
	Target   job.Target  `json:"target"`
	Check    bool        `json:"check,omitempty"`
	Event    *value.Dict `json:"event"`
	// Cause is a digest of Event, without the times in it.
	Cause string `json:"cause"`
}

func (q *queued) row() string { return store.Key(queuedRows, q.ID) }

// queue names the plays that take turns with this one.
func (q *queued) queue() string {
	return fmt.Sprintf("%q %q %q %v", q.Playbook, q.Env, q.Target, q.Check)
}

func causeOf(event *value.Dict) string {
	data := event.Dict("data").Clone()
	data.Delete("_stamp")
	data.Delete("_raised")
	return trust.Digest(value.Repr(value.NewList(event.Get("tag"), data)))
}

// Begin runs a play in the background. Plays of one playbook and target run one at a time, in order.
// One that is just like another that waits is left out, since that will do the same.
func (p *Player) Begin(play *Play) error {
	q := &queued{
		ID: rand.Text(), Time: time.Now(), User: play.User, Playbook: play.Playbook, Env: play.Env, Target: play.Target, Check: play.Check,
		Event: play.Event, Cause: causeOf(play.Event),
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if slices.ContainsFunc(p.queues[q.queue()], func(other *queued) bool { return other.Cause == q.Cause }) {
		p.Log.Info("a playbook is already waiting to run for an equal event", "playbook", q.Playbook, "tag", q.Event.Text("tag"))
		return nil
	}
	if p.queued >= maxQueued {
		return fmt.Errorf("%s is not run for this event: %d playbooks are waiting to run already", q.Playbook, maxQueued)
	}
	if err := p.Store.Put(p.ctx, q.row(), q); err != nil {
		return err
	}
	p.enqueue(q)
	return nil
}

// Resume takes up the plays of Begin that were waiting when the last term ended.
func (p *Player) Resume() error {
	var all []*queued
	if err := store.Rows(p.ctx, p.Store, queuedRows, func(q *queued) { all = append(all, q) }); err != nil {
		return err
	}
	slices.SortFunc(all, func(a, b *queued) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, q := range all {
		p.enqueue(q)
	}
	return nil
}

// enqueue needs p.mu.
func (p *Player) enqueue(q *queued) {
	p.queued++
	if waiting, isRunning := p.queues[q.queue()]; isRunning {
		p.queues[q.queue()] = append(waiting, q)
		return
	}
	p.queues[q.queue()] = nil
	p.running.Go(func() {
		for next := q; next != nil && p.ctx.Err() == nil; next = p.next(q.queue()) {
			p.runQueued(next)
		}
	})
}

func (p *Player) runQueued(q *queued) {
	started := false
	play := &Play{User: q.User, Playbook: q.Playbook, Env: q.Env, Target: q.Target, Check: q.Check, Event: q.Event, starting: func() error {
		started = true
		return p.Store.Delete(p.ctx, q.row())
	}}
	_, err := p.run(play)
	if started {
		p.announce(play, err)
	}
}

// next counts a play as done, and returns the one that follows it, or nil.
func (p *Player) next(queue string) *queued {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queued--
	waiting := p.queues[queue]
	if len(waiting) == 0 {
		delete(p.queues, queue)
		return nil
	}
	p.queues[queue] = waiting[1:]
	return waiting[0]
}

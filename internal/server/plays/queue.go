package plays

import (
	"fmt"
	"slices"

	"example.com/drover/internal/trust"
	"example.com/drover/internal/value"
)

// maxQueued bounds the plays of Begin that are not done.
const maxQueued = 1000

// Begin runs a play in the background. Plays of one playbook and target run one at a time, in order.
// One that is just like another that waits is left out, since that will do the same.
func (p *Player) Begin(play *Play) error {
	key := fmt.Sprint(play.Playbook, play.Env, play.Target, play.Check)
	play.cause = causeOf(play.Event)
	p.mu.Lock()
	defer p.mu.Unlock()
	queue, isRunning := p.queues[key]
	switch {
	case slices.ContainsFunc(queue, func(other *Play) bool { return other.cause == play.cause }):
		p.Log.Info("a playbook is already waiting to run for an equal event", "playbook", play.Playbook, "tag", play.Event.Text("tag"))
		return nil
	case p.queued >= maxQueued:
		return fmt.Errorf("%s is not run for this event: %d playbooks are waiting to run already", play.Playbook, maxQueued)
	case isRunning:
		p.queues[key] = append(queue, play)
	default:
		p.queues[key] = nil
		p.running.Go(func() {
			for next := play; next != nil; next = p.next(key) {
				p.Run(next)
			}
		})
	}
	p.queued++
	return nil
}

// next counts a play as done, and returns the one that follows it, or nil.
func (p *Player) next(key string) *Play {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queued--
	queue := p.queues[key]
	if len(queue) == 0 {
		delete(p.queues, key)
		return nil
	}
	p.queues[key] = queue[1:]
	return queue[0]
}

// causeOf is a digest of the variable `event`, without the times in it.
func causeOf(event *value.Dict) string {
	data := event.Dict("data").Clone()
	data.Delete("_stamp")
	data.Delete("_raised")
	return trust.Digest(value.Repr(value.NewList(event.Get("tag"), data)))
}

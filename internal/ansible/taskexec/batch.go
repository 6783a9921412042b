package taskexec

import (
	"context"
	"iter"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
)

// These bound the items that wait for an answer, on one host and on all.
const maxAhead, maxAheadInAll = 256, 4096

// batch lets a loop's items travel together where nothing can tell. Each item is a
// coroutine that pauses once its call is sent, so only one evaluates at a time, and
// the host runs them in order. An item that would see what those before it have done,
// through the register, a lookup or the clock, first waits for them.
type batch struct {
	*Runner
	// finished is given each item's result, in order.
	finished func(*event.Result)
	waiting  []*flight
	// alone makes each item end before the next begins. unproven does so until a verdict has been seen to look at nothing.
	alone, unproven bool
	settling        bool

	// These are of the last call that was sent.
	turn     *wire.Turn
	endpoint transport.Endpoint
	become   wire.Become
}

// flight is an item that has begun.
type flight struct {
	*batch
	pause  func(struct{}) bool
	resume func() (struct{}, bool)
	dest   string
	// result is nil until it has ended.
	result *event.Result
}

// mayBatch is false for a loop whose timing or order of evaluation is plain to see.
func (r *Runner) mayBatch(task *playbook.Task) bool {
	timed := task.Loop.Pause != nil || task.Async != nil || task.Timeout != nil || r.Config.TaskTimeout > 0 || r.Stream
	repeats := len(task.Until)+len(task.Loop.BreakWhen) > 0 || task.Retries != nil
	m := r.Catalogue.Modules.Find(task.ShortModule())
	return m != nil && m.Batchable && !timed && !repeats && task.DelegateTo == nil
}

// judges reports whether something that could hold a lookup is evaluated after an item has run.
func judges(task *playbook.Task) bool {
	isComputed := func(c playbook.Condition) bool { _, isConstant := c.Value.(bool); return !isConstant }
	return slices.ContainsFunc(slices.Concat(task.ChangedWhen, task.FailedWhen), isComputed) ||
		task.Loop.Label != nil && strings.Contains(value.Str(task.Loop.Label.Value), "(")
}

// begin runs an item until its call is sent.
func (b *batch) begin(run func(*flight) *event.Result) {
	f := &flight{batch: b}
	f.resume, _ = iter.Pull(func(pause func(struct{}) bool) { // settle always runs it to its end
		f.pause = pause
		f.result = run(f)
	})
	f.resume()
	b.waiting = append(b.waiting, f)
	ahead := b.ahead.Add(1)
	switch {
	case b.alone, b.unproven, !b.turn.WasSent():
		b.settle(0)
	case ahead > maxAheadInAll, len(b.waiting) > maxAhead:
		b.settle(len(b.waiting) - 1)
	}
}

// settle ends the oldest items, until only some are left.
func (b *batch) settle(left int) {
	for b.settling = true; len(b.waiting) > left; b.waiting = b.waiting[1:] {
		f := b.waiting[0]
		for f.result == nil {
			b.unproven = false
			f.resume()
		}
		b.ahead.Add(-1)
		b.finished(f.result)
	}
	b.settling = false
}

// catchUp is called before an evaluation looks at anything that an item could have changed.
func (b *batch) catchUp() {
	if b.settling { // a verdict, which must not see later items
		b.alone = true
	} else {
		b.settle(0)
	}
}

// join returns how a call reaches its host.
func (f *flight) join(c *call) wire.Handler {
	var become wire.Become
	if c.request.Call.Become != nil {
		become = *c.request.Call.Become
	}
	// The host may be this machine, and the source what an earlier item has written.
	src := c.request.Args.Text("src")
	feeds := c.found.Action != nil && slices.ContainsFunc(f.waiting, func(earlier *flight) bool { return earlier.dest != "" && strings.HasPrefix(src, earlier.dest) })
	f.alone = f.alone || c.found.Builtin == nil || c.endpoint.Connection == transport.Local
	if f.alone || feeds || c.endpoint != f.endpoint || become != f.become {
		f.settle(0)
	}
	f.endpoint, f.become, f.dest = c.endpoint, become, c.request.Args.Text("dest")
	if f.alone {
		return c.request.Conn
	}
	return inTurn{f, c.request.Conn}
}

type inTurn struct {
	*flight
	conn wire.Handler
}

func (h inTurn) Call(ctx context.Context, call *wire.Call, streams wire.Streams) (result *value.Dict, err error) {
	turn := wire.NewTurn(h.turn)
	h.turn, streams.Turn = turn, turn
	go func() {
		defer turn.End()
		result, err = h.conn.Call(ctx, call, streams)
	}()
	select {
	case <-turn.Sent():
	case <-turn.Over():
	}
	h.pause(struct{}{})
	<-turn.Over()
	return result, err
}

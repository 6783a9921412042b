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

// pipeline pipelines a loop's items, where that cannot change their results. Each item is a
// coroutine that pauses once its call is sent, so only one evaluates at a time, and
// the host runs them in order. An item that would see what those before it have done,
// through the register, a lookup or the clock, first waits for them.
type pipeline struct {
	runner *Runner
	// finished is given each item's result, in order.
	finished func(*event.Result)
	waiting  []*pendingItem
	// alone makes each item end before the next begins. unproven does the same, until one item's
	// changed_when, failed_when and label have been evaluated without reading anything outside it.
	alone, unproven bool
	settling        bool

	// These are of the last call that was sent.
	turn     *wire.Turn
	endpoint transport.Endpoint
	become   wire.Become
}

// pendingItem is an item that has begun.
type pendingItem struct {
	pipeline *pipeline
	pause    func(struct{}) bool
	resume   func() (struct{}, bool)
	dest     string
	// result is nil until it has ended.
	result *event.Result
}

// mayPipeline is false for a loop whose timing or order of evaluation the user could observe.
func (r *Runner) mayPipeline(task *playbook.Task) bool {
	timed := task.Loop.Pause != nil || task.Async != nil || task.Timeout != nil || r.Config.TaskTimeout > 0 || r.Stream
	repeats := len(task.Until)+len(task.Loop.BreakWhen) > 0 || task.Retries != nil
	m := r.Catalogue.Modules.Find(task.ShortModule())
	return m != nil && m.Batchable && !timed && !repeats && task.DelegateTo == nil
}

// evaluatesAfterRun reports whether something that could hold a lookup is evaluated after an item has run.
func evaluatesAfterRun(task *playbook.Task) bool {
	isComputed := func(c playbook.Condition) bool { _, isConstant := c.Value.(bool); return !isConstant }
	return slices.ContainsFunc(slices.Concat(task.ChangedWhen, task.FailedWhen), isComputed) ||
		task.Loop.Label != nil && strings.Contains(value.Str(task.Loop.Label.Value), "(")
}

// begin runs an item until its call is sent.
func (b *pipeline) begin(run func(*pendingItem) *event.Result) {
	f := &pendingItem{pipeline: b}
	f.resume, _ = iter.Pull(func(pause func(struct{}) bool) { // settle always runs it to its end
		f.pause = pause
		f.result = run(f)
	})
	f.resume()
	b.waiting = append(b.waiting, f)
	ahead := b.runner.ahead.Add(1)
	switch {
	case b.alone, b.unproven, !b.turn.WasSent():
		b.settle(0)
	case ahead > maxAheadInAll, len(b.waiting) > maxAhead:
		b.settle(len(b.waiting) - 1)
	}
}

// settle finishes the oldest items, until at most left are waiting.
func (b *pipeline) settle(left int) {
	b.settling = true
	for len(b.waiting) > left {
		f := b.waiting[0]
		for f.result == nil {
			b.unproven = false
			f.resume()
		}
		b.runner.ahead.Add(-1)
		b.finished(f.result)
		b.waiting = b.waiting[1:]
	}
	b.settling = false
}

// catchUp is called before an evaluation looks at anything that an item could have changed.
func (b *pipeline) catchUp() {
	if b.settling { // an item's result is being judged, which must not see the effects of later items
		b.alone = true
	} else {
		b.settle(0)
	}
}

// join returns how a call reaches its host.
func (f *pendingItem) join(c *call) wire.Handler {
	var become wire.Become
	if c.request.Call.Become != nil {
		become = *c.request.Call.Become
	}
	// The host may be this machine, and the source what an earlier item has written.
	src := c.request.Args.Text("src")
	writesSource := func(earlier *pendingItem) bool { return earlier.dest != "" && strings.HasPrefix(src, earlier.dest) }
	feeds := c.found.Action != nil && slices.ContainsFunc(f.pipeline.waiting, writesSource)
	f.pipeline.alone = f.pipeline.alone || c.found.Builtin == nil || c.endpoint.Connection == transport.Local
	if f.pipeline.alone || feeds || c.endpoint != f.pipeline.endpoint || become != f.pipeline.become {
		f.pipeline.settle(0)
	}
	f.pipeline.endpoint, f.pipeline.become = c.endpoint, become
	f.dest = c.request.Args.Text("dest")
	if f.pipeline.alone {
		return c.request.Conn
	}
	return inTurn{f, c.request.Conn}
}

type inTurn struct {
	*pendingItem
	conn wire.Handler
}

func (h inTurn) Call(ctx context.Context, call *wire.Call, streams wire.Streams) (result *value.Dict, err error) {
	turn := wire.NewTurn(h.pipeline.turn)
	h.pipeline.turn, streams.Turn = turn, turn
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

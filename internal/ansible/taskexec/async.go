package taskexec

import (
	"context"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/delay"
)

// asyncDirArg tells a module where the host keeps its background jobs.
const asyncDirArg = "_async_dir"

// awaitJob follows a background job to its end. The host holds each answer back
// until the job ends or the interval is over, so a short job does not wait for it.
func (c *call) awaitJob(ctx context.Context, id string) (*value.Dict, error) {
	request := c.request
	async := request.Call.Async
	request.Call.Async = nil
	status := func(more ...any) (*value.Dict, error) {
		return request.Send(ctx, "async_status", value.DictOf(append([]any{"jid", id, asyncDirArg, async.Dir}, more...)...))
	}
	// The job outlives a lost connection, so that is tried again for as long as it may run.
	deadline := time.Now().Add(async.Limit + wire.CancelGrace)
	for {
		state, err := status("_wait", c.poll.Seconds())
		if err == nil && value.Truthy(state.Get("finished")) {
			_, _ = status("mode", "cleanup") // a file left over does no harm
			return state, nil
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return nil, wire.Errorf(wire.Unknown, "the background job %s was not seen to end; ask for it with async_status", id)
		}
		if err != nil {
			_ = delay.Sleep(ctx, min(c.poll, time.Second))
		} else {
			c.Sink(event.Polled{Task: c.Info, Host: c.Host.Name, Job: id})
		}
	}
}

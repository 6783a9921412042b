// Package events is the server's event bus, with Salt's tags and fields. Every
// event is read back from the history, so following and replaying are one thing.
package events

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/server/store"
)

const (
	subject = "record.event"
	// One source may raise bytesPerSecond of events, after a burst.
	bytesPerSecond = 8 << 10
	burst          = 8 << 20
)

// Bus is safe for concurrent use.
type Bus struct {
	store *store.Store
	queue *store.Queue[api.Event]

	limiters sync.Map // by source
}

// New returns a bus that stores nothing until Run.
func New(s *store.Store, log *slog.Logger) *Bus {
	lost := func(count int, err error) { log.Error("events were lost", "count", count, "reason", err) }
	return &Bus{store: s, queue: store.NewQueue[api.Event](s, subject, lost)}
}

// Run stores events until ctx ends and none is left.
func (b *Bus) Run(ctx context.Context) { b.queue.Run(ctx) }

// Backlog is how many events wait for the disk.
func (b *Bus) Backlog() int { return b.queue.Len() }

// Emit raises an event of the server's own, and takes data. It waits only if the disk is far behind.
func (b *Bus) Emit(tag string, data *value.Dict) { b.enqueue(tag, data, nil) }

func (b *Bus) enqueue(tag string, data *value.Dict, stored chan error) {
	data.Set("_stamp", api.Stamp(time.Now()))
	b.queue.Add(api.Event{Tag: tag, Data: data}, stored)
}

// Publish raises an event that came from outside, and returns once it is stored.
func (b *Bus) Publish(ctx context.Context, tag string, data *value.Dict) error {
	if err := link.CheckEvent(tag, data); err != nil {
		return api.Errorf(api.BadRequest, "%v", err)
	}
	stored := make(chan error, 1)
	b.enqueue(tag, data, stored)
	select {
	case err := <-stored:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-b.queue.Ended():
		return api.Errorf(api.Unavailable, "the server is stopping")
	}
}

// PublishFrom is Publish for an agent, which can raise events only under its own id.
func (b *Bus) PublishFrom(ctx context.Context, id, tag string, data *value.Dict) error {
	shown, err := link.HostEvent(id, tag, data)
	if err != nil {
		return err
	}
	content, _ := data.MarshalJSON() // HostEvent has encoded it
	if !b.Allow(id, len(content)) {
		return fmt.Errorf("this host is sending more than %d KiB of events a second", bytesPerSecond>>10)
	}
	return b.Publish(ctx, tag, shown)
}

// Allow reports whether a source may cause an event of some size, so that no
// peer can push the others out of the history.
func (b *Bus) Allow(source string, size int) bool {
	const envelope = 256
	limiter, known := b.limiters.Load(source)
	if !known {
		limiter, _ = b.limiters.LoadOrStore(source, rate.NewLimiter(bytesPerSecond, burst))
	}
	return limiter.(*rate.Limiter).AllowN(time.Now(), size+envelope)
}

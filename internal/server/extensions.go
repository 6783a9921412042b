package server

import (
	"context"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/engine"
	"example.com/drover/internal/salt/returner"
	"example.com/drover/internal/server/events"
	"example.com/drover/internal/server/operations"
)

// startExtensions runs the returners and the engines for as long as the term lasts.
func (s *term) startExtensions(ctx context.Context) error {
	c, a := s.config, &s.api
	returners, err := returner.Open(ctx, c.sinks, &historyFeed{s.store, a.Jobs, c.JobCache}, c.Log)
	if err != nil {
		return err
	}
	s.background(returners.Run)
	s.background(func(ctx context.Context) {
		engine.Supervise(ctx, c.engines, engineBus{a.Own("engine"), a.Events}, c.Log)
	})
	a.Stats = func() *value.Dict {
		stats := s.broker.Traffic.Describe()
		stats.Set("queues", value.DictOf(
			"received_messages", s.broker.Backlog(), "unstored_events", a.Events.Backlog(), "open_jobs", a.Jobs.OpenCount(),
		))
		stats.Set("returners_behind", value.Strings(returners.Behind()))
		return stats
	}
	return nil
}

// engineBus is the engine.Bus of a server. It reads from the history only as fast as the engine does.
type engineBus struct {
	actor *operations.Actor
	*events.Bus
}

func (b engineBus) Subscribe(ctx context.Context) (follow func(func(link.Event) error) error, err error) {
	var from api.EventQuery
	err = b.actor.Follow(ctx, api.EventQuery{NoFollow: true}, func(batch []api.Event) error {
		if from.After == "" {
			from.After = batch[0].Cursor
		}
		return nil
	})
	return func(send func(link.Event) error) error {
		return b.actor.Follow(ctx, from, func(batch []api.Event) error {
			for _, e := range batch {
				if e.Tag == "" { // a bare cursor
					continue
				}
				if err := send(link.Event{Tag: e.Tag, Data: e.Data}); err != nil {
					return err
				}
			}
			return nil
		})
	}, err
}

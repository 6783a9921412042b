package agent

import (
	"context"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/engine"
)

// startExtensions runs the returners and the engines until ctx ends. wait returns once they have stopped.
func (a *Agent) startExtensions(ctx context.Context) (wait func()) {
	var running sync.WaitGroup
	if a.returners != nil {
		running.Go(func() { a.returners.Run(ctx) })
	}
	running.Go(func() { engine.Supervise(ctx, a.host.config.engines, engineBus{a}, a.log) })
	return running.Wait
}

// engineBus is the engine.Bus of an agent.
type engineBus struct{ *Agent }

func (b engineBus) Subscribe(ctx context.Context) (follow func(func(link.Event) error) error, err error) {
	events := b.bus.Follow(ctx)
	return func(send func(link.Event) error) error {
		for event := range events {
			if err := send(event); err != nil {
				return err
			}
		}
		return context.Cause(ctx)
	}, nil
}

func (b engineBus) Publish(ctx context.Context, tag string, data *value.Dict) error {
	return b.host.SendEvent(ctx, tag, data)
}

package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"example.com/drover/internal/agent/localbus"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
)

// sendTimeout is how long the sender of an event waits for a server that may be gone.
const sendTimeout = 5 * time.Second

// SendEvent implements module.Agent.
func (h *Host) SendEvent(ctx context.Context, tag string, data *value.Dict) error {
	if h.automation != nil {
		return h.automation.send(ctx, tag, data)
	}
	if _, hasServer := h.source.(*Borrowed); hasServer {
		if _, err := localbus.Send(ctx, h.config.Dir, &localbus.Request{Tag: tag, Data: data, Server: true}); !errors.Is(err, localbus.ErrNoDaemon) {
			return err
		}
	}
	return h.ask(ctx, &link.Ask{Event: &link.Event{Tag: tag, Data: data}}, nil)
}

// FireEvent serves event.fire.
func (h *Host) FireEvent(ctx context.Context, tag string, data *value.Dict) error {
	err := link.CheckEvent(tag, data)
	if err == nil && h.automation != nil {
		h.automation.bus.Fire(tag, data)
	} else if err == nil {
		_, err = localbus.Send(ctx, h.config.Dir, &localbus.Request{Tag: tag, Data: data})
	}
	return err
}

// announce checks an event against the server's rules, fires it on the local bus, and returns the
// request that sends it.
func (a *automation) announce(tag string, data *value.Dict) (*link.Ask, error) {
	if _, err := link.HostEvent(a.host.id, tag, data); err != nil {
		return nil, err
	}
	a.bus.Fire(tag, data)
	return &link.Ask{Event: &link.Event{Tag: tag, Data: data}}, nil
}

// raise sends an event without waiting for the server.
func (a *automation) raise(tag string, data *value.Dict) error {
	ask, err := a.announce(tag, data)
	if err != nil {
		return err
	}
	return a.backlog.Add(ask)
}

// send returns once the server has an event, or the backlog has it on the disk.
func (a *automation) send(ctx context.Context, tag string, data *value.Dict) error {
	ask, err := a.announce(tag, data)
	if err != nil {
		return err
	}
	if a.backlog.Len() == 0 {
		limited, cancel := context.WithTimeout(ctx, sendTimeout)
		defer cancel()
		if err := a.host.ask(limited, ask, nil); err == nil || errors.Is(err, link.ErrRefused) {
			return err
		}
	}
	defer a.backlog.Flush()
	return a.backlog.Add(ask)
}

// handleRefreshes acts on the events that tell the agent to reload.
func (a *automation) handleRefreshes(ctx context.Context, events <-chan link.Event) {
	for event := range events {
		var err error
		switch event.Tag {
		case "module_refresh":
			err = a.host.RefreshModules()
			if err == nil {
				err = a.host.announceIfStale(ctx)
			}
		case "pillar_refresh":
			err = a.host.RefreshPillar(ctx)
		}
		if err != nil && ctx.Err() == nil {
			a.host.config.Log.Warn("cannot act on "+event.Tag, "reason", err)
		}
	}
}

// askDaemon passes a call of `drover call` on.
func (h *Host) askDaemon(ctx context.Context, call *wire.Call) *value.Dict {
	result, err := localbus.Send(ctx, h.config.Dir, &localbus.Request{Call: call.Function, Args: call.Args, Check: call.Check})
	if err != nil {
		return module.Outcome(nil, err)
	}
	return result
}

// serve is the localbus.Handler.
func (a *automation) serve(ctx context.Context, request *localbus.Request) (*value.Dict, error) {
	switch state := scheduleState(request.Call); {
	case state != nil:
		return a.applyState(ctx, state, request), nil
	case hasUse(request.Call, module.InDaemon):
		return a.host.Call(ctx, &wire.Call{Function: request.Call, Args: request.Args.Clone(), Check: request.Check}, wire.Streams{})
	case request.Call != "":
		return nil, fmt.Errorf("only schedule.* and beacons.* are called here: use `drover call %.80s`", request.Call)
	case request.Server:
		return nil, a.send(ctx, request.Tag, request.Data.Clone())
	}
	return nil, a.host.FireEvent(ctx, request.Tag, request.Data)
}

package agent

import (
	"context"
	"strings"

	"example.com/drover/internal/agent/localbus"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/saltutil/schedules"
)

// ApplyInDaemon implements schedules.Owner.
func (h *Host) ApplyInDaemon(ctx context.Context, state string, args *value.Dict, check bool) (*module.StateResult, error) {
	reply, err := localbus.Send(ctx, h.config.Dir, &localbus.Request{Call: state, Args: args, Check: check})
	if err != nil {
		return nil, err
	}
	verdict, err := value.ToInt(reply.Get("verdict"))
	return &module.StateResult{Verdict: module.Verdict(verdict), Changes: reply.Dict("changes"), Comment: reply.Text("comment")}, err
}

// scheduleState returns nil for any other name. The daemon applies no other state for a local caller.
func scheduleState(name string) *module.Module {
	if !strings.HasPrefix(name, "schedule.") {
		return nil
	}
	for _, state := range schedules.States() {
		if state.Name == name {
			return state
		}
	}
	return nil
}

// applyState answers ApplyInDaemon.
func (a *automation) applyState(ctx context.Context, state *module.Module, request *localbus.Request) *value.Dict {
	result := state.RunState(ctx, &module.Call{Agent: a.host, Check: request.Check}, request.Args.Clone())
	return value.DictOf("verdict", int64(result.Verdict), "changes", result.Changes.Clone(), "comment", result.Comment)
}

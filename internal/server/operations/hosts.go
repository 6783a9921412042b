package operations

import (
	"context"
	"slices"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/server/access"
)

// Hosts answers as if the fleet were only the hosts that the user may target.
func (a *Actor) Hosts(ctx context.Context, query *api.HostQuery) (*api.Hosts, error) {
	return a.parts.Fleet.Hosts(ctx, query, a.view)
}

func (a *Actor) view(host match.Host) (match.Host, bool) { return host, a.User.Sees(host) }

// Drift lists the hosts that differ from a scheduled playbook.
func (a *Actor) Drift(ctx context.Context) ([]api.Drift, error) {
	all, err := a.parts.Drift(ctx)
	return slices.DeleteFunc(all, func(drift api.Drift) bool { return !a.sees(ctx, drift.Host) }), err
}

// PID is that of a host's agent, or nil.
func (a *Actor) PID(ctx context.Context, id string) any {
	if daemon := a.parts.Fleet.Daemon(id); daemon != nil && a.sees(ctx, id) {
		return daemon.PID
	}
	return nil
}

// Functions describes the built-in functions that the user may call on some host.
func (a *Actor) Functions() []api.Function {
	all := []api.Function{}
	for _, m := range a.parts.Modules.All() {
		if !a.User.MayName(access.Hosts, m.Name) {
			continue
		}
		described := api.Function{Name: m.Name, Summary: m.Summary, Positional: m.Positional, FreeForm: m.FreeForm}
		for _, p := range m.Documented() {
			described.Parameters = append(described.Parameters, api.Parameter{
				Name: p.Name, Type: p.Type, Required: p.Required, Default: p.Default, Choices: p.Choices, Doc: p.Doc,
			})
		}
		all = append(all, described)
	}
	return all
}

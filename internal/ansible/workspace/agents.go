package workspace

import (
	"context"
	"slices"

	"example.com/drover/internal/ansible/hostpattern"
	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/play"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/transport"
	"example.com/drover/internal/transport/relay"
)

// Server is the one through which a run reaches agents.
type Server struct {
	api.Address
	// Agents adds every agent to the inventory. Without it, only hosts that have
	// ansible_connection=drover go through the server.
	Agents bool
	// Pending adds those whose keys are not accepted yet too, though no call reaches them.
	Pending bool
	// About describes the run to the job history.
	About job.Request
}

// addAgents leaves a host that the inventory has as it is.
func (w *Workspace) addAgents(ctx context.Context, inv *inventory.Inventory, withPending bool) error {
	found, err := w.Client.Hosts(ctx, api.HostQuery{Groups: true})
	if err != nil {
		return err
	}
	w.Agents = found.Hosts
	w.added = make(map[string]bool, len(found.Hosts))
	groups := inv.Groups()
	slices.Sort(groups)
	for _, agent := range found.Hosts {
		// An agent chooses its id, and must not come to stand for localhost or a group.
		_, isGroup := slices.BinarySearch(groups, agent.ID)
		if agent.State == api.Pending && !withPending || isGroup || inv.Host(agent.ID) != nil {
			continue
		}
		host, _, err := inv.AddHost(agent.ID)
		if err != nil {
			return err
		}
		w.added[agent.ID] = agent.State != api.Pending // the server matches no target against the others
		inv.SetHostVar(host, "ansible_connection", transport.Agent)
		for _, group := range agent.Groups {
			if _, err := inv.AddToGroup(group, host); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Workspace) isAgent(host string) bool { return w.added[host] }

// Target records as targets in the job history those hosts that are reached through agents.
func (w *Workspace) Target(ctx context.Context, hosts []*inventory.Host) {
	for _, host := range hosts {
		if agent := w.AgentOf(ctx, host); agent != "" {
			w.history.Target(host.Name, agent)
		}
	}
}

// Play runs playbooks, and records the hosts of each play in the job history.
func (w *Workspace) Play(ctx context.Context, player *play.Player, books []play.Book, options play.Options) (play.Summary, error) {
	player.Hosts = func(patterns ...string) ([]*inventory.Host, error) {
		hosts, err := w.Hosts(patterns...)
		w.Target(ctx, hosts)
		return hosts, err
	}
	summary, err := player.Run(ctx, books, options)
	if w.history.HasBegun() && (err != nil || summary.Failed || summary.Lost) {
		w.targetUnreached(ctx, summary.Unreached)
	}
	switch {
	case err == nil:
	case w.history.HasBegun() || ctx.Err() != nil:
		w.history.Abort()
	default:
		w.NotLoaded(ctx)
	}
	return summary, err
}

// targetUnreached records the hosts of plays that never started. It evaluates no template in their
// patterns, since that could run a lookup.
func (w *Workspace) targetUnreached(ctx context.Context, plays []*playbook.Play) {
	for _, unreached := range plays {
		if value.HasDeferred(unreached.Hosts) {
			if w.hasAgent(ctx, w.withinLimit()) {
				w.history.TargetUnknown()
			}
			continue
		}
		items, isList := value.Items(unreached.Hosts)
		if !isList {
			items = []any{unreached.Hosts}
		}
		var patterns []string
		for _, item := range items {
			patterns = append(patterns, value.Str(item))
		}
		hosts, _, _ := hostpattern.ResolveList(w.Inventory, patterns, w.Limit) // a faulty pattern leaves none
		w.Target(ctx, hosts)
	}
}

func (w *Workspace) withinLimit() []*inventory.Host {
	all, _, _ := hostpattern.Resolve(w.Inventory, "all", w.Limit) // a faulty limit leaves none
	return all
}

func (w *Workspace) hasAgent(ctx context.Context, hosts []*inventory.Host) bool {
	return slices.ContainsFunc(hosts, func(host *inventory.Host) bool { return w.AgentOf(ctx, host) != "" })
}

// NotLoaded records in the job history that a playbook could not be read. Its hosts are recorded only
// if there is a limit, since nothing else says which were meant.
func (w *Workspace) NotLoaded(ctx context.Context) {
	all := w.withinLimit()
	if !w.hasAgent(ctx, all) {
		return
	}
	if w.Limit != "" {
		w.Target(ctx, all)
	}
	w.history.NotLoaded()
}

// recording returns a sink that gives each event to the job history, and then to next.
func recording(history *relay.History, next event.Sink) event.Sink {
	return func(e event.Event) {
		history.Event(e)
		next(e)
	}
}

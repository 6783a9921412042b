package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/server/httpapi"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/delay"
)

const (
	leadCheck = 100 * time.Millisecond
	// spreadCheck is how often a leader looks whether more servers could hold a copy.
	spreadCheck = time.Second
)

// Leader is a node for the length of a term. A server that is alone always leads.
type Leader struct {
	node   *Node
	broker *broker.Broker
	api    *httpapi.API
	// voters has the names of the servers that have been seen to count for the quorum.
	voters sync.Map
}

// NewLeader returns the leader for a term, whose requests handler serves.
func (n *Node) NewLeader(b *broker.Broker, handler *httpapi.API) *Leader {
	return &Leader{node: n, broker: b, api: handler}
}

// Candidate is what a server gives LeadWhenElected.
type Candidate struct {
	Store store.Options
	// Prepare is called before each look at who leads.
	Prepare func(context.Context) error
	// Begin starts to serve agents and clients from the store.
	Begin func(context.Context, *store.Store) (Term, error)
}

// Term is the server at work while it leads.
type Term struct {
	Leader *Leader
	// Announce tells the agents the servers' addresses, if those have changed.
	Announce func()
	End      func()
}

// LeadWhenElected runs a term whenever Raft elects this server as the leader of the history stream.
func (n *Node) LeadWhenElected(ctx context.Context, b *broker.Broker, c Candidate) {
	var lastFailure string
	damaged := map[string]*store.Damage{} // by server, until a term has reported it
	var pause time.Duration
	for delay.Sleep(ctx, pause) == nil {
		err := n.Learn(b.Members()...)
		if err == nil {
			err = c.Prepare(ctx)
		}
		if err == nil && b.Leads() {
			err = n.lead(ctx, b, c, damaged)
		}
		level, isRepeated := slog.LevelWarn, false
		if damage, found := errors.AsType[*store.Damage](err); found && damage.Server != "" {
			isRepeated = damaged[damage.Server] != nil // two damaged copies answer by turns
			damaged[damage.Server] = damage
			level = slog.LevelError
			err = fmt.Errorf("%w. If no other server has a whole copy, stop them all and run `drover server recover` on one", err)
		}
		if err != nil && ctx.Err() == nil && err.Error() != lastFailure && !isRepeated {
			n.Log.Log(ctx, level, "not leading the cluster, for now", "reason", err)
			lastFailure = err.Error()
		}
		pause = leadCheck
		if err != nil {
			pause = 6 * leadCheck // a term is costly to begin
		}
	}
}

func (n *Node) lead(ctx context.Context, b *broker.Broker, c Candidate, damaged map[string]*store.Damage) error {
	ctx, resign := context.WithCancelCause(ctx)
	defer resign(nil)
	go func() {
		for b.Leads() {
			if delay.Sleep(ctx, leadCheck) != nil {
				return
			}
		}
		resign(errors.New("another server leads, or there is no quorum"))
	}()
	stored, err := store.Attach(ctx, b.Store, c.Store, b.Reaches(), resign)
	if err != nil {
		return err
	}
	for name, damage := range damaged {
		if err := stored.Report(ctx, api.LostReplica, damage.Error()); err != nil {
			return err
		}
		delete(damaged, name)
	}
	t, err := c.Begin(ctx, stored)
	if err != nil {
		return err
	}
	defer t.End()
	n.Log.Info("leading the cluster", "name", n.roster.Name)
	evicted := map[string]bool{}
	var spreadOver []string
	for ticks := time.Tick(spreadCheck); ctx.Err() == nil; {
		if err := n.Learn(b.Members()...); err == nil {
			t.Announce()
		}
		for _, name := range n.news().Removed { // the leader that removed it may not have finished
			evicted[name] = evicted[name] || b.Evict(ctx, name) == nil
		}
		if names := namesOf(n.Members()); !slices.Equal(names, spreadOver) {
			copies := copiesFor(len(names))
			if current, _ := stored.Spread(ctx, copies); current && t.Leader.noteVoters(ctx) { // a new server may not be ready yet
				n.Log.Info("the store is replicated", "copies", copies)
				spreadOver = names
			}
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// copiesFor is odd where it can be, since an even number survives no more failures.
func copiesFor(servers int) int {
	switch {
	case servers >= 5:
		return 5
	case servers >= 3:
		return 3
	}
	return max(servers, 1)
}

// Members returns the servers, and marks those that do not count for the quorum yet.
func (l *Leader) Members(ctx context.Context) []api.Member {
	members := l.node.Members()
	isJoining := func(m api.Member) bool {
		_, counts := l.voters.Load(m.Name)
		return m.Heard && m.Name != l.node.roster.Name && !counts
	}
	if slices.ContainsFunc(members, isJoining) {
		l.noteVoters(ctx)
	}
	for i, member := range members {
		members[i].Joining = isJoining(member)
	}
	return members
}

// noteVoters reports whether every server counts for the quorum.
func (l *Leader) noteVoters(ctx context.Context) bool {
	names := namesOf(l.node.Members())
	voters := l.broker.Voters(ctx, names, copiesFor(len(names)))
	for _, name := range voters {
		l.voters.Store(name, true)
	}
	return len(voters) == len(names)
}

package server

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/supply"
	"example.com/drover/internal/server/audit"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/server/cluster"
	"example.com/drover/internal/server/events"
	"example.com/drover/internal/server/fleet"
	"example.com/drover/internal/server/httpapi"
	"example.com/drover/internal/server/jobs"
	"example.com/drover/internal/server/metrics"
	"example.com/drover/internal/server/saltapi"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/server/tokens"
	"example.com/drover/internal/sys/release"
)

// term is the time for which a server decides everything: all its life if it is
// alone, and in a cluster, while it leads. Each term reads its state from the
// store, so a change of leader is a restart.
type term struct {
	*Server
	closers
	broker *broker.Broker
	store  *store.Store
	api    httpapi.API
	leader *cluster.Leader
	supply *supply.Files
	// addresses are those of the cluster's servers, as agents were last told them.
	addresses atomic.Pointer[[]string]
	// ctx ends when the term begins to end. Requests are ended a little earlier.
	ctx         context.Context
	endRequests context.CancelFunc
}

// closers undo what was done, last first.
type closers struct{ undo []func() }

func (c *closers) atClose(closer func()) { c.undo = append(c.undo, closer) }

func (c *closers) close() {
	for _, closer := range slices.Backward(c.undo) {
		closer()
	}
	c.undo = nil
}

// background runs work until close, which waits for it.
func (c *closers) background(work func(context.Context)) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	c.atClose(func() { stop(); running.Wait() })
}

func (s *Server) candidate(b *broker.Broker) cluster.Candidate {
	return cluster.Candidate{
		Store:   s.storeOptions(),
		Prepare: func(ctx context.Context) error { return s.importSeed(ctx, b, s.node.Name()) },
		Begin: func(ctx context.Context, stored *store.Store) (cluster.Term, error) {
			t, err := s.beginTerm(ctx, b, stored)
			if err != nil {
				return cluster.Term{}, err
			}
			return cluster.Term{Leader: t.leader, Announce: t.announce, End: t.close}, nil
		},
	}
}

// beginTerm returns once agents and clients are served. ctx bounds only the beginning.
func (s *Server) beginTerm(ctx context.Context, b *broker.Broker, stored *store.Store) (*term, error) {
	defer b.Hold()()
	t := &term{Server: s, broker: b, store: stored, supply: s.config.newSupply()}
	t.leader = s.node.NewLeader(b, &t.api)
	t.noteCluster()
	err := t.openParts(ctx)
	var stopServing func()
	if err == nil {
		stopServing, err = b.Serve(t.greet)
	}
	if err != nil {
		t.close()
		return nil, err
	}
	t.atClose(stopServing)
	s.current.Store(t)
	t.atClose(func() { s.current.Store(nil); t.endRequests() })
	return t, nil
}

func (s *term) openParts(ctx context.Context) error {
	c, a := s.config, &s.api
	a.Log = c.Log
	a.Admitted = func(peer *broker.Peer) { s.tell(peer, link.Accepted, "") }
	a.About = api.Server{Version: release.Version(), Pin: s.node.Authority.Pin(), Addresses: s.node.AgentAddresses()}
	a.Upkeep = upkeep{s}
	a.Modules = builtin.Shared()
	a.Policy = c.policy
	a.Gate = c.gate
	a.Logins = c.logins
	a.Limits = httpapi.NewLimits(c.APIRate)
	restored, err := s.distrustJobsBefore()
	if err != nil {
		return err
	}
	compiler, listed, err := c.pillarCompiler(ctx)
	if err != nil {
		return err
	}
	stored, keep := s.store, c.retention()
	a.Events = events.New(stored, c.Log)
	s.background(a.Events.Run)
	s.background(stored.Run)
	if a.Audit, err = audit.Open(ctx, stored, c.Log); err != nil {
		return err
	}
	s.background(a.Audit.Run)
	if a.Accounts, err = audit.OpenAccounts(ctx, a.Audit, stored, c.gate); err != nil {
		return err
	}
	s.background(a.Accounts.Run)
	passwords, err := s.node.OpenPasswords(ctx, stored)
	if err != nil {
		return err
	}
	s.background(passwords.Run)
	if a.Tokens, err = tokens.Open(ctx, stored, a.About.Pin, s.node.AgentAddresses); err != nil {
		return err
	}
	a.Tokens.JoinAddress = s.node.InternalAddress
	a.Tokens.Clustered = len(s.node.Members()) > 0
	a.Tokens.Accounts = c.gate
	s.background(a.Tokens.Review)
	if a.Fleet, err = fleet.Open(ctx, fleet.Options{
		Store: stored, Events: a.Events, Audit: a.Audit, Tokens: a.Tokens, Pillar: compiler, Match: c.matchOptions(), Log: c.Log,
		KeysCopy: s.keysFile(), AutoAccept: c.AutoAccept, Syndics: c.Syndics,
		Reserved: func(id string) bool {
			return listed != nil && listed.Host(id) != nil
		},
	}); err != nil {
		return err
	}
	s.background(a.Fleet.Run)

	var stop context.CancelFunc
	s.ctx, stop = context.WithCancel(context.Background())
	s.atClose(stop)
	if a.Jobs, err = jobs.Open(s.ctx, jobs.Options{
		Store: stored, Fleet: a.Fleet, Modules: a.Modules, Keep: keep, Timeout: job.Seconds(c.Timeout), Restored: restored, Log: c.Log,
		Returners: c.returnerNames(),
	}); err != nil {
		return err
	}
	s.atClose(func() { stop(); a.Jobs.Wait() })
	a.Metrics = metrics.New(&a.Parts, a.About.Version)
	var requests context.Context
	requests, s.endRequests = context.WithCancel(s.ctx)
	a.Open(requests, saltapi.Options{Clients: c.SaltClients, OpenHook: c.web.OpenHook}.Operations())
	if err := s.startExtensions(ctx); err != nil {
		return err
	}
	return s.startAutomation(ctx)
}

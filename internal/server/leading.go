package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/statefile"
)

const (
	leadCheck = 100 * time.Millisecond
	// spreadCheck is how often a leader looks whether more servers could hold a copy.
	spreadCheck = time.Second
)

// awaitGrowth turns a server that is alone into a cluster, once another joins.
func (s *Server) awaitGrowth(ctx context.Context) {
	select {
	case newcomer := <-s.grow:
		if err := s.growInto(ctx, newcomer); err != nil {
			s.config.Log.Error("cannot grow into a cluster; nothing is lost, but restart this server", "reason", err)
		}
	case <-ctx.Done():
	}
}

// growInto exports the store and imports it again, since JetStream drops the streams of a server that joins a cluster.
func (s *Server) growInto(ctx context.Context, newcomer api.Member) error {
	last := s.current.Load()
	last.close() // so that nothing is written after the copy
	if err := s.saveSeed(ctx, last.store); err != nil {
		return err
	}
	if _, err := s.learn(newcomer); err != nil {
		return err
	}
	s.stage.close()
	return s.startStage(ctx)
}

// logReplicaDamage is for a cluster whose damage keeps it from electing the leader that would find it.
// It comes before NATS opens the files. The server goes on, since Raft mends a copy from whole ones.
func (s *Server) logReplicaDamage(witness *store.Witness) error {
	dir, _ := s.storeFiles(true)
	table, tableErr := broker.Inspect(dir, store.Table, true)
	flaws, logsErr := broker.InspectLogs(dir)
	if err := errors.Join(tableErr, logsErr); err != nil {
		return err
	}
	if table.Flaw != "" {
		flaws = append(flaws, table.Flaw)
	}
	if len(flaws) > 0 {
		s.config.Log.Error("this server's copy of the store is damaged", "what", strings.Join(flaws, "; "), "advice", s.replicaAdvice())
	} else if table.Last < witness.Table() {
		const advice = "if the cluster finds no leader, stop every server and run `drover server recover` on one that lacks none"
		s.config.Log.Warn("this server's copy of the store lacks writes; "+advice, "has", table.Last, "of", witness.Table())
	}
	return nil
}

// leadWhenElected runs a term whenever Raft elects this server as the leader of the history stream.
func (s *Server) leadWhenElected(ctx context.Context, b *broker.Broker) {
	var lastFailure string
	damaged := map[string]*store.Damage{} // by server, until a term has reported it
	for ticks := time.Tick(leadCheck); ctx.Err() == nil; <-ticks {
		_, err := s.learn(b.Members()...)
		if err == nil {
			err = s.importSeed(ctx, b, s.roster.Name)
		}
		if err == nil && b.Leads() {
			err = s.lead(ctx, b, damaged)
		}
		level, isRepeated := slog.LevelWarn, false
		if damage, found := errors.AsType[*store.Damage](err); found && damage.Server != "" {
			isRepeated = damaged[damage.Server] != nil // two damaged copies answer by turns
			damaged[damage.Server] = damage
			level = slog.LevelError
			err = fmt.Errorf("%w. If no other server has a whole copy, stop them all and run `drover server recover` on one", err)
		}
		if err != nil && ctx.Err() == nil && err.Error() != lastFailure && !isRepeated {
			s.config.Log.Log(ctx, level, "not leading the cluster, for now", "reason", err)
			lastFailure = err.Error()
		}
		if err != nil && ctx.Err() == nil {
			time.Sleep(5 * leadCheck) // a term is costly to begin
		}
	}
}

func (s *Server) lead(ctx context.Context, b *broker.Broker, damaged map[string]*store.Damage) error {
	ctx, resign := context.WithCancelCause(ctx)
	defer resign(nil)
	go func() {
		for ticks := time.Tick(leadCheck); ctx.Err() == nil && b.Leads(); {
			<-ticks
		}
		resign(errors.New("another server leads, or there is no quorum"))
	}()
	stored, err := store.Attach(ctx, b.Store, s.storeOptions(), b.Reaches(), resign)
	if err != nil {
		return err
	}
	for name, damage := range damaged {
		if err := stored.Report(ctx, api.LostReplica, damage.Error()); err != nil {
			return err
		}
		delete(damaged, name)
	}
	t, err := s.beginTerm(ctx, b, stored)
	if err != nil {
		return err
	}
	defer t.close()
	s.config.Log.Info("leading the cluster", "name", s.roster.Name)
	evicted := map[string]bool{}
	var spreadOver []string
	for ticks := time.Tick(spreadCheck); ctx.Err() == nil; {
		if _, err := s.learn(b.Members()...); err == nil && !slices.Equal(*t.cluster.Load(), s.agentAddresses()) {
			t.noteCluster()
			t.api.Fleet.TellAll(t.status(link.Accepted, ""))
		}
		for _, name := range s.news().Removed { // the leader that removed it may not have finished
			evicted[name] = evicted[name] || b.Evict(ctx, name) == nil
		}
		if names := namesOf(s.members()); !slices.Equal(names, spreadOver) {
			copies := copiesFor(len(names))
			if current, _ := stored.Spread(ctx, copies); current && t.noteVoters(ctx) { // a new server may not be ready yet
				s.config.Log.Info("the store is replicated", "copies", copies)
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

// A seed is a copy of a store, from which the next one is made.
func (s *Server) seedFile() string { return filepath.Join(s.privateDir(), "seed") }

func (s *Server) saveSeed(ctx context.Context, from *store.Store) error {
	return statefile.Fill(s.seedFile(), 0o600, func(w io.Writer) error { return from.Export(ctx, w) })
}

// importSeed does nothing if there is no seed.
func (s *Server) importSeed(ctx context.Context, b *broker.Broker, onServer string) error {
	seed, err := os.Open(s.seedFile())
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer seed.Close()
	if err := store.Import(ctx, b.Store, s.storeOptions(), onServer, seed); err != nil {
		return err
	}
	if onServer != "" {
		dir, witness := s.storeFiles(false) // the store that it had alone
		err = errors.Join(os.RemoveAll(broker.StoreFolder(dir)), os.RemoveAll(witness))
	}
	return errors.Join(err, os.Remove(s.seedFile()))
}

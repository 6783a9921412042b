package server

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/statefile"
)

// awaitGrowth turns a server that is alone into a cluster, once another joins.
func (s *Server) awaitGrowth(ctx context.Context) {
	select {
	case newcomer := <-s.node.Newcomer():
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
	if err := s.node.Learn(newcomer); err != nil {
		return err
	}
	s.stage.close()
	return s.startStage(ctx)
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

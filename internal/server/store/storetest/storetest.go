// Package storetest gives tests a real store, without a server around it.
package storetest

import (
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"example.com/drover/internal/server/store"
)

// Open returns an empty store that lasts as long as the test.
func Open(t *testing.T, keep store.Retention) *store.Store {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	server, err := natsserver.NewServer(&natsserver.Options{DontListen: true, NoSigs: true, JetStream: true, StoreDir: dir})
	check(err)
	server.Start()
	t.Cleanup(server.WaitForShutdown)
	t.Cleanup(server.Shutdown)
	conn, err := nats.Connect("", nats.InProcessServer(server), nats.Timeout(time.Minute))
	check(err)
	t.Cleanup(conn.Close)
	witness, err := store.OpenWitness(filepath.Join(dir, "witness"))
	check(err)
	t.Cleanup(witness.Close)
	s, err := store.Open(t.Context(), conn, store.Options{Keep: keep, Witness: witness, Log: slog.New(slog.DiscardHandler)})
	check(err)
	return s
}

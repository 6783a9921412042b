package broker

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"example.com/drover/internal/server/store"
)

// StoreFolder returns the one that NATS makes in a broker's StoreDir.
func StoreFolder(storeDir string) string {
	return filepath.Join(storeDir, natsserver.JetStreamStoreDir)
}

func blocksOf(storeDir, account, stream string) string {
	return filepath.Join(StoreFolder(storeDir), account, "streams", stream, "msgs")
}

// WithCopy lets use read a copy of the messages in a StoreDir, which it makes in scratch and then removes. NATS opens
// a cluster's streams only with a quorum, so the messages are put into streams that prepare has made afresh.
func WithCopy(storeDir, scratch string, prepare, use func(*nats.Conn) error) error {
	defer os.RemoveAll(scratch)
	if err := withScratch(scratch, prepare); err != nil {
		return err
	}
	for _, stream := range store.Streams() {
		if err := copyBlocks(blocksOf(scratch, natsserver.DEFAULT_GLOBAL_ACCOUNT, stream), blocksOf(storeDir, storeAccount, stream)); err != nil {
			return fmt.Errorf("cannot copy the store into %s: %w", scratch, err)
		}
	}
	return withScratch(scratch, use)
}

// withScratch runs a NATS server that listens nowhere.
func withScratch(dir string, use func(*nats.Conn) error) error {
	options := &natsserver.Options{DontListen: true, NoSigs: true, NoLog: true, JetStream: true, StoreDir: dir, JetStreamMaxStore: 1 << 60}
	server, err := natsserver.NewServer(options)
	if err != nil {
		return err
	}
	server.Start()
	defer server.WaitForShutdown()
	defer server.Shutdown()
	if !server.JetStreamEnabled() {
		return fmt.Errorf("cannot open a store in %s", dir)
	}
	conn, err := nats.Connect("", nats.InProcessServer(server), nats.Timeout(time.Minute))
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(conn)
}

// copyBlocks leaves out the index, so that NATS checks every message as it makes a new one.
func copyBlocks(to, from string) error {
	if err := errors.Join(os.RemoveAll(to), os.MkdirAll(to, 0o700)); err != nil {
		return err
	}
	entries, err := os.ReadDir(from)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".blk") {
			continue
		}
		// A block may expire meanwhile.
		if err := copyFile(filepath.Join(to, entry.Name()), filepath.Join(from, entry.Name())); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	copied, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, source)
	return errors.Join(err, copied.Close())
}

package store

import (
	"context"
	"maps"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
)

// TokenRows is the kind of row that comes and goes without end: each login has one.
const TokenRows = "token"

// minTombstones is how many tombstones it takes to make compacting worthwhile.
const minTombstones = 1000

// compact removes the tombstones of deleted tokens. A purge alone would not do: after a crash
// JetStream brings back a value whose successor was purged. So tokens before a floor do not count.
func (s *Store) compact(ctx context.Context) error {
	s.writing.Lock()
	due := s.proof != nil && s.proof.tombstones > max(minTombstones, len(s.proof.hashes))
	s.writing.Unlock()
	if !due {
		return nil
	}
	if err := s.raiseFloor(ctx); err != nil {
		return err
	}
	return s.locked(ctx, func() error {
		s.proof.tombstones = 0
		return s.table.Purge(ctx, jetstream.WithPurgeSubject(tablePrefix+TokenRows+".*"), jetstream.WithPurgeSequence(s.proof.floor))
	})
}

// raiseFloor writes each token again, and then invalidates all earlier writes of tokens. Other writes go on meanwhile.
func (s *Store) raiseFloor(ctx context.Context) error {
	var floor uint64
	var keys []string
	err := s.locked(ctx, func() error {
		floor, keys = s.proof.last+1, slices.Collect(maps.Keys(s.proof.hashes))
		return nil
	})
	if err != nil {
		return err
	}
	for _, key := range keys {
		if (Row{Key: key}).Kind() != TokenRows {
			continue
		}
		if err := s.locked(ctx, func() error { return s.rewrite(ctx, key) }); err != nil {
			return err
		}
	}
	err = s.locked(ctx, func() error {
		s.proof.floor, s.proof.summed = floor, true
		return s.rewrite(ctx, formatKey)
	})
	if err != nil {
		return err
	}
	return s.Witness.sync()
}

// rewrite needs s.writing.
func (s *Store) rewrite(ctx context.Context, key string) error {
	row, err := s.read(ctx, key)
	if row == nil {
		return err
	}
	return failedWrite(s.write(ctx, *row), s.failed)
}

// locked runs work with s.writing, and with s.proof known.
func (s *Store) locked(ctx context.Context, work func() error) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := s.settle(ctx); err != nil {
		return err
	}
	return work()
}

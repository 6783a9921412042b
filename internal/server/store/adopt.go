package store

import (
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/drover/internal/protocol/api"
)

// Unproved is a table that has no checksum: one that is empty, was imported, or is an earlier release's.
type Unproved struct {
	Rows []Row
	// Written has the time of each key's last write, which may have deleted it.
	Written map[string]time.Time
	History *Journal
}

func (s *Store) unproved(rows []Row, messages []*jetstream.RawStreamMsg) *Unproved {
	written := make(map[string]time.Time, len(messages))
	for _, message := range messages {
		written[rowOf(message).Key] = message.Time
	}
	return &Unproved{Rows: rows, Written: written, History: s.Journal}
}

func isToken(row Row) bool { return row.Kind() == TokenRows }

// doubtsTokens reports whether a table without a checksum has tokens, and the history has lost records.
// The audit entries in those were all that could tell of a revocation that the table lacks.
func (s *Store) doubtsTokens(ctx context.Context, rows []Row) (bool, error) {
	if s.proof.summed || s.clustered || !slices.ContainsFunc(rows, isToken) {
		return false, nil
	}
	info, err := s.info(ctx)
	if err != nil {
		return false, err
	}
	lost, err := s.missingFrom(ctx, s.Journal, info, s.Witness.Snapshot().marksOf(History))
	return len(lost) > 0, err
}

// adopt gives a table its checksum, and returns the rows that it keeps.
func (s *Store) adopt(ctx context.Context, rows []Row) ([]Row, error) {
	isDoubted, err := s.doubtsTokens(ctx, rows)
	if err == nil && isDoubted {
		rows, err = s.endTokens(ctx, rows)
	}
	if err != nil {
		return nil, err
	}
	// The witness is on the disk before the first sum is, so a sum without a witness is a loss.
	if err := s.Put(ctx, formatKey, Format); err != nil {
		return nil, err
	}
	return rows, s.raiseFloor(ctx) // an earlier release purged tokens without one
}

func (s *Store) endTokens(ctx context.Context, rows []Row) ([]Row, error) {
	const message = "every token and login has ended, since the store was damaged before the upgrade and any may have been revoked: " +
		"make new ones with `drover keys token`"
	if err := s.Report(ctx, api.LostHistory, message); err != nil {
		return nil, err
	}
	for _, row := range rows {
		if !isToken(row) {
			continue
		}
		if err := s.Delete(ctx, row.Key); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(rows, isToken), nil
}

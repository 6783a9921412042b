package store

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

const (
	// Each row takes a round trip, so a large table is read in stretches, all at once.
	maxStretches   = 32
	rowsPerStretch = 100
)

// readRows returns the table's messages that match filter, in the order of their writing.
func (s *Store) readRows(ctx context.Context, state jetstream.StreamState, filter string) ([]*jetstream.RawStreamMsg, error) {
	count := min(state.Msgs/rowsPerStretch, maxStretches)
	found := make([][]*jetstream.RawStreamMsg, count+1)
	read := func(i, first, last uint64) error {
		return scanBetween(ctx, s.table, tablePrefix+filter, first, last, func(row *jetstream.RawStreamMsg) error {
			found[i] = append(found[i], row)
			return nil
		})
	}
	var reading errgroup.Group
	next := max(state.FirstSeq, 1)
	for i := range count {
		first := next
		next += (state.LastSeq + 1 - state.FirstSeq) / count
		last := next - 1
		reading.Go(func() error { return read(i, first, last) })
	}
	// The rest is read last, since a row that is written meanwhile moves there.
	err := reading.Wait()
	if err == nil {
		err = read(count, next, math.MaxUint64)
	}
	return slices.Concat(found...), err
}

// nextMessage returns the first at or after a place that matches filter. It passes over one that cannot be
// read: JetStream's checksum leaves out where a message's header ends, so that may be damaged unnoticed.
func nextMessage(ctx context.Context, stream jetstream.Stream, filter string, from uint64) (*jetstream.RawStreamMsg, error) {
	for ; ; from++ {
		message, err := stream.GetMsg(ctx, from, jetstream.WithGetMsgSubject(filter))
		if err == nil || errors.Is(err, jetstream.ErrMsgNotFound) || IsAway(err) {
			return message, err
		}
		// The fault is the message's if the stream answers, and the same happens again.
		if _, beyond := stream.GetMsg(ctx, math.MaxInt64); !errors.Is(beyond, jetstream.ErrMsgNotFound) {
			return nil, err
		}
		if message, again := stream.GetMsg(ctx, from, jetstream.WithGetMsgSubject(filter)); again == nil || again.Error() != err.Error() {
			return message, again
		}
	}
}

func scanBetween(ctx context.Context, stream jetstream.Stream, filter string, next, last uint64, visit func(*jetstream.RawStreamMsg) error) error {
	for {
		message, err := nextMessage(ctx, stream, filter, next)
		if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && message.Sequence > last {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(message); err != nil {
			return err
		}
		next = message.Sequence + 1
	}
}

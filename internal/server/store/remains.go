package store

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/nats-io/nats.go"
)

// Remains is what can be read of a store that cannot be opened: a damaged one, or a copy in a cluster that has no quorum.
type Remains struct {
	Rows []Row
	// Damage is nil if the rows are proved.
	Damage *Damage
	store  *Store
}

// Prepare makes empty streams, which keep everything, for a store's files to be put into.
func Prepare(ctx context.Context, conn *nats.Conn) error {
	s, err := newStore(conn, Options{}, requestTimeout, nil)
	if err != nil {
		return err
	}
	return s.makeStreams(ctx, nil)
}

// Examine reads streams that were prepared and filled, and may change them. replica says that their files are from a cluster.
func Examine(ctx context.Context, conn *nats.Conn, options Options, replica bool) (*Remains, error) {
	options.Witness = options.Witness.Snapshot()
	s, err := newStore(conn, options, requestTimeout, nil)
	if err == nil {
		err = s.makeStreams(ctx, nil)
	}
	if err != nil {
		return nil, err
	}
	s.clustered = replica
	remains := &Remains{store: s}
	remains.Rows, err = s.prove(ctx)
	if err != nil && !errors.As(err, &remains.Damage) {
		return nil, err
	}
	if remains.Damage != nil {
		remains.Damage.Server = ""
	} else if len(remains.Rows) == 0 {
		remains.Damage = &Damage{Reason: "it is empty"}
	} else if isDoubted, err := s.doubtsTokens(ctx, remains.Rows); err != nil {
		return nil, err
	} else if isDoubted {
		remains.Damage = &Damage{Reason: "it has no checksum, and has lost audit entries that could tell of a revocation"}
	}
	if i := slices.IndexFunc(remains.Rows, isLosses); i >= 0 {
		if err := remains.Rows[i].Decode(&s.losses); err != nil {
			return nil, err
		}
	}
	s.clustered = true // as in a cluster, the limits that were in force are not known
	return remains, s.checkJournals(ctx, func(found ...loss) error { s.addLosses(found); return nil })
}

func isLosses(row Row) bool { return row.Key == lossesKey }

// Export writes a copy of the journals, and of r.Rows as the table. It adds what the journals have lost.
func (r *Remains) Export(ctx context.Context, w io.Writer) error {
	found, err := r.store.scrubAll(ctx)
	if err != nil {
		return err
	}
	r.store.addLosses(found)
	losses, err := json.Marshal(r.store.losses)
	if err != nil {
		return err
	}
	rows := append(slices.DeleteFunc(slices.Clone(r.Rows), isLosses), Row{lossesKey, losses})
	return r.store.export(ctx, w, func() ([]Row, error) { return rows, nil })
}

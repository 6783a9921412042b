package store

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Row is one entry of the table. Data is JSON.
type Row struct {
	Key  string
	Data []byte
}

// Kind is the part of a row's key before the dot.
func (r Row) Kind() string {
	kind, _, _ := strings.Cut(r.Key, ".")
	return kind
}

// Decode reads the row's JSON.
func (r Row) Decode(v any) error {
	if err := json.Unmarshal(r.Data, v); err != nil {
		return fmt.Errorf("the store's row %s is damaged: %w", r.Key, err)
	}
	return nil
}

func rowOf(message *jetstream.RawStreamMsg) Row {
	return Row{strings.TrimPrefix(message.Subject, tablePrefix), message.Data}
}

// Key returns a key of the table. name may be any text.
func Key(kind, name string) string { return kind + "." + hex.EncodeToString([]byte(name)) }

// Get reads a row of the table into v, and leaves v alone if there is none.
func (s *Store) Get(ctx context.Context, key string, v any) (found bool, err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	row, err := s.read(ctx, key)
	if row == nil {
		return false, err
	}
	return true, row.Decode(v)
}

// read returns nil if there is no such row. It needs s.writing.
func (s *Store) read(ctx context.Context, key string) (*Row, error) {
	if err := s.settle(ctx); err != nil || !s.proof.has(key) {
		return nil, err
	}
	message, err := s.table.GetLastMsgForSubject(ctx, tablePrefix+key)
	if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, err
	}
	if err != nil || hashOf(rowOf(message)) != s.proof.hashes[key] {
		err = &Damage{Reason: "the row " + key + " is not as it was written"}
		if s.failed != nil {
			s.failed(err)
		}
		return nil, err
	}
	return new(rowOf(message)), nil
}

// Rows calls each for every row of a kind, in the order of their writing.
func Rows[T any](ctx context.Context, s *Store, kind string, each func(*T)) error {
	rows, err := s.rowsOf(ctx, kind)
	if err != nil {
		return err
	}
	for _, row := range rows {
		v := new(T)
		if err := row.Decode(v); err != nil {
			return err
		}
		each(v)
	}
	return nil
}

func (s *Store) rowsOf(ctx context.Context, kind string) ([]Row, error) {
	s.writing.Lock()
	rows, isProved := s.proved[kind]
	delete(s.proved, kind)
	err := s.settle(ctx)
	var floor uint64
	if err == nil {
		floor = s.proof.floor
	}
	s.writing.Unlock()
	if isProved || err != nil {
		return rows, err
	}
	table, err := s.js.Stream(ctx, Table) // a handle of its own, for a state that is fresh
	if err != nil {
		return nil, err
	}
	messages, err := s.readRows(ctx, table.CachedInfo().State, kind+".*")
	return liveRows(messages, floor), err
}

// Put writes a row of the table.
func (s *Store) Put(ctx context.Context, key string, v any) error {
	if err := s.Batch().Put(ctx, key, v); err != nil {
		return err
	}
	return failedWrite(s.Witness.sync(), s.failed) // meanwhile the next write is under way
}

// Delete removes a row of the table.
func (s *Store) Delete(ctx context.Context, key string) error {
	if err := s.Batch().Delete(ctx, key); err != nil {
		return err
	}
	return failedWrite(s.Witness.sync(), s.failed)
}

// Batch writes rows that are on the disk at once, and share the next sync of the witness, such as that of Vouch.
// Until then their loss in a power cut could go unnoticed, so nobody may be told yet that access has ended.
type Batch struct{ store *Store }

// Batch is for many writes in a row.
func (s *Store) Batch() Batch { return Batch{s} }

// Put writes a row of the table.
func (b Batch) Put(ctx context.Context, key string, v any) error {
	content, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return b.store.change(ctx, Row{key, content})
}

// Delete removes a row of the table.
func (b Batch) Delete(ctx context.Context, key string) error {
	return b.store.change(ctx, Row{Key: key})
}

func (s *Store) change(ctx context.Context, row Row) error {
	s.writing.Lock()
	delete(s.proved, row.Kind())
	err := s.write(ctx, row)
	s.writing.Unlock()
	return failedWrite(err, s.failed)
}

// write is publish for a write that must not be lost. It needs s.writing.
func (s *Store) write(ctx context.Context, row Row) error {
	if err := s.publish(ctx, row); err != nil {
		return err
	}
	select {
	case s.unconfirmed <- struct{}{}:
	default:
	}
	return s.Witness.noteTable(s.proof.last)
}

// publish stores a row, or deletes one that has no data, with the checksum of the table that results. It needs s.writing.
func (s *Store) publish(ctx context.Context, row Row) error {
	if err := errors.Join(ctx.Err(), s.settle(ctx)); err != nil {
		return err
	}
	next := s.proof
	s.proof = nil
	next.apply(row)
	message := &nats.Msg{Subject: tablePrefix + row.Key, Header: nats.Header{}, Data: row.Data}
	if len(row.Data) == 0 {
		message.Header.Set("KV-Operation", "DEL")
	}
	if next.summed {
		message.Header.Set(sumHeader, hex.EncodeToString(next.sum[:]))
		message.Header.Set(floorHeader, strconv.FormatUint(next.floor, 10))
	}
	// The expectation keeps a write that arrives late, or from a server that no longer leads, from undoing the checksum.
	stored, err := s.js.PublishMsg(context.WithoutCancel(ctx), message, jetstream.WithExpectLastSequence(next.last))
	if err != nil {
		return err
	}
	next.last = stored.Sequence
	s.proof = next
	return nil
}

// settle reads the table again after a write whose fate is not known. It needs s.writing.
func (s *Store) settle(ctx context.Context) error {
	if s.proof != nil {
		return nil
	}
	if s.clustered { // the next term does that
		return fmt.Errorf("an earlier write failed: %w", nats.ErrNoResponders)
	}
	_, err := s.prove(ctx)
	return err
}

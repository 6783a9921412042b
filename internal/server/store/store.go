// Package store is what a server keeps, in JetStream: a history and an audit
// trail that expire, and a table of state that does not. A write is on the disk
// when it returns.
//
// JetStream drops what it finds damaged and goes on. So the store proves by
// itself that its table is whole, and reports what the other two have lost.
package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Format numbers the subjects and records of the journals and the table.
const Format = 1

const (
	// History is the stream whose leader leads a cluster.
	History         = "history"
	HistorySubjects = History + ".>"
	auditName       = "audit"

	// Table is the stream of the keys, the tokens and other state.
	Table       = "KV_" + tableName
	tableName   = "state"
	tablePrefix = "$KV." + tableName + "."
	formatKey   = "format"
	// requestTimeout bounds one request to JetStream, which may be waiting for a slow disk.
	requestTimeout = time.Minute
)

// Streams names those that a store has.
func Streams() []string { return []string{Table, History, auditName} }

// Retention bounds the journals. What is oldest goes first, and 0 is no limit.
type Retention struct {
	// Age and Bytes are the history's.
	Age   time.Duration
	Bytes int64
	// AuditRecords counts for each subject, so that no subject can push out another.
	AuditAge     time.Duration
	AuditRecords int64
}

func (keep Retention) apply(config jetstream.StreamConfig) jetstream.StreamConfig {
	switch config.Name {
	case History:
		config.MaxAge, config.MaxBytes = keep.Age, keep.Bytes
	case auditName:
		config.MaxAge = keep.AuditAge
		config.MaxMsgsPerSubject = keep.AuditRecords
	default:
		return config
	}
	config.Duplicates = 2 * requestTimeout
	if config.MaxAge > 0 {
		config.Duplicates = min(config.Duplicates, config.MaxAge)
	}
	return config
}

// Options are what a store works with.
type Options struct {
	Keep    Retention
	Witness *Witness
	Log     *slog.Logger
	// Vet, if set, may find Damage in a table that has no checksum.
	Vet func(context.Context, *Unproved) error
}

// Store is safe for concurrent use.
type Store struct {
	Options
	// Journal is the history.
	*Journal
	Audit *Journal

	table     jetstream.Stream
	clustered bool

	// writing is held across each write of the table, since each builds on the last.
	writing sync.Mutex
	proof   *proof // nil after a write whose fate is not known
	// proved has, by kind, the rows that were read at the start and that nobody has asked for or changed since.
	proved map[string][]Row

	// unconfirmed is nil unless the store is a cluster's: see confirm.
	unconfirmed chan struct{}

	reporting sync.Mutex
	losses    []loss
}

func newStore(conn *nats.Conn, options Options, timeout time.Duration, failed func(error)) (*Store, error) {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(timeout))
	journal := func(name string, age time.Duration, failed func(error)) *Journal {
		return &Journal{name: name, js: js, witness: options.Witness, age: age, failed: failed, changed: make(chan struct{})}
	}
	return &Store{Options: options, Journal: journal(History, options.Keep.Age, failed), Audit: journal(auditName, options.Keep.AuditAge, nil)}, err
}

// Open opens the store of a server that is alone, and makes it if need be. If the
// table has lost a write, the error is a Damage and nothing has been written.
func Open(ctx context.Context, conn *nats.Conn, options Options) (*Store, error) {
	s, err := newStore(conn, options, requestTimeout, nil)
	if err == nil {
		err = s.makeStreams(ctx, nil)
	}
	if err != nil {
		return nil, err
	}
	rows, err := s.prove(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.begin(ctx, rows); err != nil {
		return nil, err
	}
	// This comes last, since only the limits that were in force explain what is gone.
	for _, j := range s.journals() {
		j.stream, err = s.js.UpdateStream(ctx, s.Keep.apply(j.stream.CachedInfo().Config))
		if err != nil {
			return nil, fmt.Errorf("cannot open the stream %s: %w", j.name, err)
		}
	}
	return s, nil
}

func (s *Store) journals() []*Journal { return []*Journal{s.Journal, s.Audit} }

func journalConfig(name string) jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: name, Subjects: []string{name + ".>"}, AllowDirect: true}
}

// makeStreams opens them, and makes those that are missing. placement may be nil.
func (s *Store) makeStreams(ctx context.Context, placement *jetstream.Placement) (err error) {
	_, err = s.js.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: tableName, Placement: placement})
	if err == nil {
		s.table, err = fromLeader(s.js.Stream(ctx, Table))
	}
	if err != nil {
		return fmt.Errorf("cannot open the store: %w", err)
	}
	for _, j := range s.journals() {
		j.stream, err = s.js.Stream(ctx, j.name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			config := s.Keep.apply(journalConfig(j.name))
			config.Placement = placement
			j.stream, err = s.js.CreateStream(ctx, config)
		}
		if err != nil {
			return fmt.Errorf("cannot open the stream %s: %w", j.name, err)
		}
	}
	return nil
}

// begin readies a store whose rows have been proved.
func (s *Store) begin(ctx context.Context, rows []Row) (err error) {
	if _, err := s.Get(ctx, lossesKey, &s.losses); err != nil {
		return err
	}
	if !s.proof.summed {
		if rows, err = s.adopt(ctx, rows); err != nil {
			return err
		}
	}
	s.proved = map[string][]Row{}
	for _, row := range rows {
		s.proved[row.Kind()] = append(s.proved[row.Kind()], row)
	}
	return s.checkJournals(ctx, func(found ...loss) error { return s.report(ctx, found...) })
}

// Run looks after the store until ctx ends.
func (s *Store) Run(ctx context.Context) {
	var confirming sync.WaitGroup
	defer confirming.Wait()
	confirming.Go(func() { s.confirm(ctx) })
	// Reading every record waits until the agents are back.
	const compactInterval, scrubDelay = 10 * time.Minute, time.Minute
	compacting := time.Tick(compactInterval)
	scrubbing := time.After(scrubDelay)
	for {
		var err error
		select {
		case <-compacting:
			err = s.compact(ctx)
		case <-scrubbing:
			found, scrubErr := s.scrubAll(ctx)
			err = errors.Join(scrubErr, s.report(ctx, found...))
		case <-ctx.Done():
			return
		}
		if err != nil && ctx.Err() == nil {
			s.Log.Warn("cannot check or compact the store", "reason", err)
		}
	}
}

// ErrWrite marks the error of a write, which may or may not have taken place.
var ErrWrite = errors.New("the server cannot write to its store (is its disk full, or its cluster without a quorum?)")

// IsAway reports whether a read failed only because no server answers for the store just now, as
// during an election, or as the server pauses for a full disk.
func IsAway(err error) bool {
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	return refused && refusal.Code == http.StatusServiceUnavailable || errors.Is(err, nats.ErrConnectionClosed) ||
		errors.Is(err, nats.ErrNoResponders) || errors.Is(err, nats.ErrTimeout) || errors.Is(err, context.DeadlineExceeded)
}

func failedWrite(err error, failed func(error)) error {
	if err == nil {
		return nil
	}
	if failed != nil && !errors.Is(err, context.Canceled) {
		failed(err)
	}
	return fmt.Errorf("%w: %w", ErrWrite, err)
}

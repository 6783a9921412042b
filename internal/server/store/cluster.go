package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/drover/internal/sys/delay"
)

const (
	// clusterTimeout is short, since a request that meets an election gets no answer at all.
	clusterTimeout = 4 * time.Second
	// replicatedKey has no dot, so a copy of the store leaves it out.
	replicatedKey = "replicated"
)

// Attach opens the store of a cluster that this server leads, and in which it reaches
// some servers. After a write that failed, memory may differ from the store: failed hears of each.
func Attach(ctx context.Context, conn *nats.Conn, options Options, reached int, failed func(error)) (*Store, error) {
	s, err := newStore(conn, options, clusterTimeout, failed)
	if err != nil {
		return nil, err
	}
	s.clustered, s.unconfirmed = true, make(chan struct{}, 1)
	s.table, err = fromLeader(s.js.Stream(ctx, Table))
	if err != nil {
		return nil, err
	}
	s.stream, err = fromLeader(s.js.Stream(ctx, History))
	if err != nil {
		return nil, err
	}
	rows, err := s.prove(ctx)
	if damage, found := errors.AsType[*Damage](err); found && damage.Server != "" {
		// Another server's copy may be whole, and answers the next attempt.
		_, _ = conn.Request("$JS.API.STREAM.LEADER.STEPDOWN."+Table, nil, clusterTimeout)
	}
	if err != nil {
		return nil, err
	}
	if !s.proof.has(formatKey) {
		return nil, errors.New("the first server has not yet filled the cluster's store")
	}
	if err := s.replicate(ctx); err != nil {
		return nil, err
	}
	s.Audit.stream, err = fromLeader(s.js.Stream(ctx, auditName))
	if errors.Is(err, jetstream.ErrStreamNotFound) { // the cluster is older than the trail's own stream
		config := s.Keep.apply(journalConfig(auditName))
		config.Replicas = min(max(s.stream.CachedInfo().Config.Replicas, 2), reached)
		s.Audit.stream, err = fromLeader(s.js.CreateStream(ctx, config))
	}
	if err != nil {
		return nil, err
	}
	return s, s.begin(ctx, rows)
}

// confirm follows each write with a no-op write, until ctx ends. Raft records that an entry is committed only in
// the next entry, so a server that restarts without a quorum loses the last one. That must be the no-op.
func (s *Store) confirm(ctx context.Context) {
	for {
		select {
		case <-s.unconfirmed:
		case <-ctx.Done():
			return
		}
		err := s.locked(ctx, func() error { return s.publish(ctx, Row{formatKey, fmt.Append(nil, Format)}) })
		_ = failedWrite(err, s.failed) // which ends the term
	}
}

// fromLeader sends a stream's reads to its leader, since a replica may be behind.
func fromLeader(stream jetstream.Stream, err error) (jetstream.Stream, error) {
	if err == nil {
		stream.CachedInfo().Config.AllowDirect = false
	}
	return stream, err
}

// replicate returns once the store is no longer on one server alone. Nothing may be written until
// then: a write that meets that change reaches the stream but not Raft's log. A server that is killed
// then drops it, and two that wait to be caught up cannot elect the leader that would do so.
func (s *Store) replicate(ctx context.Context) error {
	if s.proof.has(replicatedKey) {
		return nil
	}
	var err error
	for range delay.Poll(ctx, 100*time.Millisecond) {
		var done bool
		done, err = s.Spread(ctx, 2)
		if done {
			return s.Put(ctx, replicatedKey, true)
		}
	}
	return errors.Join(context.Cause(ctx), err)
}

// Spread replicates every stream to at least copies servers, and reports whether all replicas are current.
func (s *Store) Spread(ctx context.Context, copies int) (current bool, err error) {
	current = true
	for _, name := range []string{Table, History, auditName} {
		stream, err := s.js.Stream(ctx, name)
		if name == auditName && errors.Is(err, jetstream.ErrStreamNotFound) { // Attach is about to make it
			continue
		} else if err != nil {
			return false, err
		}
		info := stream.CachedInfo()
		config := info.Config
		config.Replicas, config.Placement = max(config.Replicas, copies), nil
		config = s.Keep.apply(config)
		if config.Replicas != info.Config.Replicas || config.MaxAge != info.Config.MaxAge || config.MaxBytes != info.Config.MaxBytes {
			if _, err := s.js.UpdateStream(ctx, config); err != nil {
				return false, err
			}
			current = false
		}
		current = current && len(info.Cluster.Replicas)+1 >= copies
		for _, replica := range info.Cluster.Replicas {
			current = current && replica.Current
		}
	}
	return current, nil
}

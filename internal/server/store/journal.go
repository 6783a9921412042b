package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// A message holds 1 MiB, so a longer record is written as parts, and then a
	// message whose header lists them. Until that one is there, none of it counts.
	partSubject = "part"
	partsHeader = "Drover-Parts"
	partSize    = 1000 << 10
)

// Journal is a series of records that expire: the history, or the audit trail. It is safe for concurrent use.
type Journal struct {
	name    string
	js      jetstream.JetStream
	stream  jetstream.Stream
	witness *Witness
	age     time.Duration
	// failed, if set, hears of each write whose fate is not known.
	failed func(error)

	mu      sync.Mutex
	changed chan struct{}
}

func (j *Journal) prefix() string { return j.name + "." }

// Record is one entry of a journal.
type Record struct {
	// Place is the record's sequence number in its stream.
	Place   uint64
	Subject string
	Content []byte
}

// Decode reads the record's JSON.
func (r *Record) Decode(v any) error {
	if err := json.Unmarshal(r.Content, v); err != nil {
		return fmt.Errorf("record %d is damaged: %w", r.Place, err)
	}
	return nil
}

// Draft is a record that can be appended again after an error, and is stored once.
type Draft struct {
	subject, id string
	content     []byte
}

// NewDraft encodes v as a record.
func NewDraft(subject string, v any) (*Draft, error) {
	content, err := json.Marshal(v)
	return &Draft{subject: subject, id: rand.Text(), content: content}, err
}

// Append adds a record, and returns its place.
func (j *Journal) Append(ctx context.Context, draft *Draft) (uint64, error) {
	began := time.Now()
	message := &nats.Msg{Subject: j.prefix() + draft.subject, Header: nats.Header{}, Data: draft.content}
	for ; len(message.Data) > partSize; message.Data = message.Data[partSize:] {
		stored, err := j.js.Publish(ctx, j.prefix()+partSubject, message.Data[:partSize])
		if err != nil {
			return 0, failedWrite(err, j.failed)
		}
		message.Header.Add(partsHeader, strconv.FormatUint(stored.Sequence, 10))
	}
	stored, err := j.js.PublishMsg(ctx, message, jetstream.WithMsgID(draft.id))
	if err != nil {
		return 0, failedWrite(err, j.failed)
	}
	j.witness.noteRecord(j.name, mark{stored.Sequence, began.Unix()}, j.age)
	j.mu.Lock()
	defer j.mu.Unlock()
	close(j.changed)
	j.changed = make(chan struct{})
	return stored.Sequence, nil
}

// Changed returns a channel that the next Append closes.
func (j *Journal) Changed() <-chan struct{} {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.changed
}

// Next returns the first record after a place whose subject matches filter, or
// nil. Readers pull, so one that stalls costs no memory.
func (j *Journal) Next(ctx context.Context, filter string, after uint64) (*Record, error) {
	for {
		message, err := nextMessage(ctx, j.stream, j.prefix()+filter, after+1)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		record := &Record{Place: message.Sequence, Subject: strings.TrimPrefix(message.Subject, j.prefix())}
		record.Content, err = j.assemble(ctx, message)
		if !errors.Is(err, jetstream.ErrMsgNotFound) && (err != nil || json.Valid(record.Content)) {
			return record, err
		}
		after = message.Sequence // its first parts have expired, or it is damaged
	}
}

func (j *Journal) assemble(ctx context.Context, last *jetstream.RawStreamMsg) ([]byte, error) {
	listed := last.Header.Values(partsHeader)
	if len(listed) == 0 {
		return last.Data, nil
	}
	var parts [][]byte
	for _, text := range listed {
		place, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			return nil, err
		}
		part, err := nextMessage(ctx, j.stream, j.prefix()+partSubject, place)
		if err != nil {
			return nil, err
		} else if part.Sequence != place {
			return nil, jetstream.ErrMsgNotFound
		}
		parts = append(parts, part.Data)
	}
	return bytes.Join(append(parts, last.Data), nil), nil
}

// Each calls visit for the records that match filter, in order.
func (j *Journal) Each(ctx context.Context, filter string, visit func(*Record) error) error {
	for after := uint64(0); ; {
		record, err := j.Next(ctx, filter, after)
		if record == nil || err != nil {
			return err
		}
		if err := visit(record); err != nil {
			return err
		}
		after = record.Place
	}
}

// info asks through a handle of its own, since a stream's handle caches the answer unguarded.
func (j *Journal) info(ctx context.Context, options ...jetstream.StreamInfoOpt) (*jetstream.StreamInfo, error) {
	stream, err := j.js.Stream(ctx, j.name)
	if err != nil {
		return nil, err
	} else if len(options) == 0 {
		return stream.CachedInfo(), nil
	}
	return stream.Info(ctx, options...)
}

// Bounds returns the places of the oldest record that is kept, and of the newest.
func (j *Journal) Bounds(ctx context.Context) (first, last uint64, err error) {
	info, err := j.info(ctx)
	if err != nil {
		return 0, 0, err
	}
	return info.State.FirstSeq, info.State.LastSeq, nil
}

// Subjects returns those that match filter and have records.
func (j *Journal) Subjects(ctx context.Context, filter string) ([]string, error) {
	info, err := j.info(ctx, jetstream.WithSubjectFilter(j.prefix()+filter))
	if err != nil {
		return nil, err
	}
	var subjects []string
	for subject := range info.State.Subjects {
		subjects = append(subjects, strings.TrimPrefix(subject, j.prefix()))
	}
	return subjects, nil
}

// PlaceBefore returns the place after which records are no older than t.
func (j *Journal) PlaceBefore(ctx context.Context, t time.Time) (uint64, error) {
	low, high, err := j.Bounds(ctx)
	for low = max(low, 1); low <= high && err == nil; {
		middle := low + (high-low)/2
		var message *jetstream.RawStreamMsg
		message, err = nextMessage(ctx, j.stream, j.prefix()+">", middle)
		switch {
		case errors.Is(err, jetstream.ErrMsgNotFound):
			high, err = middle-1, nil
		case err == nil && message.Time.Before(t):
			low = message.Sequence + 1
		default:
			high = middle - 1
		}
	}
	return low - 1, err
}

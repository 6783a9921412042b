package audit

import (
	"context"
	"encoding/json"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/delay"
)

const (
	// recordSize is the size at which a record is full.
	recordSize   = 4 << 10
	foldInterval = time.Minute
	retryDelay   = 200 * time.Millisecond
	// The first release kept the trail in the history, under oldSubject. takenRow says how far that has been copied.
	oldSubject, takenRow = "audit", "audit.taken"
)

// Run stores entries until ctx ends and none is left.
func (t *Trail) Run(ctx context.Context) {
	defer close(t.ended)
	for ticks := time.Tick(foldInterval); ctx.Err() == nil; {
		select {
		case first := <-t.waiting:
			t.write(ctx, t.drain([]queued{first}))
		case <-ticks:
			t.write(ctx, t.takeFolded())
		case <-ctx.Done():
		}
	}
	t.write(ctx, append(t.drain(nil), t.takeFolded()...))
}

func (t *Trail) drain(batch []queued) []queued {
	for range len(t.waiting) {
		batch = append(batch, <-t.waiting)
	}
	return batch
}

// write tries until ctx ends, since in a cluster the journal may be between leaders.
func (t *Trail) write(ctx context.Context, batch []queued) {
	entries := make([]api.AuditEntry, len(batch))
	for i := range batch {
		entries[i] = batch[i].AuditEntry
	}
	drafts, err := draftsOf(entries)
	for len(drafts) > 0 {
		_, err = t.journal.Append(context.WithoutCancel(ctx), drafts[0])
		if err == nil {
			drafts = drafts[1:]
			continue
		}
		if ctx.Err() != nil {
			break
		}
		_ = delay.Sleep(ctx, retryDelay) // if ctx ends, there is one last try
	}
	if err != nil {
		t.log.Error("some of the last audit entries are only in this log", "reason", err)
	}
	for _, entry := range batch {
		if entry.stored != nil {
			close(entry.stored)
		}
	}
}

// draftsOf keeps the entries' order, so only neighbours of one subject share a record.
func draftsOf(entries []api.AuditEntry) (drafts []*store.Draft, err error) {
	for len(entries) > 0 {
		subject := subjectOf(&entries[0])
		var record []json.RawMessage
		for size := 0; size < recordSize && len(entries) > 0 && subjectOf(&entries[0]) == subject; entries = entries[1:] {
			content, err := json.Marshal(&entries[0])
			if err != nil {
				return nil, err
			}
			record, size = append(record, content), size+len(content)
		}
		draft, err := store.NewDraft(subject, record)
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, draft)
	}
	return drafts, nil
}

// takeOver copies the entries that are in the history. A crash may repeat a few, and loses none.
func (t *Trail) takeOver(ctx context.Context, s *store.Store) error {
	const entriesAtOnce = 500
	var taken uint64
	if _, err := s.Get(ctx, takenRow, &taken); err != nil {
		return err
	}
	for {
		var entries []api.AuditEntry
		for len(entries) < entriesAtOnce {
			record, err := s.Next(ctx, oldSubject, taken)
			if err != nil {
				return err
			} else if record == nil {
				break
			}
			var more []api.AuditEntry
			if err := record.Decode(&more); err != nil {
				return err
			}
			entries, taken = append(entries, more...), record.Place
		}
		drafts, err := draftsOf(entries)
		if err != nil || len(drafts) == 0 {
			return err
		}
		for _, draft := range drafts {
			if _, err := t.journal.Append(ctx, draft); err != nil {
				return err
			}
		}
		if err := s.Put(ctx, takenRow, taken); err != nil {
			return err
		}
	}
}

// EachInHistory visits the entries that the first release kept there, in order.
func EachInHistory(ctx context.Context, history *store.Journal, visit func(*api.AuditEntry)) error {
	return history.Each(ctx, oldSubject, func(record *store.Record) error {
		var entries []api.AuditEntry
		err := record.Decode(&entries)
		for i := range entries {
			visit(&entries[i])
		}
		return err
	})
}

// List returns the entries that a query chooses among those that visible admits.
func (t *Trail) List(ctx context.Context, query api.AuditQuery, visible func(*api.AuditEntry) bool) (listed []api.AuditEntry, err error) {
	from, err := t.journal.Start(ctx, query.After, query.Since)
	listed = []api.AuditEntry{}
	for after := from.Resume(); err == nil; {
		var record *store.Record
		var entries []api.AuditEntry
		record, err = t.journal.Next(ctx, "*.*", after)
		if record == nil || err != nil {
			break
		}
		after = record.Place
		err = record.Decode(&entries)
		for i, e := range entries {
			at, isNew := from.Item(record, i)
			if !isNew || !visible(&e) || !chooses(query, &e) {
				continue
			}
			e.Cursor = at.String()
			listed = append(listed, e)
			if len(listed) == query.Limit {
				return listed, nil
			}
		}
	}
	return listed, err
}

// chooses looks at the entry's own time, since a record that was restored is younger than its entries.
func chooses(query api.AuditQuery, e *api.AuditEntry) bool {
	return !e.Time.Before(query.Since) && (!query.Refused || IsRefusal(api.Code(e.Result))) && (query.User == "" || match.Glob(query.User, e.User))
}

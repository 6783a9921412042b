package events

import (
	"context"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/server/store"
)

// View is the history as one follower may see it.
type View interface {
	// Update reads one of a job's records, since its events are not stored a second time, and
	// finds the job. That is nil if it has expired, or is not to be seen.
	Update(ctx context.Context, record *store.Record) (*job.Job, *job.Update, error)
	// Sift returns what may be seen of other events.
	Sift(ctx context.Context, events []api.Event) []api.Event
}

// Follow sends events until ctx ends, or send fails. It first sends a bare
// cursor, so that a client which loses the stream misses nothing.
func (b *Bus) Follow(ctx context.Context, view View, query api.EventQuery, send func([]api.Event) error) error {
	at, err := b.start(ctx, query)
	if err == nil {
		err = send([]api.Event{{Cursor: at.String()}})
	}
	for after := at.Resume(); err == nil; {
		changed := b.store.Changed()
		var record *store.Record
		record, err = b.store.Next(ctx, "record.>", after)
		if err != nil || record == nil && query.NoFollow {
			break
		} else if record == nil {
			select {
			case <-changed:
				continue
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		var all, chosen []api.Event
		after = record.Place
		all, err = expand(ctx, view, record)
		for i, e := range all {
			if here, isNew := at.Item(record, i); isNew && (query.Tag == "" || match.Glob(query.Tag, e.Tag)) {
				e.Cursor = here.String()
				chosen = append(chosen, e)
			}
		}
		if len(chosen) > 0 {
			err = send(chosen)
		}
	}
	return err
}

func (b *Bus) start(ctx context.Context, query api.EventQuery) (store.Cursor, error) {
	if query.After != "" || !query.Since.IsZero() {
		return b.store.Start(ctx, query.After, query.Since)
	}
	_, last, err := b.store.Bounds(ctx)
	return store.After(last), err
}

func expand(ctx context.Context, view View, record *store.Record) (all []api.Event, err error) {
	if record.Subject == subject {
		err = record.Decode(&all)
		return view.Sift(ctx, all), err
	}
	j, update, err := view.Update(ctx, record)
	if j == nil {
		return nil, err
	}
	return api.JobEvents(j, update), nil
}

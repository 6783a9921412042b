package jobs

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/server/store"
)

// List returns the jobs that admit accepts, newest first. admit must apply query.Host, and may change the summary.
func (m *Manager) List(query api.JobQuery, admit func(*job.Summary) (bool, error)) ([]job.Summary, error) {
	m.prune()
	before := uint64(math.MaxUint64)
	if entry := m.indexed(query.Before); entry != nil {
		before = entry.Place
	} else if query.Before != "" {
		return nil, Unknown(query.Before)
	}
	hasFunction := func(name string) bool { return query.Function == "" || match.Glob(query.Function, name) }
	listed := []job.Summary{}
	for entry := m.previous(before); entry != nil; entry = m.previous(entry.Place) {
		isOtherUsers := query.User != "" && !match.Glob(query.User, entry.User)
		if entry.Time.Before(query.Since) || isOtherUsers || !slices.ContainsFunc(entry.Functions(), hasFunction) {
			continue
		}
		if r := m.find(entry.ID); r != nil {
			r.mu.Lock()
			entry = r.summarise()
			r.mu.Unlock()
		} else {
			entry = cmp.Or(m.indexed(entry.ID), entry) // it may have ended just now
		}
		if query.Running && entry.Done {
			continue
		}
		summary := entry.Summary
		if admitted, err := admit(&summary); err != nil {
			return nil, err
		} else if admitted {
			listed = append(listed, summary)
		}
		if len(listed) == query.Limit && query.Limit > 0 {
			break
		}
	}
	return listed, nil
}

// Head returns a job without its lists of hosts.
func (m *Manager) Head(id string) (*job.Job, error) {
	if entry := m.indexed(id); entry != nil {
		return &entry.Job, nil
	}
	return nil, Unknown(id)
}

// Outcomes returns each of a job's hosts with its outcome, which is empty until it has one.
func (m *Manager) Outcomes(ctx context.Context, id string) (map[string]event.Outcome, error) {
	outcomes := map[string]event.Outcome{}
	return outcomes, m.Store.Each(ctx, updatesPrefix+id, func(record *store.Record) error {
		var update struct { // job.Update without the results, which are costly to read
			Job      *struct{ Hosts []string }
			Released []string
			Returns  []struct {
				Host    string
				Outcome event.Outcome
			}
		}
		err := record.Decode(&update)
		if update.Job != nil {
			clear(outcomes) // of an expired job that had this id
			update.Released = append(update.Released, update.Job.Hosts...)
		}
		for _, host := range update.Released {
			outcomes[host] = ""
		}
		for _, r := range update.Returns {
			outcomes[r.Host] = r.Outcome
		}
		return err
	})
}

// Status returns all that is stored of a job. A ticket adds private results.
func (m *Manager) Status(ctx context.Context, id, ticket string) (*job.Status, error) {
	var status *job.Status
	var returns map[string]job.Return
	var released map[string]bool
	err := m.read(ctx, id, func(update *storedUpdate) {
		if update.Job != nil {
			status = &job.Status{Job: *update.Job, Returns: []job.Return{}, Running: []string{}, Waiting: []string{}}
			returns, released = map[string]job.Return{}, map[string]bool{}
		}
		if status.Play {
			status.Hosts = append(status.Hosts, update.Released...)
		}
		for _, host := range update.Released {
			released[host] = true
		}
		for _, r := range update.Returns {
			returns[r.Host] = r
		}
		status.Halt = cmp.Or(update.Halt, status.Halt)
		status.Halted = cmp.Or(update.Halted, status.Halted)
	})
	if err != nil {
		return nil, err
	}
	hosts := slices.Compact(slices.Sorted(slices.Values(status.Hosts)))
	if status.Play {
		status.Hosts = hosts
	}
	for _, host := range hosts {
		if r, has := returns[host]; has {
			status.Returns = append(status.Returns, r)
		} else if released[host] {
			status.Running = append(status.Running, host)
		} else {
			status.Waiting = append(status.Waiting, host)
		}
	}
	status.Done = len(status.Returns) == len(status.Hosts) && (status.Halt.IsSet() || !status.Play)
	m.secrets.restore(id, ticket, status.Returns)
	return status, nil
}

// Watch sends a job's updates after a cursor, the stored ones and then each as it
// happens, and last one that says Done.
func (m *Manager) Watch(ctx context.Context, id, ticket string, after uint64, send func(*job.Update) error) error {
	entry := m.indexed(id)
	if entry == nil {
		return Unknown(id)
	}
	for after = max(after, entry.Place-1); ; {
		var changed <-chan struct{}
		done, caughtUp := true, false
		if r := m.find(id); r != nil {
			r.mu.Lock()
			done = r.done()
			caughtUp = r.last <= after
			changed = r.changed
			r.mu.Unlock()
		}
		var record *store.Record
		var err error
		if !caughtUp {
			record, err = m.Store.Next(ctx, updatesPrefix+id, after)
		}
		switch {
		case err != nil:
			return err
		case record == nil && done:
			return send(&job.Update{Cursor: after, Done: true})
		case record == nil:
			select {
			case <-changed:
				continue
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		case after < entry.Place && record.Place > entry.Place:
			return Unknown(id) // its first record has expired
		}
		update, err := decodeUpdate(record)
		m.secrets.restore(id, ticket, update.Returns)
		if err == nil {
			err = send(update.Update)
		}
		after = record.Place
		if err != nil {
			return err
		}
	}
}

// Update reads one of a job's records, and finds the job. That is nil if it has expired.
func (m *Manager) Update(_ context.Context, record *store.Record) (*job.Job, *job.Update, error) {
	update, err := decodeUpdate(record)
	if err != nil || update.Job != nil {
		return update.Job, update.Update, err
	}
	if entry := m.indexed(strings.TrimPrefix(record.Subject, updatesPrefix)); entry != nil && entry.Place < record.Place {
		return &entry.Job, update.Update, nil
	}
	return nil, nil, nil
}

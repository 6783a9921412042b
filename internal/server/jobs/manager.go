// Package jobs sees each job through: it is on the disk before any host hears of
// it, and every host ends with one outcome, whatever is restarted on the way.
//
// A job's record is a series of job.Update in the history. The job's state is
// what those add up to, both as it runs and after a restart.
package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/fleet"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/delay"
)

// The subjects of a job's records, followed by its id.
const (
	updatesPrefix = "record.job."
	// A summary is written when a job is done, so that starting up need not read the rest.
	summaryPrefix = "summary."
)

const (
	// startWindow is how long after its release a host may still start. It covers
	// a restart of the server, and the return of a large fleet.
	startWindow = job.StartWindow
	// maxLargeReturns bounds, in bytes, the large returns that are on their way to the disk.
	maxLargeReturns = 4 * job.MaxReturn
	pruneInterval   = time.Minute
)

// Options are what a manager works with.
type Options struct {
	Store *store.Store
	Fleet *fleet.Fleet
	// Modules say which functions have secret arguments or results.
	Modules *module.Registry
	Keep    store.Retention
	// Returners names the server's own.
	Returners []string
	// Restored is when the store was made from a backup. A job from before then must not go on.
	Restored time.Time
	// Timeout is that of a job which has none.
	Timeout job.Seconds
	Log     *slog.Logger
}

// Manager is safe for concurrent use.
type Manager struct {
	Options
	ctx     context.Context
	running sync.WaitGroup
	room    *semaphore.Weighted
	secrets liveResults
	// loading lets one at a time reopen a job that was done.
	loading sync.Mutex
	// recording has a mutex for each host that has sent a Record.
	recording sync.Map

	mu     sync.Mutex
	open   map[string]*run
	index  map[string]*indexed // a nil entry reserves an id
	order  []placed            // the index, oldest first
	lastID time.Time
	// uncertain has the error of each job whose first record may or may not be stored.
	uncertain map[string]error
	// unconfirmed has the index's Unconfirmed that are not empty, by job.
	unconfirmed map[string][]string
	totals      Totals
}

// Open reads the history, and takes up the jobs that were not done. They run until ctx ends.
func Open(ctx context.Context, options Options) (*Manager, error) {
	m := &Manager{Options: options, ctx: ctx, room: semaphore.NewWeighted(maxLargeReturns), open: map[string]*run{}, index: map[string]*indexed{}}
	m.unconfirmed = map[string][]string{}
	m.totals.Outcomes = map[event.Outcome]int{}
	err := m.Store.Each(ctx, summaryPrefix+"*", func(record *store.Record) error {
		entry := new(indexed)
		m.index[strings.TrimPrefix(record.Subject, summaryPrefix)] = entry
		return record.Decode(entry)
	})
	if err != nil {
		return nil, err
	}
	for id, entry := range m.index {
		m.order = append(m.order, placed{entry.Place, id})
		m.noteUnconfirmed(entry)
	}
	slices.SortFunc(m.order, func(a, b placed) int { return a.compare(b.place) })
	subjects, err := m.Store.Subjects(ctx, updatesPrefix+"*")
	if err != nil {
		return nil, err
	}
	for _, subject := range subjects {
		if id := strings.TrimPrefix(subject, updatesPrefix); m.indexed(id) == nil {
			if _, err := m.reopen(ctx, id); err != nil && api.CodeOf(err) != api.UnknownJob {
				return nil, err
			}
		}
	}
	m.prune()
	m.running.Go(func() {
		for delay.Sleep(ctx, pruneInterval) == nil {
			m.prune()
		}
	})
	return m, nil
}

// Wait returns once the context has ended, and no job is writing.
func (m *Manager) Wait() { m.running.Wait() }

func (m *Manager) find(id string) *run {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.open[id]
}

// Totals count what has been stored since the manager was opened.
type Totals struct {
	Jobs     int
	Outcomes map[event.Outcome]int
}

// Totals returns a copy.
func (m *Manager) Totals() Totals {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Totals{m.totals.Jobs, maps.Clone(m.totals.Outcomes)}
}

func (m *Manager) count(stored *job.Update) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if stored.Job != nil {
		m.totals.Jobs++
	}
	for _, r := range stored.Returns {
		m.totals.Outcomes[r.Outcome]++
	}
}

// OpenCount is how many jobs are not done.
func (m *Manager) OpenCount() int { return len(m.allOpen()) }

func (m *Manager) allOpen() []*run {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.open))
}

// Unknown is the error for a job that is not kept, or not to be seen.
func Unknown(id string) error {
	return api.Errorf(api.UnknownJob, "there is no job %.80q, or it is no longer kept: `drover jobs list` shows those that are", id)
}

// read passes each of a job's stored updates to visit.
func (m *Manager) read(ctx context.Context, id string, visit func(*storedUpdate)) error {
	if job.CheckID(id) != nil {
		return Unknown(id)
	}
	begun := false
	err := m.Store.Each(ctx, updatesPrefix+id, func(record *store.Record) error {
		update, err := decodeUpdate(record)
		// What precedes a job's first record is left from an expired one of that id.
		begun = begun || update.Job != nil
		if err == nil && begun {
			visit(update)
		}
		return err
	})
	if err == nil && !begun {
		return Unknown(id)
	}
	return err
}

// storedUpdate is an update as the history has it.
type storedUpdate struct {
	*job.Update
	// TicketDigest, in a job's first, lets its client have the private results that arrive after a restart.
	TicketDigest string `json:"ticket_digest,omitempty"`
}

func decodeUpdate(record *store.Record) (*storedUpdate, error) {
	update := &storedUpdate{Update: new(job.Update)}
	err := record.Decode(update)
	update.Cursor = record.Place
	update.Upgrade()
	return update, err
}

// reopen returns a job's run, which it rebuilds from the history if need be.
func (m *Manager) reopen(ctx context.Context, id string) (*run, error) {
	m.loading.Lock()
	defer m.loading.Unlock()
	if r := m.find(id); r != nil {
		return r, nil
	}
	var r *run
	err := m.read(ctx, id, func(update *storedUpdate) {
		if update.Job != nil {
			r = m.newRun(update.Job)
		}
		if update.TicketDigest != "" {
			m.secrets.open(id, update.TicketDigest)
		}
		r.apply(update.Update)
	})
	if err != nil {
		return nil, err
	}
	if stored := m.indexed(id); stored != nil {
		r.summarised = stored.Last
	}
	r.recover()
	m.launch(r)
	return r, nil
}

func (m *Manager) launch(r *run) {
	r.mu.Lock()
	entry := r.summarise()
	r.mu.Unlock()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.open[r.job.ID] = r
	m.enter(entry)
	m.running.Go(r.drive)
}

// reserve returns an id that is free, and the job's time.
func (m *Manager) reserve(wanted string) (string, time.Time, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for {
		now := time.Now().UTC().Truncate(time.Microsecond)
		if !now.After(m.lastID) && m.lastID.Sub(now) < time.Second {
			now = m.lastID.Add(time.Microsecond)
		}
		m.lastID = now
		id := cmp.Or(wanted, job.NewID(now))
		if _, taken := m.index[id]; !taken {
			m.index[id] = nil
			return id, now, nil
		} else if err := m.uncertain[wanted]; err != nil {
			return "", now, err
		} else if wanted != "" {
			return "", now, api.Errorf(api.DuplicateJob, "there is a job %s already, so this one was not started", id)
		}
	}
}

// markUncertain keeps an id taken, since its job may yet be found on a disk. Whoever asks for
// it again gets the same error: to be told that the job exists could be untrue.
func (m *Manager) markUncertain(id string, cause error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.uncertain == nil {
		m.uncertain = map[string]error{}
	}
	const format = "job %[1]s was not seen to be stored, and may yet start; `drover jobs show %[1]s` will tell: %[2]v"
	m.uncertain[id] = api.Errorf(api.Interrupted, format, id, cause)
	return m.uncertain[id]
}

// draftOf encodes an update. A return that cannot be encoded is replaced by one that says so, or its job would never end.
func draftOf(id string, update *storedUpdate) (*store.Draft, error) {
	draft, err := store.NewDraft(updatesPrefix+id, update)
	if err == nil {
		return draft, nil
	}
	for i, r := range update.Returns {
		if _, err := json.Marshal(r); err != nil {
			message := "the job ran, but its result cannot be stored: " + err.Error()
			update.Returns[i] = job.Return{Host: r.Host, Outcome: event.Failed, Message: message, Time: r.Time}
		}
	}
	return store.NewDraft(updatesPrefix+id, update)
}

// append stores an update, and sets its cursor. Unless it is a job's first, of
// which nobody has heard, it tries until that works or the server stops.
func (m *Manager) append(id string, update *storedUpdate) error {
	draft, err := draftOf(id, update)
	if err != nil {
		return fmt.Errorf("job %s cannot be stored: %w", id, err)
	}
	if update.Job != nil {
		// Were this cut short, a job that its client was told had failed could be there after a restart.
		update.Cursor, err = m.Store.Append(context.WithoutCancel(m.ctx), draft)
		return err
	}
	for {
		update.Cursor, err = m.Store.Append(m.ctx, draft)
		if err == nil || m.ctx.Err() != nil {
			return err
		}
		m.Log.Error("a job waits for the store", "job", id, "reason", err)
		if delay.Sleep(m.ctx, 2*time.Second) != nil {
			return errors.Join(err, m.ctx.Err())
		}
	}
}

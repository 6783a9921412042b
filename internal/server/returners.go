package server

import (
	"context"
	"maps"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/salt/returner"
	"example.com/drover/internal/salt/returner/pgjsonb"
	"example.com/drover/internal/server/jobs"
	"example.com/drover/internal/server/store"
)

const (
	// cursorRows say how far in the history each returner has got.
	cursorRows = "returner"
	// owedRows say where in it a returner's outage began.
	owedRows = "owed"
)

// readReturners also returns the settings that are not theirs.
func readReturners(raw *value.Dict, from string) (map[string]returner.Sink, *value.Dict, error) {
	kinds := returner.Kinds()
	kinds["pgjsonb"] = pgjsonb.Kind()
	return returner.Configure(raw, from, kinds)
}

func (c *Config) returnerNames() []string { return slices.Sorted(maps.Keys(c.sinks)) }

func (c *Config) checkJobCache(raw *value.Dict) error {
	for i, name := range c.JobCache {
		c.JobCache[i] = strings.TrimSpace(name)
		if c.sinks[c.JobCache[i]] == nil {
			return raw.PositionOf("ext_job_cache").Errorf("ext_job_cache names %q, which is not under `returners`", name)
		}
	}
	return nil
}

// historyFeed is the returner.Feed of a server. The history has nothing secret, so neither has this.
type historyFeed struct {
	*store.Store
	jobs *jobs.Manager
	// always are the returners of every job.
	always []string
}

func (h *historyFeed) Next(ctx context.Context, after uint64) (*returner.Entry, error) {
	record, err := h.Store.Next(ctx, "record.job.*", after)
	if record == nil || err != nil {
		return nil, err
	}
	j, update, err := h.jobs.Update(ctx, record)
	if j == nil || len(update.Returns) == 0 || len(j.Returners)+len(h.always) == 0 {
		return &returner.Entry{Place: record.Place}, err
	}
	entry := returner.NewEntry(j, update.Returns)
	entry.Place = record.Place
	entry.Returners = slices.Concat(j.Returners, h.always)
	return entry, nil
}

// Cursor starts a new returner at the end of the history.
func (h *historyFeed) Cursor(ctx context.Context, name string) (place uint64, err error) {
	if found, err := h.Get(ctx, store.Key(cursorRows, name), &place); found || err != nil {
		return place, err
	}
	if _, place, err = h.Bounds(ctx); err != nil {
		return 0, err
	}
	return place, h.Advance(ctx, name, place)
}

func (h *historyFeed) Advance(ctx context.Context, name string, place uint64) error {
	return h.Put(ctx, store.Key(cursorRows, name), place)
}

var _ returner.Expiring = (*historyFeed)(nil)

func (h *historyFeed) Oldest(ctx context.Context) (uint64, error) {
	first, _, err := h.Bounds(ctx)
	return first, err
}

func (h *historyFeed) Owed(ctx context.Context, name string) (place uint64, err error) {
	_, err = h.Get(ctx, store.Key(owedRows, name), &place)
	return place, err
}

func (h *historyFeed) SetOwed(ctx context.Context, name string, place uint64) error {
	return h.Put(ctx, store.Key(owedRows, name), place)
}

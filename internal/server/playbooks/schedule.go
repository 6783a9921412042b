package playbooks

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/robfig/cron/v3"

	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/store"
	"example.com/drover/internal/sys/delay"
)

const (
	lastRunRows = "played"
	driftRows   = "drift"
	// maxPause bounds a wait, since the clock may be set meanwhile.
	maxPause = time.Minute
)

// Entry is one of the server's `schedule`.
type Entry struct {
	Playbook string  `arg:"playbook,required"`
	Env      string  `arg:"saltenv"`
	Target   string  `arg:"tgt" default:"*"`
	Match    string  `arg:"tgt_type"`
	Check    bool    `arg:"check" alias:"test"`
	Enabled  bool    `arg:"enabled" default:"true"`
	Cron     string  `arg:"cron"`
	Seconds  float64 `arg:"seconds"`
	Minutes  float64 `arg:"minutes"`
	Hours    float64 `arg:"hours"`
	Days     float64 `arg:"days"`

	name  string
	times cron.Schedule
}

// Entries reads the setting `schedule`, and leaves out what is not enabled.
func (p *Player) Entries(settings *value.Dict) (entries []*Entry, err error) {
	for name := range settings.Fields() {
		e := &Entry{name: name}
		err := schema.Decode(name, settings.Dict(name), e)
		every := job.Seconds(e.Seconds + 60*(e.Minutes+60*(e.Hours+24*e.Days))).Duration()
		e.times = cron.Every(every)
		switch {
		case err != nil:
		case e.Cron != "" && every == 0:
			e.times, err = cron.ParseStandard(e.Cron)
		case e.Cron != "" || every < time.Second:
			err = errors.New("give cron, or an interval of at least a second")
		}
		if err == nil {
			_, _, err = p.find(e.play())
		}
		if err != nil {
			return nil, settings.PositionOf(name).Errorf("schedule: %s: %w", name, err)
		} else if e.Enabled {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func (e *Entry) play() *Play {
	return &Play{User: "schedule " + e.name, Playbook: e.Playbook, Env: e.Env, Target: job.Target{Expression: e.Target, Match: e.Match}, Check: e.Check}
}

// Keep runs an entry whenever it is due, until ctx ends. Each run is on record before
// it starts, so no restart or change of leader repeats it; one that they delay is made up.
func (p *Player) Keep(ctx context.Context, s *store.Store, e *Entry) {
	var last time.Time
	if e.Cron != "" {
		last = time.Now()
	}
	// Before a run is on record, so that it is still made up if this term ends meanwhile.
	p.Fleet.AwaitReturn(ctx, e.play().Target)
	if ctx.Err() != nil {
		return
	}
	row := store.Key(lastRunRows, e.name)
	_, err := s.Get(ctx, row, &last)
	if err != nil && ctx.Err() == nil {
		p.Log.Error("an entry of the schedule does not run until the server restarts", "schedule", e.name, "reason", err)
	}
	for pause := time.Duration(0); err == nil; {
		if delay.Sleep(ctx, pause) != nil {
			return
		}
		if time.Until(last) > time.Hour { // the clock was far ahead
			last = time.Now()
		}
		due := e.times.Next(last)
		pause = min(time.Until(due), maxPause)
		if due.IsZero() {
			pause = maxPause // a day that never comes
		} else if pause <= 0 {
			last = time.Now()
			if s.Put(ctx, row, last) == nil { // otherwise the jobs' own errors say what is wrong
				err = noteDrift(ctx, s, e, p.Run(e.play()))
			}
		}
		if err != nil && ctx.Err() == nil {
			p.Log.Error("drift is not recorded", "schedule", e.name, "reason", err)
			err = nil
		}
	}
}

// noteDrift writes only what has changed. A run that is no check has mended the hosts that it changed.
func noteDrift(ctx context.Context, s *store.Store, e *Entry, differences map[string][]string) error {
	known, err := Drift(ctx, s)
	last := map[string][]string{}
	for _, d := range known {
		if d.Playbook == e.Playbook {
			last[d.Host] = d.Tasks
		}
	}
	for host, tasks := range differences {
		switch row := store.Key(driftRows, e.Playbook+" "+host); {
		case err != nil:
		case (!e.Check || len(tasks) == 0) && last[host] != nil:
			err = s.Delete(ctx, row)
		case e.Check && !slices.Equal(tasks, last[host]):
			err = s.Put(ctx, row, api.Drift{Host: host, Playbook: e.Playbook, Tasks: tasks, Since: time.Now().UTC()})
		}
	}
	return err
}

// Drift lists what the last check of each playbook would have changed, by host.
func Drift(ctx context.Context, s *store.Store) ([]api.Drift, error) {
	all := []api.Drift{}
	err := store.Rows(ctx, s, driftRows, func(d *api.Drift) { all = append(all, *d) })
	slices.SortFunc(all, func(a, b api.Drift) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Playbook, b.Playbook))
	})
	return all, err
}

// Package schedule runs functions on a host at set times.
//
// Intervals count elapsed time, so setting the clock does not move them. Times
// of the calendar follow the clock.
package schedule

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"path/filepath"
	"sync"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/saltutil/entrylist"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/sys/statefile"
)

const (
	format = 1
	// clockCheckInterval is how soon a change of the clock is noticed while waiting for a calendar time.
	clockCheckInterval = time.Minute
	// grace is how late a missed calendar time is still run.
	grace = time.Hour
	// If the clock goes back by more than correction, it was wrong, and the next runs are computed afresh.
	correction = 3 * time.Hour
	// minKept is the shortest interval that is worth a write to the disk for each run.
	minKept = time.Minute
)

// Options are what a scheduler works with.
type Options struct {
	// Dir is the agent's folder, and Config its configuration.
	Dir    string
	Config *value.Dict
	// Check refuses a call that cannot run here. Unless strict, a function that may yet be synced passes.
	Check func(call *job.Call, strict bool) error
	// Run does a task, and returns when it has ended.
	Run func(*Task)
	// Clock is the time of day, in the host's zone.
	Clock func() time.Time
	Log   *slog.Logger
}

// Scheduler is safe for concurrent use.
type Scheduler struct {
	options Options
	Roster  *entrylist.Roster

	mu      sync.Mutex
	ctx     context.Context // nil until Start
	slots   map[string]*slot
	marks   map[string]mark // as they are on the disk
	running map[string]int
	timer   *time.Timer
}

// Open reads the entries, and runs none before Start.
func Open(options Options) (s *Scheduler, err error) {
	s = &Scheduler{options: options, running: map[string]int{}}
	s.Roster, err = entrylist.Open(entrylist.Options{
		Key: "schedule", Path: filepath.Join(options.Dir, "schedule.json"), Check: s.check, Changed: s.reload, Log: options.Log,
	}, options.Config)
	if err == nil {
		_, err = statefile.Load(s.marksPath(), format, &s.marks)
	}
	return s, err
}

func (s *Scheduler) marksPath() string { return filepath.Join(s.options.Dir, "schedule-times.json") }

func (s *Scheduler) now() time.Time { return s.options.Clock().Round(0) }

func (s *Scheduler) check(name string, config any, origin entrylist.Origin) error {
	now := s.now()
	p, err := parse(name, config, now.Location())
	if err != nil {
		return err
	}
	if origin == entrylist.RunTime && p.calendar != nil && p.next(now).IsZero() {
		return errors.New("its time has passed: the host's clock says " + now.Format(time.RFC3339))
	}
	return s.options.Check(&p.Calls[0], origin == entrylist.RunTime)
}

// Start begins to run entries, until ctx ends. Stop must follow.
func (s *Scheduler) Start(ctx context.Context) {
	s.mu.Lock()
	s.ctx = ctx
	s.mu.Unlock()
	s.reload()
}

// Stop stores where the intervals stand, since the clock may have been set since their last run.
func (s *Scheduler) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ctx = nil
	if s.timer != nil {
		s.timer.Stop()
	}
	now := s.now()
	for _, sl := range s.slots {
		sl.follow(now)
	}
	s.save()
}

func (s *Scheduler) reload() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx == nil {
		return
	}
	entries, enabled := s.Roster.Entries()
	now, slots := s.now(), map[string]*slot{}
	for _, entry := range entries {
		p, err := parse(entry.Name, entry.Config, now.Location())
		if err != nil {
			s.options.Log.Error("a stored entry of the schedule is left out", "name", entry.Name, "reason", err)
			continue
		}
		p.FromPillar = entry.Origin == entrylist.Pillar
		sl := s.slots[entry.Name]
		if sl == nil || sl.Timing != p.timing {
			isNew := sl == nil
			sl = resume(p, s.marks[entry.Name], now)
			sl.starting = isNew && p.runOnStart
		} else if !sl.enabled {
			sl.take(now, s.options.Log) // what fell due while it was disabled is not owed
		}
		sl.plan = p
		sl.enabled = enabled && entry.Enabled
		slots[entry.Name] = sl
	}
	s.slots = slots
	s.runDue()
}

// runDue starts what is due, and sets the timer. It needs s.mu.
func (s *Scheduler) runDue() {
	if s.ctx == nil || s.ctx.Err() != nil {
		return
	}
	began := time.Now()
	now := s.now()
	sleep := century
	var due []*plan
	for _, sl := range s.slots {
		if isDue := sl.take(now, s.options.Log); (isDue || sl.starting) && sl.enabled && sl.allows(now) {
			due = append(due, sl.plan)
		}
		sl.starting = false
		if wait, isAwaited := sl.wait(now); isAwaited && sl.enabled {
			sleep = min(sleep, wait)
			if sl.every == 0 {
				sleep = min(sleep, clockCheckInterval)
			}
		}
	}
	s.save() // first, so that a run which restarts the host is not repeated
	for _, p := range due {
		if !s.launch(p) {
			s.options.Log.Info("a scheduled run is skipped, since maxrunning are still at work", "name", p.Name)
		}
	}
	if s.timer != nil {
		s.timer.Stop()
	}
	if sleep < century {
		s.timer = time.AfterFunc(sleep-time.Since(began), func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.runDue()
		})
	}
}

// launch needs s.mu.
func (s *Scheduler) launch(p *plan) bool {
	if s.running[p.Name] >= p.maxRunning {
		return false
	}
	s.running[p.Name]++
	go func() {
		s.options.Run(&p.Task)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.running[p.Name]--
		if s.running[p.Name] == 0 {
			delete(s.running, p.Name)
		}
	}()
	return true
}

// save needs s.mu.
func (s *Scheduler) save() {
	marks := map[string]mark{}
	for name, sl := range s.slots {
		if sl.every >= minKept || sl.calendar != nil {
			marks[name] = sl.mark
		}
	}
	if maps.Equal(marks, s.marks) {
		return
	}
	s.marks = marks
	if err := statefile.Save(s.marksPath(), format, marks); err != nil {
		s.options.Log.Error("the schedule may repeat a run after a restart", "reason", err)
	}
}

package schedule

import (
	"fmt"
	"time"

	"example.com/drover/internal/module/saltutil/entrylist"
)

// List implements schedules.Scheduler.
func (s *Scheduler) List() *entrylist.Roster { return s.Roster }

// Next implements schedules.Scheduler.
func (s *Scheduler) Next(name string) (time.Time, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sl, now := s.slots[name], s.now()
	if sl == nil {
		return time.Time{}, s.Roster.Missing(name)
	}
	if wait, isAwaited := sl.wait(now); isAwaited && sl.enabled {
		return now.Add(wait), nil
	}
	return time.Time{}, nil
}

// RunNow implements schedules.Scheduler.
func (s *Scheduler) RunNow(name string, force, dry bool) error {
	entry, _ := s.Roster.Find(name)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch sl := s.slots[name]; {
	case sl == nil:
		return s.Roster.Missing(name)
	case !entry.Enabled && !force:
		return fmt.Errorf("%s is disabled: enable it, or give force=True", name)
	case !dry && !s.launch(sl.plan):
		return fmt.Errorf("%s is running already, as often as its maxrunning allows", name)
	}
	return nil
}

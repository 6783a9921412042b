package schedule

import (
	"log/slog"
	"time"
)

// mark is an entry's stored progress, in wall clock time.
type mark struct {
	Timing string        `json:"timing"`
	Due    time.Time     `json:"due,omitzero"` // without the splay; zero if it never is
	Splay  time.Duration `json:"splay,omitempty"`
	// Set is when Due was worked out, and Ran is the Due of the last run.
	Set time.Time `json:"set"`
	Ran time.Time `json:"ran,omitzero"`
}

type slot struct {
	*plan
	mark
	// deadline is an interval's Due in elapsed time.
	deadline time.Time
	enabled  bool
	starting bool // run_on_start is still owed
}

// resume goes on from a stored mark, if that is for the same times.
func resume(p *plan, stored mark, now time.Time) *slot {
	sl := &slot{plan: p, mark: stored, deadline: time.Now()}
	if stored.Timing != p.timing {
		sl.mark = mark{Timing: p.timing}
		sl.advance(now, now)
	} else if p.every > 0 {
		sl.deadline = sl.deadline.Add(min(max(stored.Due.Sub(now), -sl.Splay), p.every))
	}
	return sl
}

// advance sets the next run, which for a calendar is the first after from.
func (sl *slot) advance(now, from time.Time) {
	sl.Set, sl.Splay = now, sl.splay()
	if sl.every == 0 {
		sl.Due = sl.next(from)
		if !sl.Due.IsZero() && sl.Due.Equal(sl.Ran) {
			sl.Due = sl.next(sl.Due.In(now.Location()))
		}
		return
	}
	sl.deadline = sl.deadline.Add(sl.every)
	if time.Until(sl.deadline) <= 0 {
		sl.deadline = time.Now().Add(sl.every)
	}
	sl.Due = now.Add(time.Until(sl.deadline))
}

// follow adjusts the next run after the clock has been set.
func (sl *slot) follow(now time.Time) {
	if due := now.Add(time.Until(sl.deadline)); sl.every > 0 && due.Sub(sl.Due).Abs() > time.Second {
		sl.Due = due
	} else if sl.every == 0 && sl.Set.Sub(now) > correction {
		sl.advance(now, now)
	}
}

// wait is the time until the next run, if there is one.
func (sl *slot) wait(now time.Time) (time.Duration, bool) {
	if sl.every > 0 {
		return time.Until(sl.deadline) + sl.Splay, true
	}
	return sl.Due.Add(sl.Splay).Sub(now), !sl.Due.IsZero()
}

// take reports whether a run is due, and moves on if so. Many that were missed count as one.
func (sl *slot) take(now time.Time, log *slog.Logger) bool {
	sl.follow(now)
	wait, isAwaited := sl.wait(now)
	if isAwaited && sl.every == 0 && -wait > grace {
		if sl.enabled {
			log.Warn("a scheduled run was missed: the agent was not running, or the clock was set", "name", sl.Name, "due", sl.Due)
		}
		sl.advance(now, now.Add(-grace))
		wait, isAwaited = sl.wait(now)
	}
	if !isAwaited || wait > 0 {
		return false
	}
	sl.Ran = sl.Due
	sl.advance(now, now)
	return true
}

package schedule

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/saltutil/schedules"
	"example.com/drover/internal/protocol/job"
)

const century = 100 * 365 * 24 * time.Hour

// Task is the work that an entry runs when it is due.
type Task struct {
	Name string
	job.Work
	Metadata *value.Dict
	// ReturnJob says that the result is for the job history.
	ReturnJob, NoLog bool
	// FromPillar says that the arguments are as secret as the pillar is.
	FromPillar bool
}

// plan is a parsed entry. It has either an interval, in every, or a calendar.
type plan struct {
	Task
	every              time.Duration
	calendar           []occasions
	minSplay, maxSplay time.Duration
	windows            []window
	maxRunning         int
	runOnStart         bool
	// timing identifies when the plan runs, so that an edit to anything else keeps its next run.
	timing string
}

func parse(name string, config any, zone *time.Location) (*plan, error) {
	given, isDict := config.(*value.Dict)
	if !isDict {
		return nil, errors.New("an entry must be `key: value` lines, with a function and a time")
	}
	var s schedules.Settings
	if err := schedules.Schema().Decode(given, &s, nil); err != nil {
		return nil, err
	}
	if s.MaxRunning < 1 {
		return nil, errors.New("maxrunning must be at least 1")
	}
	call := job.Call{Function: s.Function, Kwargs: s.Kwargs}
	if s.Args != nil {
		call.Args = value.NewList(value.AsList(s.Args)...)
	}
	p := &plan{
		Task: Task{
			Name: name, Work: job.Work{Calls: []job.Call{call}, Returners: s.Returners},
			Metadata: s.Metadata, ReturnJob: s.ReturnJob, NoLog: s.NoLog,
		},
		maxRunning: s.MaxRunning, runOnStart: s.RunOnStart,
	}
	if err := errors.Join(p.readTimes(&s, zone), p.readSplay(s.Splay), p.readWindows(&s, zone)); err != nil {
		return nil, err
	}
	p.timing = fmt.Sprintf("%v|%s|%s|%s|%v-%v", p.every, s.Cron, value.Str(s.When), s.Once, p.minSplay, p.maxSplay)
	return p, nil
}

func (p *plan) readTimes(s *schedules.Settings, zone *time.Location) error {
	seconds, ways := s.Seconds+60*s.Minutes+3600*s.Hours+86400*s.Days, 0
	for _, isUsed := range []bool{seconds != 0, s.Cron != "", s.When != nil, s.Once != ""} {
		if isUsed {
			ways++
		}
	}
	switch {
	case ways > 1 || ways == 0 && !s.RunOnStart:
		return errors.New("give one of: an interval in seconds, minutes, hours and days; cron; when; once")
	case seconds != 0 && !(seconds >= 1 && seconds <= century.Seconds()):
		return errors.New("the interval must be between a second and a century")
	case s.Cron != "":
		times, err := parseCron(s.Cron)
		p.calendar = []occasions{times}
		return err
	case s.Once != "":
		at, err := parseOnce(s.Once, s.OnceFormat, zone)
		p.calendar = []occasions{only(at)}
		return err
	case s.When != nil:
		for _, text := range value.AsList(s.When) {
			times, err := parseWhen(value.Str(text), zone)
			if err != nil {
				return fmt.Errorf("when: %w", err)
			}
			p.calendar = append(p.calendar, times)
		}
	}
	p.every = job.Seconds(seconds).Duration()
	return nil
}

func (p *plan) readSplay(splay any) error {
	if splay == nil {
		return nil
	}
	var from any = int64(0)
	if bounds, isDict := splay.(*value.Dict); isDict && bounds.Len() == 2 {
		from, splay = bounds.Get("start"), bounds.Get("end")
	}
	start, startErr := value.ToFloat(from)
	end, endErr := value.ToFloat(splay)
	if startErr != nil || endErr != nil || !(0 <= start && start <= end) {
		return errors.New("splay must be seconds, or a start and an end in seconds, in that order")
	}
	p.minSplay = job.Seconds(start).Duration()
	p.maxSplay = job.Seconds(end).Duration()
	return nil
}

func (p *plan) splay() time.Duration { return p.minSplay + rand.N(p.maxSplay-p.minSplay+1) }

// next returns the calendar's first time after t, or zero.
func (p *plan) next(t time.Time) (first time.Time) {
	for _, times := range p.calendar {
		if at := times(t); !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// window reports whether a run may start at a time.
type window func(time.Time) bool

func (p *plan) allows(t time.Time) bool {
	for _, isOpen := range p.windows {
		if !isOpen(t) {
			return false
		}
	}
	return true
}

func (p *plan) readWindows(s *schedules.Settings, zone *time.Location) error {
	if s.After != "" {
		after, err := parseMoment(s.After, zone)
		if err != nil {
			return fmt.Errorf("after: %w", err)
		}
		p.windows = append(p.windows, func(t time.Time) bool { return !t.Before(after.on(t)) })
	}
	if s.Until != "" {
		until, err := parseMoment(s.Until, zone)
		if err != nil {
			return fmt.Errorf("until: %w", err)
		}
		p.windows = append(p.windows, func(t time.Time) bool { return t.Before(until.on(t)) })
	}
	if s.Range == nil {
		return nil
	}
	var bounds struct {
		Start  string `arg:"start,required"`
		End    string `arg:"end,required"`
		Invert bool   `arg:"invert"`
	}
	if err := schema.Decode("range", s.Range, &bounds); err != nil {
		return fmt.Errorf("range: %w", err)
	}
	start, startErr := parseMoment(bounds.Start, zone)
	end, endErr := parseMoment(bounds.End, zone)
	switch err := errors.Join(startErr, endErr); {
	case err != nil:
		return fmt.Errorf("range: %w", err)
	case start.isDaily != end.isDaily || !start.isDaily && !end.After(start.Time):
		return errors.New("range: give two times of day, or two dates with the earlier first")
	}
	p.windows = append(p.windows, func(t time.Time) bool {
		hasBegun := !t.Before(start.on(t))
		hasEnded := t.After(end.on(t))
		if end.Before(start.Time) { // over midnight
			return (hasBegun || !hasEnded) != bounds.Invert
		}
		return (hasBegun && !hasEnded) != bounds.Invert
	})
	return nil
}

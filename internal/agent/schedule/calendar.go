package schedule

import (
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"example.com/drover/internal/lang/pytime"
)

// occasions returns the first of some times that is after t, in t's zone, or zero if none is.
type occasions func(t time.Time) time.Time

func only(at time.Time) occasions {
	return func(t time.Time) time.Time {
		if at.After(t) {
			return at
		}
		return time.Time{}
	}
}

func parseCron(text string) (occasions, error) {
	fields := strings.Fields(text)
	if len(fields) == 5 {
		fields[4] = sundayAsZero(fields[4])
	} else if len(fields) != 1 || !strings.HasPrefix(fields[0], "@") {
		return nil, fmt.Errorf("cron: %q must have five fields, or be a word such as @daily", text)
	}
	parsed, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf("cron: %q: %w", text, err)
	}
	if parsed.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return nil, fmt.Errorf("cron: %q names a day that never comes", text)
	}
	if len(fields) == 5 && strings.HasPrefix(fields[1], "*") || fields[0] == "@hourly" {
		return parsed.Next, nil
	}
	return byWallClock(parsed), nil
}

// sundayAsZero rewrites the 7 that cron takes and the parser does not.
func sundayAsZero(days string) string {
	parts := strings.Split(days, ",")
	for i, part := range parts {
		if from, isRange := strings.CutSuffix(part, "-7"); part == "7" || from == "7" {
			parts[i] = "0"
		} else if isRange {
			parts[i] = from + "-6,0"
		}
	}
	return strings.Join(parts, ",")
}

// byWallClock makes a time of day occur exactly once, even on the days when summer time begins and ends.
func byWallClock(times cron.Schedule) occasions {
	return func(t time.Time) time.Time {
		for wall := times.Next(sameWallClock(t, time.UTC)); !wall.IsZero(); wall = times.Next(wall) {
			if at := sameWallClock(wall, t.Location()); at.After(t) {
				return at
			}
		}
		return time.Time{}
	}
}

// sameWallClock returns the instant at which clocks in zone read as t does. If summer time skips that
// reading, it returns the instant that would have had it.
func sameWallClock(t time.Time, zone *time.Location) time.Time {
	in := func(t time.Time, zone *time.Location) time.Time {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, zone)
	}
	at := in(t, zone)
	return at.Add(max(in(t, time.UTC).Sub(in(at, time.UTC)), 0))
}

// moment is a date with a time, or a time of any day.
type moment struct {
	time.Time
	isDaily bool
}

func (m moment) on(day time.Time) time.Time {
	if !m.isDaily {
		return m.Time
	}
	return time.Date(day.Year(), day.Month(), day.Day(), m.Hour(), m.Minute(), m.Second(), 0, day.Location())
}

func parseMoment(text string, zone *time.Location) (moment, error) {
	clean := strings.ToUpper(strings.Join(strings.Fields(text), " "))
	clean = strings.ReplaceAll(strings.ReplaceAll(clean, " AM", "AM"), " PM", "PM")
	for _, clock := range []string{"15:04", "15:04:05", "3:04PM", "3:04:05PM", "3PM", "15:04:05Z07:00"} {
		if t, err := time.Parse(clock, clean); err == nil && !strings.Contains(clock, "Z") {
			return moment{t, true}, nil
		}
		for _, date := range []string{"2006-01-02T", "2006-01-02 ", "1/2/2006 "} {
			if t, err := time.ParseInLocation(date+clock, clean, zone); err == nil {
				return moment{Time: t}, nil
			}
		}
	}
	for _, date := range []string{"2006-01-02", "1/2/2006"} {
		if t, err := time.ParseInLocation(date, clean, zone); err == nil {
			return moment{Time: t}, nil
		}
	}
	return moment{}, fmt.Errorf("%q is not a time such as 5:00pm, '17:00' (in quotes) or 2030-12-31 17:00", text)
}

func parseWhen(text string, zone *time.Location) (occasions, error) {
	first, rest, _ := strings.Cut(strings.TrimSpace(text), " ")
	weekday := "*"
	for day := range time.Weekday(7) {
		if name := day.String(); strings.EqualFold(first, name) || strings.EqualFold(first, name[:3]) {
			weekday, text = name[:3], rest
		}
	}
	at, err := parseMoment(text, zone)
	if err != nil || !at.isDaily {
		return only(at.Time), err
	}
	parser := cron.NewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)
	times, err := parser.Parse(fmt.Sprintf("%d %d %d * * %s", at.Second(), at.Minute(), at.Hour(), weekday))
	return byWallClock(times), err
}

func parseOnce(text, format string, zone *time.Location) (time.Time, error) {
	if format != "" {
		parsed, err := pytime.Strptime(text, format)
		if err != nil {
			return time.Time{}, fmt.Errorf("once: %w", err)
		}
		text = parsed.String()
	}
	at, err := parseMoment(text, zone)
	if err != nil || at.isDaily {
		return time.Time{}, fmt.Errorf("once: %q is not a date and a time such as 2030-12-31T17:00:00", text)
	}
	return at.Time, nil
}

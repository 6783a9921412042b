// Package pytime holds Python's date, datetime and timedelta as values: how
// they are spelled, formatted, parsed and added.
package pytime

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Date is Python's datetime.date.
type Date struct {
	Time time.Time // midnight, UTC
}

// DateTime is Python's datetime.datetime.
type DateTime struct {
	// Time is the wall clock's reading; its location is UTC unless Aware.
	Time  time.Time
	Aware bool
}

// Civil returns a reading of a wall clock, refusing one that does not exist.
func Civil(year, month, day, hour, minute, second, microsecond int, zone *time.Location) (time.Time, error) {
	t := time.Date(year, time.Month(month), day, hour, minute, second, microsecond*1000, zone)
	switch {
	case year < 1 || year > 9999:
		return t, fmt.Errorf("year must be in 1..9999, not %d", year)
	case month < 1 || month > 12:
		return t, fmt.Errorf("month must be in 1..12, not %d", month)
	case t.Hour() != hour || t.Minute() != minute || t.Second() != second || t.Nanosecond() != microsecond*1000:
		return t, errors.New("the time of day is out of range")
	case t.Day() != day || int(t.Month()) != month:
		return t, fmt.Errorf("day %d is out of range for month %d in year %d", day, month, year)
	}
	return t, nil
}

// Naive returns what a wall clock shows at t, without its time zone.
func Naive(t time.Time) DateTime {
	_, offset := t.Zone()
	return DateTime{Time: t.UTC().Add(time.Duration(offset) * time.Second).Truncate(time.Microsecond)}
}

// TypeName returns "date".
func (Date) TypeName() string { return "date" }

func (d Date) String() string { return d.Time.Format(time.DateOnly) }

// Repr is Python's repr().
func (d Date) Repr() string {
	return fmt.Sprintf("datetime.date(%d, %d, %d)", d.Time.Year(), d.Time.Month(), d.Time.Day())
}

// Plain returns the date in ISO 8601 form.
func (d Date) Plain() any { return d.String() }

// TypeName returns "datetime".
func (DateTime) TypeName() string { return "datetime" }

func (d DateTime) String() string { return d.iso(" ", d.clockLayout()) }

// Plain returns the date and time in ISO 8601 form.
func (d DateTime) Plain() any { return d.iso("T", d.clockLayout()) }

func (d DateTime) clockLayout() string {
	if d.Time.Nanosecond() != 0 {
		return "15:04:05.000000"
	}
	return time.TimeOnly
}

func (d DateTime) iso(separator, clockLayout string) string {
	if d.Aware {
		clockLayout += "-07:00"
	}
	return d.Time.Format(time.DateOnly) + separator + d.Time.Format(clockLayout)
}

// Repr is Python's repr().
func (d DateTime) Repr() string {
	t := d.Time
	text := fmt.Sprintf("datetime.datetime(%d, %d, %d, %d, %d", t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute())
	if t.Second() != 0 || t.Nanosecond() != 0 {
		text += ", " + strconv.Itoa(t.Second())
	}
	if t.Nanosecond() != 0 {
		text += ", " + strconv.Itoa(t.Nanosecond()/1000)
	}
	if d.Aware {
		text += ", tzinfo=" + d.zone().Repr()
	}
	return text + ")"
}

// Delta is Python's datetime.timedelta, in microseconds.
type Delta int64

const (
	second Delta = 1_000_000
	day          = 86400 * second
)

// parts returns d as Python stores it: only days can be negative.
func (d Delta) parts() (days, seconds, microseconds int64) {
	whole, rest := d/day, d%day
	if rest < 0 {
		whole, rest = whole-1, rest+day
	}
	return int64(whole), int64(rest / second), int64(rest % second)
}

// TypeName returns "timedelta".
func (Delta) TypeName() string { return "timedelta" }

func (d Delta) String() string {
	days, seconds, microseconds := d.parts()
	text := fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if microseconds != 0 {
		text += fmt.Sprintf(".%06d", microseconds)
	}
	switch days {
	case 0:
		return text
	case 1, -1:
		return fmt.Sprintf("%d day, %s", days, text)
	}
	return fmt.Sprintf("%d days, %s", days, text)
}

// Repr is Python's repr().
func (d Delta) Repr() string {
	if d == 0 {
		return "datetime.timedelta(0)"
	}
	days, seconds, microseconds := d.parts()
	var fields []string
	for i, n := range []int64{days, seconds, microseconds} {
		if n != 0 {
			fields = append(fields, fmt.Sprintf("%s=%d", []string{"days", "seconds", "microseconds"}[i], n))
		}
	}
	return "datetime.timedelta(" + strings.Join(fields, ", ") + ")"
}

// Truthy is Python's bool().
func (d Delta) Truthy() bool { return d != 0 }

// Plain returns the duration as text.
func (d Delta) Plain() any { return d.String() }

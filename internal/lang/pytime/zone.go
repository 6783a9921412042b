package pytime

import "time"

// zone is Python's datetime.timezone: seconds east of UTC.
type zone int

func (d DateTime) zone() zone {
	_, offset := d.Time.Zone()
	return zone(offset)
}

func (z zone) location() *time.Location {
	if z == 0 {
		return time.UTC
	}
	return time.FixedZone("", int(z))
}

func (zone) TypeName() string { return "timezone" }
func (z zone) Plain() any     { return z.String() }

func (z zone) String() string {
	if z == 0 {
		return "UTC"
	}
	return "UTC" + time.Time{}.In(z.location()).Format("-07:00")
}

func (z zone) Repr() string {
	if z == 0 {
		return "datetime.timezone.utc"
	}
	return "datetime.timezone(" + (Delta(z) * second).Repr() + ")"
}

// wall returns the reading of the clock, in UTC.
func (d DateTime) wall() time.Time { return Naive(d.Time).Time }

// instant returns the moment that d names; without a zone, it is local time.
func (d DateTime) instant() time.Time {
	if d.Aware {
		return d.Time
	}
	t := d.Time
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.Local)
}

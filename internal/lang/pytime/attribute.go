package pytime

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"example.com/drover/internal/lang/value"
)

// method is a bound method. It gets one argument for each of its parameters.
type method = func(args []any) (any, error)

var fieldNames = []string{"year", "month", "day", "hour", "minute", "second", "microsecond"}

// dateFields is how many of fieldNames a date has.
const dateFields = 3

func fieldsOf(t time.Time) []int {
	return []int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / 1000}
}

func field(t time.Time, names []string, name string) (any, bool) {
	if i := slices.Index(names, name); i >= 0 {
		return int64(fieldsOf(t)[i]), true
	}
	return nil, false
}

// Attribute returns the year, month or day.
func (d Date) Attribute(name string) (any, bool) { return field(d.Time, fieldNames[:dateFields], name) }

// Attribute returns a field such as hour or tzinfo.
func (d DateTime) Attribute(name string) (any, bool) {
	if name == "tzinfo" {
		return d.ifAware(d.zone()), true
	}
	return field(d.Time, fieldNames, name)
}

func (d DateTime) ifAware(v any) any {
	if d.Aware {
		return v
	}
	return nil
}

// Attribute returns the days, seconds or microseconds.
func (d Delta) Attribute(name string) (any, bool) {
	days, seconds, microseconds := d.parts()
	n, found := map[string]int64{"days": days, "seconds": seconds, "microseconds": microseconds}[name]
	return n, found
}

func constant(v any) (string, method) { return "", func([]any) (any, error) { return v, nil } }

func tuple(numbers ...int) value.Tuple {
	items, _ := value.Items(value.From(numbers))
	return items
}

// Method returns a method and its parameters, written as in Python; run is nil
// if there is no such method.
func (d Delta) Method(name string) (parameters string, run method) {
	if name == "total_seconds" {
		return constant(float64(d) / float64(second))
	}
	return "", nil
}

// Method is as for Delta.
func (d Date) Method(name string) (parameters string, run method) {
	switch name {
	case "isoformat":
		return constant(d.String())
	case "replace":
		return "year=None, month=None, day=None", func(args []any) (any, error) {
			t, err := replaceFields(d.Time, args, time.UTC)
			return Date{t}, err
		}
	}
	return DateTime{Time: d.Time}.calendarMethod(name)
}

// calendarMethod has the methods that date and datetime share.
func (d DateTime) calendarMethod(name string) (string, method) {
	const epochOrdinal = 719163
	switch t := d.Time; name {
	case "strftime":
		return "format", func(args []any) (any, error) {
			format := value.Str(args[0])
			if err := CheckFormat(format); err != nil {
				return nil, err
			}
			return d.Strftime(format), nil
		}
	case "ctime":
		return constant(d.Strftime("%c"))
	case "weekday":
		return constant(int64(weekday(t)))
	case "isoweekday":
		return constant(int64(weekday(t) + 1))
	case "isocalendar":
		year, week := t.ISOWeek()
		return constant(&value.NamedTuple{
			Type: "IsoCalendarDate", Names: []string{"year", "week", "weekday"}, Items: tuple(year, week, weekday(t)+1),
		})
	case "timetuple":
		return constant(timeTuple(t, -1))
	case "toordinal":
		return constant(d.date().Time.Unix()/int64(day/second) + epochOrdinal)
	}
	return "", nil
}

// timeTuple is Python's struct_time, in which -1 for isDST means that it is not known.
func timeTuple(t time.Time, isDST int) *value.NamedTuple {
	return &value.NamedTuple{
		Type:  "struct_time",
		Names: []string{"tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday", "tm_isdst"},
		Items: tuple(append(fieldsOf(t)[:6], weekday(t), t.YearDay(), isDST)...),
	}
}

func (d DateTime) date() Date { return Date{d.wall().Truncate(24 * time.Hour)} }

// Method is as for Delta.
func (d DateTime) Method(name string) (parameters string, run method) {
	switch name {
	case "date":
		return constant(d.date())
	case "time":
		return constant(d.Time.Format(d.clockLayout()))
	case "utctimetuple":
		if d.Aware {
			return constant(timeTuple(d.Time.UTC(), 0))
		}
		return constant(timeTuple(d.Time, 0))
	case "timestamp":
		return constant(float64(d.instant().UnixMicro()) / float64(second))
	case "utcoffset":
		return constant(d.ifAware(Delta(d.zone()) * second))
	case "tzname":
		return constant(d.ifAware(d.zone().String()))
	case "isoformat":
		return "sep='T', timespec='auto'", d.isoformat
	case "replace":
		return "year=None, month=None, day=None, hour=None, minute=None, second=None, microsecond=None, tzinfo=True", d.replace
	case "astimezone":
		return "tz=None", func(args []any) (any, error) { return inZone(d.instant(), args[0]) }
	case "fromtimestamp":
		return "timestamp, tz=None", fromTimestamp
	case "utcfromtimestamp":
		return "timestamp", func(args []any) (any, error) {
			t, err := Unix(args[0])
			return Naive(t.UTC()), err
		}
	case "fromisoformat":
		return "text", func(args []any) (any, error) { return parseISO(value.Str(args[0])) }
	case "strptime":
		return "text, format", func(args []any) (any, error) { return Strptime(value.Str(args[0]), value.Str(args[1])) }
	}
	return d.calendarMethod(name)
}

func (d DateTime) isoformat(args []any) (any, error) {
	layout, known := map[string]string{
		"auto": d.clockLayout(), "hours": "15", "minutes": "15:04", "seconds": time.TimeOnly,
		"milliseconds": "15:04:05.000", "microseconds": "15:04:05.000000",
	}[value.Str(args[1])]
	if !known {
		return nil, fmt.Errorf("unknown timespec %s", value.Repr(args[1]))
	}
	return d.iso(value.Str(args[0]), layout), nil
}

var errNotZone = errors.New("a time zone must be None or another datetime's tzinfo")

func (d DateTime) replace(args []any) (any, error) {
	location, aware := d.Time.Location(), d.Aware
	switch tzinfo := args[len(fieldNames)].(type) {
	case bool: // not given
	case nil:
		location, aware = time.UTC, false
	case zone:
		location, aware = tzinfo.location(), true
	default:
		return nil, errNotZone
	}
	t, err := replaceFields(d.Time, args[:len(fieldNames)], location)
	return DateTime{t, aware}, err
}

func replaceFields(t time.Time, args []any, location *time.Location) (time.Time, error) {
	f := fieldsOf(t)
	for i, arg := range args {
		if n, ok := arg.(int64); ok {
			f[i] = int(n)
		} else if arg != nil {
			return t, fmt.Errorf("%s must be an integer, not %s", fieldNames[i], value.TypeName(arg))
		}
	}
	return Civil(f[0], f[1], f[2], f[3], f[4], f[5], f[6], location)
}

// inZone returns t in a fixed zone, by default the one that is local at t.
func inZone(t time.Time, tz any) (any, error) {
	if tz == nil {
		tz = DateTime{Time: t.Local()}.zone()
	}
	z, ok := tz.(zone)
	if !ok {
		return nil, errNotZone
	}
	return DateTime{t.In(z.location()), true}, nil
}

func fromTimestamp(args []any) (any, error) {
	t, err := Unix(args[0])
	if err != nil || args[1] == nil {
		return Naive(t), err
	}
	return inZone(t, args[1])
}

// Unix returns the local time for seconds since 1970, given as a number or as text.
func Unix(seconds any) (time.Time, error) {
	const limit = 1e12 // some 30,000 years
	f, err := value.ToFloat(seconds)
	if err != nil || math.IsNaN(f) || math.Abs(f) > limit {
		return time.Time{}, fmt.Errorf("Invalid value for epoch value (%s)", value.Str(seconds))
	}
	return time.UnixMicro(int64(math.RoundToEven(f * float64(second)))), nil
}

package pytime

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

// What templates can do with these types is checked against Ansible's answers
// in the filter package.

func TestStrptimeUndoesStrftime(t *testing.T) {
	formats := []string{
		"%Y-%m-%d %H:%M:%S.%f%z", "%A %e %B %Y %I %p %M %S %f %z", "%Y %j %T %f %z",
		"%Y %U %w %T %f %z", "%Y %W %a %T %f %z", "%G %V %u %T %f %z", "100%% %c %f %z",
	}
	rapid.Check(t, func(t *rapid.T) {
		offset := zone(rapid.IntRange(-48, 48).Draw(t, "quarters") * 900)
		want := DateTime{time.UnixMicro(rapid.Int64Range(-1e16, 1e17).Draw(t, "moment")).In(offset.location()), true}
		format := rapid.SampledFrom(formats).Draw(t, "format")
		if got, err := Strptime(want.Strftime(format), format); err != nil || got.Repr() != want.Repr() {
			t.Fatalf("got %s, %v; want %s", got, err, want)
		}
	})
}

func TestDeltaSpelling(t *testing.T) {
	for d, want := range map[Delta][2]string{
		0:                 {"0:00:00", "datetime.timedelta(0)"},
		-1:                {"-1 day, 23:59:59.999999", "datetime.timedelta(days=-1, seconds=86399, microseconds=999999)"},
		2*day + 61*second: {"2 days, 0:01:01", "datetime.timedelta(days=2, seconds=61)"},
	} {
		if got := [2]string{d.String(), d.Repr()}; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestHalfAMicrosecondRoundsToEven(t *testing.T) {
	for d, want := range map[Delta]Delta{1: 0, 3: 2, 5: 2, -1: 0, -3: -2} {
		if got, _, err := d.Operate("/", int64(2), false); err != nil || got != want {
			t.Errorf("%d / 2 = %v, %v", int64(d), got, err)
		}
	}
}

func TestArithmeticRefusesWhatIsOutOfRange(t *testing.T) {
	_, _, tooLate := Date{time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)}.Operate("+", day, false)
	_, _, tooLong := day.Operate("*", 1e300, false)
	_, _, byZero := day.Operate("%", Delta(0), false)
	if tooLate == nil || tooLong == nil || byZero == nil {
		t.Errorf("got %v, %v, %v", tooLate, tooLong, byZero)
	}
}

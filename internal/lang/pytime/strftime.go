package pytime

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// maxFieldWidth bounds a width such as the 10 in %10Y.
const maxFieldWidth = 1024

// CheckFormat refuses a format of the user's whose fields could be padded to gigabytes.
func CheckFormat(format string) error {
	const maxFormat = 64 << 10
	if len(format) > maxFormat {
		return fmt.Errorf("the format is longer than the limit of %d KiB", maxFormat>>10)
	}
	return nil
}

// Strftime is Python's time.strftime over glibc in the C locale, flags such as
// %-d included. What it does not know stays as written.
func Strftime(format string, t time.Time) string { return strftime(format, t, nil) }

// Strftime is the method of that name, which also knows %f and %:z.
func (d DateTime) Strftime(format string) string {
	extra := map[string]string{"%f": fmt.Sprintf("%06d", d.Time.Nanosecond()/1000), "%z": "", "%:z": "", "%Z": ""}
	if d.Aware {
		extra["%z"] = d.Time.Format("-0700")
		extra["%:z"] = d.Time.Format("-07:00")
		extra["%Z"] = d.zone().String()
	}
	extra["%s"] = strconv.FormatInt(DateTime{Time: d.wall()}.instant().Unix(), 10)
	return strftime(format, d.Time, extra)
}

func strftime(format string, t time.Time, extra map[string]string) string {
	var out strings.Builder
	for {
		literal, rest, found := strings.Cut(format, "%")
		out.WriteString(literal)
		if !found {
			return out.String()
		}
		afterFlags := strings.TrimLeft(rest, "-_0^#")
		afterWidth := strings.TrimLeft(afterFlags, "0123456789")
		verb := strings.TrimLeft(afterWidth, "EO:")
		if verb == "" {
			return out.String() + "%" + rest
		}
		directive := "%" + rest[:len(rest)-len(verb)+1]
		width, _ := strconv.Atoi(afterFlags[:len(afterFlags)-len(afterWidth)])
		text, known := extra[directive]
		if !known && !strings.Contains(directive, ":") {
			text, known = formatField(t, verb[0], rest[:len(rest)-len(afterFlags)], min(width, maxFieldWidth))
		}
		if !known {
			text = directive
		}
		out.WriteString(text)
		format = verb[1:]
	}
}

func formatField(t time.Time, verb byte, flags string, width int) (string, bool) {
	text, isText := textField(t, verb)
	padding := " "
	if n, digits := numericField(t, verb); digits > 0 {
		text = strconv.FormatInt(n, 10)
		if strings.IndexByte("ekl", verb) < 0 {
			padding = "0"
		}
		if !strings.Contains(flags, "-") {
			width = max(width, digits)
		}
	} else if !isText {
		return "", false
	}
	switch {
	case strings.ContainsAny(flags, "_-"):
		padding = " "
	case strings.Contains(flags, "0"):
		padding = "0"
	case strings.Contains(flags, "#") && (verb == 'p' || verb == 'Z'):
		text = strings.ToLower(text)
	case strings.ContainsAny(flags, "^#"):
		text = strings.ToUpper(text)
	}
	return strings.Repeat(padding, max(0, width-len(text))) + text, true
}

// shorthand returns the directives that a verb such as %F stands for, or "".
func shorthand(verb byte) string {
	switch verb {
	case 'c':
		return "%a %b %e %H:%M:%S %Y"
	case 'D', 'x':
		return "%m/%d/%y"
	case 'F':
		return "%Y-%m-%d"
	case 'r':
		return "%I:%M:%S %p"
	case 'R':
		return "%H:%M"
	case 'T', 'X':
		return "%H:%M:%S"
	}
	return ""
}

func textField(t time.Time, verb byte) (string, bool) {
	if i := strings.IndexByte("aAbhBpPzZnt%", verb); i >= 0 {
		return t.Format([...]string{"Mon", "Monday", "Jan", "Jan", "January", "PM", "pm", "-0700", "MST", "\n", "\t", "%"}[i]), true
	}
	format := shorthand(verb)
	return Strftime(format, t), format != ""
}

// weekday counts from Monday, as Python does.
func weekday(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

// numericField returns a number and its usual width, which is 0 for other verbs.
func numericField(t time.Time, verb byte) (int64, int) {
	if verb == 's' {
		return t.Unix(), 1
	}
	i := strings.IndexByte("CdegGHkIljmMSuUVwWyY", verb)
	if i < 0 {
		return 0, 0
	}
	isoYear, isoWeek := t.ISOWeek()
	hour12 := cmp.Or(t.Hour()%12, 12)
	field := [...][2]int{
		{t.Year() / 100, 2}, {t.Day(), 2}, {t.Day(), 2}, {isoYear % 100, 2}, {isoYear, 1}, // C d e g G
		{t.Hour(), 2}, {t.Hour(), 2}, {hour12, 2}, {hour12, 2}, {t.YearDay(), 3}, // H k I l j
		{int(t.Month()), 2}, {t.Minute(), 2}, {t.Second(), 2}, {weekday(t) + 1, 1}, // m M S u
		{(t.YearDay() + 6 - int(t.Weekday())) / 7, 2}, {isoWeek, 2}, {int(t.Weekday()), 1}, // U V w
		{(t.YearDay() + 6 - weekday(t)) / 7, 2}, {t.Year() % 100, 2}, {t.Year(), 1}, // W y Y
	}[i]
	return int64(field[0]), field[1]
}

package pytime

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

const (
	monthNames = "january|february|march|april|may|june|july|august|september|october|november|december"
	monthAbbrs = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
	dayNames   = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
	dayAbbrs   = "mon|tue|wed|thu|fri|sat|sun"
)

// fieldPatterns says what each directive accepts, longest choice first.
var fieldPatterns = map[byte]string{
	'Y': `\d{4}`, 'G': `\d{4}`, 'y': `\d\d`, 'm': `1[0-2]|0?[1-9]`, 'd': `3[01]|[12]\d|[0 ]?[1-9]`,
	'j': `36[0-6]|3[0-5]\d|[12]\d\d|0?[1-9]\d|0{0,2}[1-9]`,
	'H': `2[0-3]|[01 ]?\d`, 'I': `1[0-2]|[0 ]?[1-9]`, 'p': `am|pm`, 'M': `[0-5]?\d`, 'S': `6[01]|[0-5]?\d`, 'f': `\d{1,6}`,
	'U': `5[0-3]|[0-4]?\d`, 'W': `5[0-3]|[0-4]?\d`, 'V': `5[0-3]|[0-4]?\d`, 'w': `[0-6]`, 'u': `[1-7]`,
	'B': monthNames, 'b': monthAbbrs, 'A': dayNames, 'a': dayAbbrs,
	'z': `[+-]\d\d:?[0-5]\d(?::?[0-5]\d)?|Z`, 'Z': `[a-z]{3,5}`,
}

// Strptime is Python's datetime.strptime.
func Strptime(text, format string) (DateTime, error) {
	expression, err := formatPattern(format)
	if err != nil {
		return DateTime{}, err
	}
	pattern, err := regexp.Compile("(?i)^" + expression)
	if err != nil {
		return DateTime{}, fmt.Errorf("the time format '%s' cannot be used: %w", format, err)
	}
	groups := pattern.FindStringSubmatch(text)
	if groups == nil {
		return DateTime{}, fmt.Errorf("time data '%s' does not match format '%s'", text, format)
	}
	if rest := text[len(groups[0]):]; rest != "" {
		return DateTime{}, fmt.Errorf("unconverted data remains: %s", rest)
	}
	f := fields{'Y': 1900, 'm': 1, 'd': 1}
	for i, verb := range pattern.SubexpNames()[1:] {
		f.read(verb[0], strings.ToLower(strings.TrimSpace(groups[i+1])))
	}
	return f.dateTime()
}

func formatPattern(format string) (string, error) {
	var out strings.Builder
	for rest := format; rest != ""; {
		if trimmed := strings.TrimLeftFunc(rest, unicode.IsSpace); trimmed != rest {
			out.WriteString(`\s+`)
			rest = trimmed
			continue
		}
		if rest[0] != '%' || strings.HasPrefix(rest, "%%") {
			out.WriteString(regexp.QuoteMeta(rest[:1]))
			rest = strings.TrimPrefix(rest, "%")[1:]
			continue
		}
		rest = rest[1:]
		if rest == "" {
			return "", fmt.Errorf("stray %% in format '%s'", format)
		}
		verb := rest[0]
		if i := strings.IndexByte("eklhP", verb); i >= 0 {
			verb = "dHIbp"[i]
		}
		rest = rest[1:]
		switch {
		case shorthand(verb) != "":
			rest = shorthand(verb) + rest
		case fieldPatterns[verb] != "":
			fmt.Fprintf(&out, "(?P<%c>%s)", verb, fieldPatterns[verb])
		default:
			return "", fmt.Errorf("'%c' is a bad directive in format '%s'", verb, format)
		}
	}
	return out.String(), nil
}

// fields holds what was read, by directive. Other spellings of one field are
// stored under one: the weekday under 'a', counting from Monday.
type fields map[byte]int

// nameIndex returns the place of a month or a day among their abbreviations.
func nameIndex(abbreviations, name string) int {
	return strings.Index(abbreviations, name[:min(3, len(name))]) / len("jan|")
}

func (f fields) read(verb byte, text string) {
	n, _ := strconv.Atoi(text) // 0 for a name
	switch verb {
	case 'y':
		f['Y'] = 1969 + (n+31)%100
	case 'b', 'B':
		f['m'] = nameIndex(monthAbbrs, text) + 1
	case 'a', 'A':
		f['a'] = nameIndex(dayAbbrs, text)
	case 'w', 'u':
		f['a'] = (n + 6) % 7
	case 'p':
		f['p'] = 12 * strings.Count(text, "p")
	case 'f':
		f['f'], _ = strconv.Atoi((text + "00000")[:6])
	case 'z':
		n, _ = strconv.Atoi((strings.ReplaceAll(text, ":", "") + "000000")[:len("+hhmmss")])
		f['z'] = n/10000*3600 + n/100%100*60 + n%100
	default:
		f[verb] = n
	}
}

func (f fields) has(verb byte) bool {
	_, ok := f[verb]
	return ok
}

// dayOfYear returns the day that was given as a number, or as a week and a weekday.
func (f fields) dayOfYear() (year, day int, given bool) {
	january := func(year, day int) int { return weekday(time.Date(year, 1, day, 0, 0, 0, 0, time.UTC)) }
	switch {
	case f.has('j'):
		return f['Y'], f['j'], true
	case !f.has('a'):
	case f.has('W'):
		return f['Y'], 1 + (7-january(f['Y'], 1))%7 + 7*(f['W']-1) + f['a'], true
	case f.has('U'):
		return f['Y'], 1 + (6 - january(f['Y'], 1)) + 7*(f['U']-1) + (f['a']+1)%7, true
	case f.has('G') && f.has('V'):
		return f['G'], 4 - january(f['G'], 4) + 7*(f['V']-1) + f['a'], true
	}
	return 0, 0, false
}

func (f fields) dateTime() (DateTime, error) {
	if year, day, given := f.dayOfYear(); given {
		t := time.Date(year, 1, day, 0, 0, 0, 0, time.UTC)
		f['Y'], f['m'], f['d'] = t.Year(), int(t.Month()), t.Day()
	}
	if f.has('I') {
		f['H'] = f['I']%12 + f['p']
	}
	t, err := Civil(f['Y'], f['m'], f['d'], f['H'], f['M'], min(f['S'], 59), f['f'], zone(f['z']).location())
	return DateTime{Time: t, Aware: f.has('z')}, err
}

// parseISO is datetime.fromisoformat for the forms that isoformat writes.
func parseISO(text string) (DateTime, error) {
	spaced := strings.Replace(text, "T", " ", 1)
	for _, clock := range []string{"", " %R", " %T", " %T.%f"} {
		for _, offset := range []string{"", "%z"} {
			if d, err := Strptime(spaced, "%F"+clock+offset); err == nil {
				return d, nil
			}
		}
	}
	return DateTime{}, fmt.Errorf("Invalid isoformat string: '%s'", text)
}

package match

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
)

// query is key:key:pattern. The pattern may hold the delimiter too, so only the
// data can tell where the keys end.
type query struct {
	keys []string
	// rest[i] is what remains after i keys, and patterns[i] is that as a pattern.
	rest     []string
	patterns []func(string) Verdict
}

// newQuery reads text, whose pattern has the style "pcre", "exact" or "" for a glob.
func newQuery(text, delimiter, style string) (*query, error) {
	parts := strings.SplitN(text, delimiter, maxParts+1)
	switch {
	case len(parts) == 1:
		return nil, fmt.Errorf("write it as KEY%sVALUE", delimiter)
	case len(parts) > maxParts:
		return nil, fmt.Errorf("it has more than the limit of %d parts between %s", maxParts, quote(delimiter))
	}
	q := &query{keys: parts[:len(parts)-1], rest: []string{text}, patterns: []func(string) Verdict{never}}
	var firstErr error
	usable := false
	for i := 1; i < len(parts); i++ {
		rest := strings.Join(parts[i:], delimiter)
		pattern, err := newPattern(rest, style)
		if err != nil {
			pattern, firstErr = never, cmp.Or(firstErr, err)
		}
		// What follows the colon in os:(?:a|b is not the pattern that was meant.
		usable = usable || err == nil && (i == 1 || !strings.ContainsAny(text[:len(text)-len(rest)], "(["))
		q.rest = append(q.rest, rest)
		q.patterns = append(q.patterns, pattern)
	}
	if !usable {
		return nil, firstErr
	}
	return q, nil
}

func never(string) Verdict { return No }

// newPattern ignores case in every style, as Salt does.
func newPattern(pattern, style string) (func(string) Verdict, error) {
	if style == "pcre" {
		return regex(pattern, pyre.IgnoreCase)
	}
	pattern = strings.ToLower(pattern)
	if style == "exact" {
		return func(text string) Verdict { return verdict(pattern == strings.ToLower(text)) }, nil
	}
	return func(text string) Verdict { return verdict(Glob(pattern, strings.ToLower(text))) }, nil
}

func (q *query) search(data *value.Dict) Verdict {
	if data == nil {
		return Unknown
	}
	return q.withinDict(data, 0)
}

// within matches v, which was reached by the first used keys.
func (q *query) within(v any, used int) Verdict {
	items, isList := value.Items(v)
	if !isList {
		return q.member(v, used)
	}
	result := No
	if used < len(q.keys) {
		if i, err := strconv.Atoi(q.keys[used]); err == nil && -len(items) <= i && i < len(items) {
			result = q.within(items[(i+len(items))%len(items)], used+1)
		}
	}
	for i := 0; i < len(items) && result != Yes; i++ {
		result = result.or(q.member(items[i], used))
	}
	return result
}

func (q *query) member(v any, used int) Verdict {
	d, isDict := v.(*value.Dict)
	if !isDict {
		return q.patterns[used](value.Str(v))
	}
	if d.Has(q.rest[used]) || q.rest[used] == "*" && d.Len() > 0 {
		return Yes
	}
	return q.withinDict(d, used)
}

func (q *query) withinDict(d *value.Dict, used int) Verdict {
	if used == len(q.keys) {
		return No
	}
	key := q.keys[used]
	if key == "*" {
		result := No
		for _, child := range d.All() {
			result = result.or(q.within(child, used+1))
			if result == Yes {
				break
			}
		}
		return result
	}
	if child, found := d.Field(key); found {
		return q.within(child, used+1)
	}
	if number, err := strconv.ParseInt(key, 10, 64); err == nil {
		if child, found := d.Lookup(number); found {
			return q.within(child, used+1)
		}
	}
	return No
}

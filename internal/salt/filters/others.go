package filters

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/lang/filter"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/pytime"
	"example.com/drover/internal/lang/value"
)

func otherFilters() table {
	toUUID := filter.Filters()["to_uuid"]
	formatting := jinja.NewFilter("format='%Y-%m-%d'", formatDate)
	return table{
		"skip":   simple(func(any) (string, error) { return "", nil }).Accepting(jinja.AnyUndefined),
		"python": simple(func(input any) (string, error) { return value.Repr(input), nil }),
		"uuid": jinja.NewFilter("", func(c *jinja.Call, input any) (any, error) {
			return c.Apply(toUUID, value.Str(input), []any{saltsNamespace}, nil)
		}),
		"method_call": jinja.NewFilter("f_name, *args, **kwargs", func(c *jinja.Call, input any) (any, error) {
			return c.Method(input, c.Text(0), c.Rest, c.Keywords)
		}),
		"strftime": formatting, "date_format": formatting,
		"is_iter": simple(func(input any) (bool, error) {
			_, err := jinja.Iterate(input)
			return err == nil && value.TypeName(input) != "str", nil
		}),
		"exactly_one_true": onItems("", func(_ *jinja.Call, items []any) (any, error) { return countTrue(items) == 1, nil }),
		"exactly_n_true":   onItems("amount=1", func(c *jinja.Call, items []any) (any, error) { return value.Equal(countTrue(items), c.Args[0]), nil }),
		"substring_in_list": onText("list_to_search", func(c *jinja.Call, text string) (any, error) {
			items, err := jinja.Iterate(c.Args[0])
			return slices.ContainsFunc(items, func(item any) bool { return strings.Contains(value.Str(item), text) }), err
		}),
		"check_whitelist_blacklist":     jinja.NewFilter("whitelist=None, blacklist=None", isAdmitted),
		"compress":                      onItems("selectors", compress),
		"combinations_with_replacement": onItems("r", combinationsWithReplacement),
	}
}

// saltsNamespace is the one in which Salt makes UUIDs.
const saltsNamespace = "91633EBF-1C86-5E33-935A-28061F4B480E"

func countTrue(items []any) (count int64) {
	for _, item := range items {
		if value.Truthy(item) {
			count++
		}
	}
	return count
}

// isAdmitted takes each entry of the lists for a glob, and for a regular expression.
func isAdmitted(c *jinja.Call, input any) (any, error) {
	text := value.Str(input)
	matchesText := func(entry any) bool {
		if pyre.Fnmatch(value.Str(entry), text) {
			return true
		}
		re, err := pyre.Compile(`(?:`+value.Str(entry)+`)\Z`, 0)
		if err != nil { // it is only a glob
			return false
		}
		match, _ := re.Match(text) // one that takes too long does not match
		return match != nil
	}
	if c.Bool(1) && slices.ContainsFunc(value.AsList(c.Args[1]), matchesText) {
		return false, nil
	}
	return !c.Bool(0) || slices.ContainsFunc(value.AsList(c.Args[0]), matchesText), nil
}

func compress(c *jinja.Call, items []any) (any, error) {
	selectors, err := jinja.Iterate(c.Args[0])
	kept := value.NewList()
	for i, item := range items[:min(len(items), len(selectors))] {
		if value.Truthy(selectors[i]) {
			kept.Append(item)
		}
	}
	return kept, err
}

// combinationsWithReplacement maps the plain combinations of more places on to the items, so that it has their limit.
func combinationsWithReplacement(c *jinja.Call, items []any) (any, error) {
	size, err := c.Int(0)
	if err != nil || size < 0 || size > jinja.MaxItems {
		return nil, fmt.Errorf("r must be a number from 0 to %d", jinja.MaxItems)
	}
	places := value.NewList()
	for i := range len(items) + size - 1 {
		places.Append(int64(i))
	}
	rows, err := c.Filter("combinations", places, c.Args, nil)
	if err != nil {
		return nil, err
	}
	for _, row := range value.AsList(rows) {
		for i, place := range row.(value.Tuple) {
			row.(value.Tuple)[i] = items[int(place.(int64))-i]
		}
	}
	return rows, nil
}

func formatDate(c *jinja.Call, input any) (any, error) {
	moment, err := toTime(input)
	if err != nil {
		return nil, err
	}
	return pytime.Strftime(c.Text(0), moment), pytime.CheckFormat(c.Text(0))
}

// toTime takes None for now, a number for seconds since 1970, and the usual ways to write a date.
func toTime(v any) (time.Time, error) {
	if v == nil {
		return time.Now(), nil
	}
	if seconds, isNumber := value.ParseFloat(value.Str(v)); isNumber {
		moment, err := pytime.Unix(seconds)
		return moment.Local(), err
	}
	text := strings.NewReplacer("/", "-", "T", " ").Replace(value.Str(v))
	for _, layout := range []string{time.DateOnly, time.DateTime, "2006-01-02 15:04"} {
		if moment, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, errors.New("it takes None, seconds since 1970, or a date such as 2024-12-31 23:59:00")
}

package filter

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// maxIndent bounds the indent option.
const maxIndent = 1000

// maxJSONValues bounds what from_json makes. Each takes up to 100 bytes, however short its text.
const maxJSONValues = 8_000_000

func jsonFilters() filters {
	// The last four change nothing here: vault values are already text, and a
	// value that holds itself is always refused.
	const shared = "separators=None, ensure_ascii=True, allow_nan=True, " +
		"check_circular=True, skipkeys=False, vault_to_text=True, preprocess_unsafe=True"
	return filters{
		"to_json":      jsonWriter("*, indent=None, sort_keys=False, "+shared, false),
		"to_nice_json": jsonWriter("indent=4, sort_keys=True, *, "+shared, true),
		"from_json":    OnText("", func(_ *jinja.Call, text string) (any, error) { return value.ParseJSONUpTo(text, maxJSONValues) }),
	}
}

func jsonWriter(parameters string, nice bool) jinja.Filter {
	return jinja.NewFilter(parameters, func(c *jinja.Call, input any) (any, error) {
		style, err := jsonStyle(c, nice)
		if err != nil {
			return nil, err
		}
		if !c.Bool(7) {
			return nil, errors.New("vault_to_text=false is not supported: vault values are always written as text")
		}
		if input, err = jinja.Final(input); err != nil {
			return nil, err
		}
		if !c.Bool(4) && hasNonFinite(input) {
			return nil, errors.New("Out of range float values are not JSON compliant")
		}
		if style.SortKeys {
			input = sortedBySpelling(input)
			style.SortKeys = false // they are sorted already
		}
		out, err := style.Append(nil, input)
		return string(out), err
	})
}

func jsonStyle(c *jinja.Call, nice bool) (value.JSONStyle, error) {
	style := value.JSONStyle{Multiline: c.Args[0] != nil, SortKeys: c.Bool(1), ASCII: c.Bool(3), KeySeparator: ": ", MaxSize: jinja.MaxOutput}
	if text, ok := c.Args[0].(string); ok {
		style.Indent = text
	} else if n, err := optionalInt(c, 0, 0); err != nil || n > maxIndent {
		return style, fmt.Errorf("indent must be text or an integer up to %d", maxIndent)
	} else {
		style.Indent = strings.Repeat(" ", max(n, 0))
	}
	switch {
	case nice: // Ansible accepts separators here, and does not use them
	case c.Args[2] != nil:
		pair, _ := jinja.Iterate(c.Args[2])
		if len(pair) != 2 {
			return style, errors.New("separators must be a pair, such as (',', ':')")
		}
		style.ItemSeparator = value.Str(pair[0])
		style.KeySeparator = value.Str(pair[1])
	case !style.Multiline:
		style.ItemSeparator = ", "
	}
	return style, nil
}

// sortedBySpelling orders keys as Ansible does, which turns them into text
// first: 10 comes before 2.
func sortedBySpelling(v any) any {
	switch v := v.(type) {
	case *value.List:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = sortedBySpelling(item)
		}
		return value.NewList(items...)
	case *value.Dict:
		keys := v.Keys()
		slices.SortStableFunc(keys, func(a, b any) int { return strings.Compare(jsonKey(a), jsonKey(b)) })
		sorted := value.NewDict(len(keys))
		for _, key := range keys {
			item, _ := v.Lookup(key)
			sorted.Set(key, sortedBySpelling(item))
		}
		return sorted
	}
	return v
}

func jsonKey(key any) string {
	switch key.(type) {
	case nil:
		return "null"
	case bool:
		return fmt.Sprint(key)
	}
	return value.Str(key)
}

func hasNonFinite(v any) bool {
	switch v := v.(type) {
	case float64:
		return math.IsNaN(v) || math.IsInf(v, 0)
	case *value.List:
		return slices.ContainsFunc(v.Items, hasNonFinite)
	case *value.Dict:
		for _, item := range v.All() {
			if hasNonFinite(item) {
				return true
			}
		}
	}
	return false
}

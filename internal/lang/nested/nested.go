// Package nested looks values up in grains and pillar, the same way in a pillar
// file on the server and in a function on a host.
package nested

import (
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
)

// Get returns what a key such as dc:row:0 leads to.
func Get(v any, key, delimiter string) (any, bool) { return Descend(v, strings.Split(key, delimiter)) }

// Keys returns the steps of a key that is text with delimiters, or a list of them.
func Keys(key any, delimiter string) []string {
	steps, isList := value.Items(key)
	if !isList {
		return strings.Split(value.Str(key), delimiter)
	}
	keys := make([]string, len(steps))
	for i, step := range steps {
		keys[i] = value.Str(step)
	}
	return keys
}

// Choose is grains.filter_by. It picks the entry of table whose key, a glob, matches the grain or one
// of its items. If none does, it picks the entry called fallback. The result is merged over a copy of
// the entry called base.
func Choose(table *value.Dict, grain any, hasGrain bool, fallback, base any) any {
	candidates, isList := value.Items(grain)
	if hasGrain && !isList {
		candidates = []any{grain}
	}
	chosen := firstMatch(table, candidates)
	if chosen == nil {
		chosen, _ = table.Lookup(fallback)
	}
	under, found := table.Lookup(base)
	switch {
	case !found:
		return chosen
	case chosen == nil:
		return under
	}
	return value.Merged(value.DeepCopy(under), chosen)
}

// Descend follows keys, which in a list are indexes or keys of the dicts in it.
func Descend(v any, keys []string) (any, bool) {
	for _, key := range keys {
		number, err := strconv.Atoi(key)
		holders, isList := value.Items(v)
		isKey := func(holder any) bool {
			d, _ := holder.(*value.Dict)
			_, found := d.Lookup(int64(number))
			return found
		}
		if isList && err == nil && -len(holders) <= number && number < len(holders) && !slices.ContainsFunc(holders, isKey) {
			v = holders[(number+len(holders))%len(holders)]
			continue
		}
		if !isList {
			holders = []any{v}
		}
		found := false
		for i := 0; i < len(holders) && !found; i++ {
			d, _ := holders[i].(*value.Dict)
			v, found = d.Field(key)
			if !found && key != "" { // it may be a number, a boolean or null
				v, found = d.Lookup(yaml.Implicit(key))
			}
		}
		if !found {
			return nil, false
		}
	}
	return v, true
}

// OverDefault is what pillar.get gives with merge: dicts are merged, and lists joined.
func OverDefault(fallback, v any) any {
	first, isList := fallback.(*value.List)
	more, alsoList := v.(*value.List)
	if !isList || !alsoList {
		return value.Merged(fallback, v)
	}
	return joined(first, more)
}

func firstMatch(table *value.Dict, candidates []any) any {
	for _, candidate := range candidates {
		for pattern, entry := range table.Fields() {
			if pyre.Fnmatch(pattern, value.Str(candidate)) {
				return entry
			}
		}
	}
	return nil
}

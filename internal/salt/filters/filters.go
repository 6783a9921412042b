// Package filters holds the Jinja filters and tests that Salt adds or replaces.
// Many share a name with one of Ansible's, and not its behaviour. None of them
// reads anything but its arguments.
package filters

import (
	"maps"
	"strings"

	"example.com/drover/internal/lang/filter"
	"example.com/drover/internal/lang/jinja"
)

type table = map[string]jinja.Filter

// sameAsAnsibles are those for which Salt and Ansible call the same function of Python's.
const sameAsAnsibles = "combinations json_query permutations product zip zip_longest"

// All returns the filters by name.
func All() map[string]jinja.Filter {
	all := table{}
	ansibles := filter.Filters()
	for name := range strings.FieldsSeq(sameAsAnsibles) {
		all[name] = ansibles[name]
	}
	for _, more := range []table{
		listFilters(), textFilters(), regexFilters(), numberFilters(), addressFilters(), serializers(),
		dictFilters(), randomFilters(), otherFilters(),
	} {
		maps.Copy(all, more)
	}
	return all
}

// Tests returns the tests by name.
func Tests() map[string]jinja.Test {
	return map[string]jinja.Test{"match": jinja.NewTest(regexParameters, matches)}
}

// simple returns a filter that has no parameters.
func simple[T any](run func(input any) (T, error)) jinja.Filter {
	return jinja.NewFilter("", func(_ *jinja.Call, input any) (any, error) { return run(input) })
}

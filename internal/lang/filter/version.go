package filter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

func versionFilters() filters {
	return filters{"community.general.version_sort": onItems("reverse=False", versionSort)}
}

func versionTests() tests {
	return tests{"version": jinja.NewTest("version, operator='eq', strict=None, version_type=None", versionIs)}
}

// operators says for each spelling whether it holds for less, equal and greater.
var operators = map[string][3]bool{
	"<": {true, false, false}, "lt": {true, false, false},
	"<=": {true, true, false}, "le": {true, true, false},
	"==": {false, true, false}, "=": {false, true, false}, "eq": {false, true, false},
	"!=": {true, false, true}, "<>": {true, false, true}, "ne": {true, false, true},
	">=": {false, true, true}, "ge": {false, true, true},
	">": {false, false, true}, "gt": {false, false, true},
}

func versionIs(c *jinja.Call, input any) (bool, error) {
	holds, known := operators[c.Text(1)]
	parse, err := versionScheme(c)
	switch {
	case err != nil:
		return false, err
	case !known:
		return false, fmt.Errorf("Invalid operator type (%s): use <, <=, ==, !=, >=, > or lt, le, eq, ne, ge, gt", c.Text(1))
	case !value.Truthy(input):
		return false, errors.New("Input version value cannot be empty")
	case !c.Bool(0):
		return false, errors.New("Version parameter to compare against cannot be empty")
	}
	a, err := parse(anyText(input))
	b, otherErr := parse(c.Text(0))
	if err = cmp.Or(err, otherErr); err != nil {
		return false, fmt.Errorf("Version comparison failed: %w", err)
	}
	order, err := jinja.Compare(a, b)
	if err != nil {
		return false, fmt.Errorf("Version comparison failed: %s has letters where %s has a number, or the reverse", anyText(input), c.Text(0))
	}
	return holds[order+1], nil
}

// A versionParser returns a key that sorts as the version does.
type versionParser func(text string) (value.Tuple, error)

func versionScheme(c *jinja.Call) (versionParser, error) {
	name := OptionalText(c, 3, "loose")
	if c.Args[2] != nil && c.Args[3] != nil {
		return nil, errors.New("Cannot specify both 'strict' and 'version_type'")
	}
	switch {
	case c.Bool(2) || name == "strict":
		return strictVersion, nil
	case name == "loose":
		return looseVersion, nil
	case name == "semver" || name == "semantic":
		return semanticVersion, nil
	case name == "pep440":
		return pep440Version, nil
	}
	return nil, fmt.Errorf("Invalid version type (%s): use loose, strict, semver or pep440", name)
}

func versionSort(c *jinja.Call, items []any) (any, error) {
	sorted, err := jinja.Sorted(slices.Clone(items), func(item any) (any, error) { return looseVersion(anyText(item)) }, c.Bool(0))
	return value.NewList(sorted...), err
}

// Package filter holds those of Ansible's filters and tests that only compute. They read
// no file and no environment, and Salt's templates have some of them too.
package filter

import (
	"fmt"
	"maps"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

type (
	filters = map[string]jinja.Filter
	tests   = map[string]jinja.Test
)

// Filters returns the filters by name.
func Filters() map[string]jinja.Filter {
	all := merged(logicFilters(), jsonFilters(), yamlFilters(), textFilters(), encodingFilters(), hashFilters(),
		regexFilters(), pathFilters(), windowsPathFilters(), urlFilters(), dictFilters(), listFilters(), setFilters(),
		mathFilters(), sizeFilters(), randomFilters(), timeFilters(), versionFilters(), queryFilters(), addressFilters())
	for _, name := range []string{"from_yaml", "from_yaml_all", "json_query"} {
		all[name] = all[name].Slow()
	}
	return all
}

// Tests returns the tests by name.
func Tests() map[string]jinja.Test {
	all := merged(logicTests(), regexTests(), urlTests(), setTests(), resultTests(), versionTests())
	for alias, name := range map[string]string{
		"issubset": "subset", "issuperset": "superset", "isnan": "nan",
		"change": "changed", "failure": "failed", "skip": "skipped", "success": "succeeded", "successful": "succeeded",
		"version_compare": "version",
	} {
		all[alias] = all[name]
	}
	return all
}

func merged[T any](tables ...map[string]T) map[string]T {
	all := map[string]T{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

// AsText returns v, which must be a string.
func AsText(v any, what string) (string, error) {
	switch v := v.(type) {
	case string:
		return v, nil
	case value.Bytes:
		return string(v), nil
	}
	return "", fmt.Errorf("%s must be a string, not %s", what, value.TypeName(v))
}

// anyText returns any value as text: bytes as they are, the rest as str() would.
func anyText(v any) string {
	if data, ok := v.(value.Bytes); ok {
		return string(data)
	}
	return value.Str(v)
}

// OnText returns a filter whose input must be a string.
func OnText(parameters string, run func(c *jinja.Call, text string) (any, error)) jinja.Filter {
	return jinja.NewFilter(parameters, func(c *jinja.Call, input any) (any, error) {
		text, err := AsText(input, "the input")
		if err != nil {
			return nil, err
		}
		return run(c, text)
	})
}

// TextFunction returns a filter without parameters that applies f to a string.
func TextFunction[T any](f func(string) T) jinja.Filter {
	return OnText("", func(_ *jinja.Call, text string) (any, error) { return f(text), nil })
}

// onItems returns a filter whose input is iterated.
func onItems(parameters string, run func(c *jinja.Call, items []any) (any, error)) jinja.Filter {
	return jinja.NewFilter(parameters, func(c *jinja.Call, input any) (any, error) {
		items, err := jinja.Iterate(input)
		if err != nil {
			return nil, err
		}
		return run(c, items)
	})
}

// optionalInt returns argument i, or fallback if it is None.
func optionalInt(c *jinja.Call, i, fallback int) (int, error) {
	if c.Args[i] == nil {
		return fallback, nil
	}
	return c.Int(i)
}

// OptionalText returns argument i, or fallback if it is None.
func OptionalText(c *jinja.Call, i int, fallback string) string {
	if c.Args[i] == nil {
		return fallback
	}
	return c.Text(i)
}

var errTooManyItems = fmt.Errorf("the result would have more than the limit of %d items", jinja.MaxItems)

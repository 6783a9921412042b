package filters

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

func numberFilters() table {
	return table{
		"to_bool":        simple(toBool).OrIfUndefined(func() any { return false }),
		"to_num":         simple(toNumber),
		"str_to_num":     simple(toNumber),
		"avg":            jinja.NewFilter("", average),
		"human_to_bytes": jinja.NewFilter("default_unit='B', handle_metric=False", humanToBytes),
	}
}

// toBool knows fewer words than Ansible's bool, and takes every float and tuple for false.
func toBool(input any) (bool, error) {
	switch v := input.(type) {
	case string:
		return slices.Contains([]string{"yes", "true", "1"}, strings.ToLower(v)), nil
	case int64:
		return v > 0, nil
	case float64, value.Tuple:
		return false, nil
	}
	return value.Truthy(input), nil
}

// toNumber leaves what is no number as it is.
func toNumber(input any) (any, error) {
	if n, err := jinja.ToInt(input, 10); err == nil {
		return n, nil
	}
	if f, err := jinja.ToFloat(input); err == nil {
		return f, nil
	}
	return input, nil
}

func average(c *jinja.Call, input any) (any, error) {
	items, isList := value.Items(input)
	if !isList {
		return jinja.ToFloat(input)
	}
	sum, err := c.Filter("sum", input, nil, nil)
	if err != nil {
		return nil, err
	}
	return jinja.Operate("/", sum, int64(len(items)))
}

var (
	size = regexp.MustCompile(`^\s*([0-9.]+)\s*([a-zA-Z]*)\s*$`)
	unit = regexp.MustCompile(`^(?:B|([KMGTPEZY])(IB|B|))$`)

	errNoSize = errors.New("it takes a size, such as 10M or 1.5GiB")
)

// humanToBytes fails on what is no size, where Salt says 0.
func humanToBytes(c *jinja.Call, input any) (any, error) {
	parts := size.FindStringSubmatch(value.Str(input))
	if parts == nil {
		return nil, errNoSize
	}
	number, isNumber := value.ParseFloat(parts[1])
	letters := unit.FindStringSubmatch(strings.ToUpper(cmp.Or(parts[2], c.Text(0))))
	if !isNumber || letters == nil {
		return nil, errNoSize
	}
	base := 1024.0
	if c.Bool(1) && letters[2] == "B" {
		base = 1000
	}
	power := strings.Index(" KMGTPEZY", letters[1])
	return jinja.ToInt(number*math.Pow(base, float64(power)), 10)
}

package filter

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

func logicFilters() filters {
	return filters{
		"bool":       jinja.NewFilter("", toBool),
		"ternary":    jinja.NewFilter("true_val, false_val, none_val=None", ternary).Accepting(jinja.AnyUndefined),
		"mandatory":  jinja.NewFilter("msg=None", mandatory).Accepting(jinja.AnyUndefined),
		"type_debug": jinja.NewFilter("", typeDebug).Accepting(jinja.AnyUndefined),
	}
}

func logicTests() tests {
	return tests{
		"truthy": truthIs(true),
		"falsy":  truthIs(false),
		"any":    jinja.NewTest("", func(_ *jinja.Call, input any) (bool, error) { return hasTruth(input, true) }),
		"all": jinja.NewTest("", func(_ *jinja.Call, input any) (bool, error) {
			found, err := hasTruth(input, false)
			return !found, err
		}),
		"nan": jinja.NewTest("", func(_ *jinja.Call, input any) (bool, error) {
			f, ok := input.(float64)
			return ok && math.IsNaN(f), nil
		}),
	}
}

// toBool is the bool filter. It accepts fewer words than a boolean option does: "y" is false here.
func toBool(c *jinja.Call, input any) (any, error) {
	if b, ok := input.(bool); ok {
		return b, nil
	}
	text, _ := input.(string)
	switch strings.ToLower(text) {
	case "yes", "on", "1", "true":
		return true, nil
	case "no", "off", "0", "false":
		return false, nil
	}
	isOne := value.Equal(input, int64(1))
	if !isOne && value.Truthy(input) {
		c.Warn(fmt.Sprintf("the bool filter read %s as false: only true, yes, on and 1 are true", value.Repr(input)))
	}
	return isOne, nil
}

func ternary(c *jinja.Call, input any) (any, error) {
	truth, err := jinja.Truth(input)
	switch {
	case err != nil:
		return nil, err
	case input == nil && c.Args[2] != nil:
		return c.Args[2], nil
	case truth:
		return c.Args[0], nil
	}
	return c.Args[1], nil
}

func mandatory(c *jinja.Call, input any) (any, error) {
	undefined, ok := input.(*jinja.Undefined)
	if !ok {
		return input, nil
	}
	message := fmt.Sprintf("Mandatory variable '%s' not defined.", cmp.Or(undefined.Name(), "?"))
	return nil, errors.New(OptionalText(c, 0, message))
}

func typeDebug(_ *jinja.Call, input any) (any, error) {
	return value.TypeName(input), nil
}

func truthIs(want bool) jinja.Test {
	return jinja.NewTest("convert_bool=False", func(c *jinja.Call, input any) (bool, error) {
		if c.Bool(0) {
			if b, err := value.ToBool(input); err == nil {
				return b == want, nil
			}
		}
		return value.Truthy(input) == want, nil
	}).Accepting(jinja.NestedUndefined)
}

func hasTruth(input any, want bool) (bool, error) {
	items, err := jinja.Iterate(input)
	for _, item := range items {
		if value.Truthy(item) == want {
			return true, nil
		}
	}
	return false, err
}

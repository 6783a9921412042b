package filter

import (
	"fmt"
	"slices"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// resultTests ask about what a task registered.
func resultTests() tests {
	all := tests{}
	add := func(name string, holds func(c *jinja.Call, result *value.Dict) bool) {
		all[name] = jinja.NewTest("", func(c *jinja.Call, input any) (bool, error) {
			if !jinja.IsMapping(input) {
				return false, fmt.Errorf("The '%s' test expects a dictionary, such as a registered result, not %s", name, value.TypeName(input))
			}
			result, err := jinja.ToDict(input)
			return holds(c, result), err
		}).Accepting(jinja.NestedUndefined)
	}
	add("failed", flagIs("failed", true))
	add("succeeded", flagIs("failed", false))
	add("unreachable", flagIs("unreachable", true))
	add("reachable", flagIs("unreachable", false))
	add("skipped", flagIs("skipped", true))
	add("started", asyncFlag("started"))
	add("finished", asyncFlag("finished"))
	add("changed", changed)
	add("timedout", func(_ *jinja.Call, result *value.Dict) bool {
		return value.Truthy(result.Dict("timedout").Get("period"))
	})
	return all
}

func flagIs(key string, want bool) func(*jinja.Call, *value.Dict) bool {
	return func(_ *jinja.Call, result *value.Dict) bool { return value.Truthy(result.Get(key)) == want }
}

func asyncFlag(key string) func(*jinja.Call, *value.Dict) bool {
	return func(c *jinja.Call, result *value.Dict) bool {
		flag, isAsync := result.Field(key)
		if !isAsync {
			c.Warn("The '" + key + "' test expects an async task, but a non-async task was tested")
		}
		return !isAsync || value.Truthy(flag)
	}
}

// changed looks at a loop's items when the result does not say.
func changed(_ *jinja.Call, result *value.Dict) bool {
	if flag, found := result.Field("changed"); found {
		return value.Truthy(flag)
	}
	items, _ := value.Items(result.Get("results"))
	return slices.ContainsFunc(items, func(item any) bool {
		d, _ := item.(*value.Dict)
		return value.Truthy(d.Get("changed"))
	})
}

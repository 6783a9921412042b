package filter

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/value"
)

// merger combines dicts, the later one winning.
type merger struct {
	recursive bool
	lists     string
}

func combine(c *jinja.Call, input any) (any, error) {
	m := merger{c.Bool(0), c.Text(1)}
	if modes := []string{"replace", "keep", "append", "prepend", "append_rp", "prepend_rp"}; !slices.Contains(modes, m.lists) {
		return nil, errors.New("list_merge must be one of " + strings.Join(modes, ", "))
	}
	dicts, err := flatten(nil, append([]any{input}, c.Rest...), 1, true)
	if err != nil {
		return nil, err
	}
	if len(dicts) == 1 && !jinja.IsMapping(dicts[0]) {
		return dicts[0], nil
	}
	// Merge from the right, as Ansible does. The order matters when a key holds a dict in only some of the inputs.
	var result *value.Dict
	for _, item := range slices.Backward(dicts) {
		low, err := definedDict(item)
		if err != nil {
			return nil, fmt.Errorf("failed to combine variables: %w", err)
		}
		if result, err = m.merge(low, result, 0); err != nil {
			return nil, err
		}
	}
	if result == nil {
		result = value.NewDict(0)
	}
	return result, nil
}

func (m merger) merge(low, high *value.Dict, depth int) (*value.Dict, error) {
	if depth > value.MaxDepth {
		return nil, errTooDeep
	}
	// Equal dicts are not merged, so their lists are not doubled.
	if high != nil && value.Equal(low, high) {
		return high.Clone(), nil
	}
	changes := value.NewDict(high.Len())
	for key, v := range high.All() {
		old, _ := low.Lookup(key)
		v, err := m.mergeValues(old, v, depth)
		if err != nil {
			return nil, err
		}
		changes.Set(key, v)
	}
	return low.Plus(changes), nil
}

func (m merger) mergeValues(low, high any, depth int) (any, error) {
	switch high := high.(type) {
	case *value.Dict:
		if low, ok := low.(*value.Dict); ok && m.recursive {
			return m.merge(low, high, depth+1)
		}
	case *value.List:
		if low, ok := low.(*value.List); ok && m.lists != "replace" {
			return value.NewList(m.mergeLists(low.Items, high.Items)...), nil
		}
	}
	return high, nil
}

func (m merger) mergeLists(low, high []any) []any {
	if strings.HasSuffix(m.lists, "_rp") {
		low = slices.DeleteFunc(slices.Clone(low), value.NewSet(high).Has)
	}
	switch m.lists {
	case "keep":
		return slices.Clone(low)
	case "append", "append_rp":
		return slices.Concat(low, high)
	}
	return slices.Concat(high, low)
}

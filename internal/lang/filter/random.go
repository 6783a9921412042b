package filter

import (
	"errors"
	"math/big"
	"slices"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pyrandom"
	"example.com/drover/internal/lang/value"
)

func randomFilters() filters {
	return filters{
		"random":  jinja.NewFilter("start=None, step=None, seed=None", random),
		"shuffle": jinja.NewFilter("seed=None", shuffle),
	}
}

func asBigInt(v any) (*big.Int, bool) {
	switch v := v.(type) {
	case *big.Int:
		return v, true
	case bool, int64:
		n, _ := value.HashKey(v)
		return big.NewInt(n.(int64)), true
	}
	return nil, false
}

// boundOr returns argument i, or fallback if it is None or zero.
func boundOr(c *jinja.Call, i int, fallback int64) (*big.Int, bool) {
	if !c.Bool(i) {
		return big.NewInt(fallback), true
	}
	return asBigInt(c.Args[i])
}

func random(c *jinja.Call, input any) (any, error) {
	generator, err := pyrandom.New(c.Args[2])
	if err != nil {
		return nil, err
	}
	if end, ok := asBigInt(input); ok {
		return randomInRange(c, generator, end)
	}
	items, err := jinja.Iterate(input)
	switch {
	case err != nil || jinja.IsMapping(input):
		return nil, errors.New("random can only be used on sequences and integers")
	case c.Bool(0) || c.Bool(1):
		return nil, errors.New("start and step can only be used with integer values")
	case len(items) == 0:
		return nil, errors.New("Cannot choose from an empty sequence")
	}
	return items[generator.Index(len(items))], nil
}

func randomInRange(c *jinja.Call, generator *pyrandom.Generator, end *big.Int) (any, error) {
	start, startOK := boundOr(c, 0, 0)
	step, stepOK := boundOr(c, 1, 1)
	if !startOK || !stepOK {
		return nil, errors.New("start and step must be integers")
	}
	count := new(big.Int).Sub(end, start)
	count.Add(count, step).Sub(count, big.NewInt(int64(step.Sign()))).Quo(count, step)
	if count.Sign() <= 0 {
		return nil, errors.New("empty range: there is no number from " + start.String() + " up to " + end.String())
	}
	n := generator.Below(count)
	return value.Int(n.Mul(n, step).Add(n, start)), nil
}

// shuffle returns anything but a sequence unchanged, as Ansible does.
func shuffle(c *jinja.Call, input any) (any, error) {
	items, err := jinja.Iterate(input)
	if err != nil {
		return input, nil
	}
	seed := c.Args[0]
	if !c.Bool(0) {
		seed = nil
	}
	generator, err := pyrandom.New(seed)
	if err != nil {
		return nil, err
	}
	items = slices.Clone(items)
	for i := len(items) - 1; i > 0; i-- {
		j := generator.Index(i + 1)
		items[i], items[j] = items[j], items[i]
	}
	return value.NewList(items...), nil
}

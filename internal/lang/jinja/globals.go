package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"

	"example.com/drover/internal/lang/value"
)

func globals() map[string]any {
	all := map[string]any{"omit": Omit}
	for _, function := range []*Function{
		NewFunction("range", "*args", newRange),
		NewFunction("dict", "*args, **kwargs", func(c *Call) (any, error) { return newDict(c) }).Accepting(AnyUndefined),
		NewFunction("namespace", "*args, **kwargs", newNamespace).Accepting(AnyUndefined),
		NewFunction("cycler", "*args", newCycler),
		NewFunction("joiner", "sep=', '", newJoiner),
		NewFunction("lipsum", "n=5, html=True, min=20, max=100", lipsum),
	} {
		all[function.name] = function
	}
	return all
}

func newRange(c *Call) (any, error) {
	if len(c.Rest) < 1 || len(c.Rest) > 3 {
		return nil, fmt.Errorf("expected 1 to 3 arguments, got %d", len(c.Rest))
	}
	bounds := [3]any{int64(0), nil, int64(1)}
	for i, arg := range c.Rest {
		if _, ok := index(arg); !ok {
			return nil, fmt.Errorf("'%s' object cannot be interpreted as an integer", value.TypeName(arg))
		}
		if len(c.Rest) == 1 {
			i++
		}
		bounds[i] = number(arg)
	}
	start, step := toBig(bounds[0]), toBig(bounds[2])
	if step.Sign() == 0 {
		return nil, errors.New("the step must not be zero")
	}
	count, remainder := new(big.Int).QuoRem(new(big.Int).Sub(toBig(bounds[1]), start), step, new(big.Int))
	length, _ := index(value.Int(count))
	if remainder.Sign() == step.Sign() {
		length++
	}
	if length > MaxItems {
		return nil, errTooMany
	}
	items := make([]any, max(length, 0))
	for i, next := 0, bounds[0]; i < length; i++ {
		items[i] = next
		next, _ = operateNumbers("+", next, bounds[2])
	}
	return value.NewList(items...), nil
}

// newDict is Python's dict(): a mapping or a list of pairs, and then keywords.
func newDict(c *Call) (*value.Dict, error) {
	d := value.NewDict(c.Keywords.Len())
	switch {
	case len(c.Rest) > 1:
		return nil, fmt.Errorf("expected at most 1 argument, got %d", len(c.Rest))
	case len(c.Rest) == 0:
	case IsMapping(c.Rest[0]):
		entries, err := ToDict(c.Rest[0])
		if err != nil {
			return nil, err
		}
		d = entries.Clone()
	default:
		if err := addPairs(d, c.Rest[0]); err != nil {
			return nil, err
		}
	}
	d.Update(c.Keywords)
	return d, nil
}

func addPairs(d *value.Dict, v any) error {
	pairs, err := Iterate(v)
	for i, element := range pairs {
		pair, err := Iterate(element)
		if err != nil || len(pair) != 2 {
			return cmp.Or(err, fmt.Errorf("dictionary update sequence element #%d has length %d; 2 is required", i, len(pair)))
		}
		if err := hashable(pair[0]); err != nil {
			return err
		}
		d.Set(pair[0], pair[1])
	}
	return err
}

// namespace is the one thing whose attributes `set` can assign to.
type namespace struct {
	internal
	fields *value.Dict
}

func newNamespace(c *Call) (any, error) {
	fields, err := newDict(c)
	return &namespace{fields: fields}, err
}

func (n *namespace) TypeName() string                  { return "Namespace" }
func (n *namespace) String() string                    { return "<Namespace " + value.Repr(n.fields) + ">" }
func (n *namespace) Attribute(name string) (any, bool) { return n.fields.Field(name) }

type cycler struct {
	internal
	items    []any
	position int
}

func newCycler(c *Call) (any, error) {
	if len(c.Rest) == 0 {
		return nil, errors.New("at least one item has to be provided")
	}
	return &cycler{items: c.Rest}, nil
}

func (y *cycler) TypeName() string { return "Cycler" }

func (y *cycler) Attribute(name string) (any, bool) {
	switch name {
	case "current":
		return y.items[y.position], true
	case "next":
		return NewFunction(name, "", func(*Call) (any, error) {
			current := y.items[y.position]
			y.position = (y.position + 1) % len(y.items)
			return current, nil
		}), true
	case "reset":
		return NewFunction(name, "", func(*Call) (any, error) {
			y.position = 0
			return nil, nil
		}), true
	}
	return nil, false
}

func newJoiner(c *Call) (any, error) {
	var next any = ""
	return NewFunction("joiner", "", func(*Call) (any, error) {
		current := next
		next = c.Args[0]
		return current, nil
	}), nil
}

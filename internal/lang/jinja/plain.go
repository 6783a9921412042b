package jinja

import (
	"fmt"
	"math/big"
	"slices"

	"example.com/drover/internal/lang/value"
)

var errTooDeep = fmt.Errorf("the value is nested more than %d deep, or contains itself", value.MaxDepth)

// Plain returns v with each value.Mapping in it made a dict. It fails if
// anything in v is undefined.
func Plain(v any) (any, error) {
	v, _, err := new(finisher).finish(v)
	return v, err
}

// Final is Plain for a value that leaves the template language: tuples become
// lists, and entries and items that are Omit are dropped.
func Final(v any) (any, error) {
	v, _, err := (&finisher{final: true}).finish(v)
	return v, err
}

// Sealed is Final for a value that will never change. Its large containers remember that
// they are plain, so that no later template walks them again.
func Sealed(v any) (any, error) {
	v, _, err := (&finisher{final: true, seals: true}).finish(v)
	return v, err
}

// finisher copies only the containers in which something changes.
type finisher struct {
	final, seals bool
	depth        int
	size         int
}

// nodeSize is what each value counts towards maxValueSize, besides its text.
const nodeSize = 16

// ownSize leaves out the keys and values within v.
func ownSize(v any) int {
	size := nodeSize
	switch v := v.(type) {
	case string:
		size += len(v)
	case value.Bytes:
		size += len(v)
	case *big.Int:
		size += v.BitLen() / 3 // its digits
	}
	return size
}

func (f *finisher) finish(v any) (finished any, changed bool, err error) {
	f.size += ownSize(v)
	switch v.(type) {
	case string, int64, bool, nil, float64:
	default:
		v, changed, err = f.compound(v)
	}
	// Shared lists take little memory but can expand exponentially, so the limit is on the expanded size.
	if f.size > maxValueSize && err == nil {
		return nil, false, errTooHeavy
	}
	return v, changed, err
}

func (f *finisher) compound(v any) (finished any, changed bool, err error) {
	if f.depth > value.MaxDepth {
		return nil, false, errTooDeep
	}
	f.depth++
	defer func() { f.depth-- }()
	switch x := v.(type) {
	case *Undefined:
		return nil, false, x.Err()
	case *value.List:
		return f.list(x)
	case value.Tuple:
		items, changed, err := f.items(x)
		if f.final {
			return value.NewList(items...), true, err
		}
		return value.Tuple(items), changed, err
	case *value.Dict:
		return f.dict(x)
	case value.Mapping:
		d, err := ToDict(x)
		if err == nil {
			v, _, err = f.dict(d)
		}
		return v, true, err
	case internalObject:
		return f.object(x)
	case *Function:
		if f.final {
			return nil, false, fmt.Errorf("%s is a method, not a value: write %[1]s() to call it, or ['%[1]s'] for a key of that name", x.name)
		}
	}
	return v, false, nil
}

// internalObject is an object that lives only as long as its template runs.
type internalObject interface {
	value.Object
	// outside returns the data that stands for it elsewhere, if any does.
	outside() (any, bool)
}

// internal gives an object that never leaves its template the methods of
// internalObject, all but TypeName.
type internal struct{}

func (internal) String() string       { return "<object>" }
func (internal) Repr() string         { return "<object>" }
func (internal) Plain() any           { return nil }
func (internal) outside() (any, bool) { return nil, false }

func (f *finisher) object(o internalObject) (any, bool, error) {
	if data, ok := o.outside(); ok {
		data, _, err := f.finish(data)
		return data, true, err
	}
	if f.final {
		return nil, false, fmt.Errorf("a value of type %s cannot be the result of a template", o.TypeName())
	}
	return o, false, nil
}

func isOmit(v any) bool {
	_, ok := v.(omitted)
	return ok
}

func (f *finisher) items(items []any) ([]any, bool, error) {
	items, changed, err := rewriteItems(items, f.finish)
	if f.final && slices.ContainsFunc(items, isOmit) {
		return slices.DeleteFunc(slices.Clone(items), isOmit), true, err
	}
	return items, changed, err
}

func (f *finisher) list(l *value.List) (any, bool, error) {
	checked, before := value.CheckedOf(l), f.size
	f.size += checked.Size
	rest, changed, err := f.items(l.Items[checked.Count:])
	if changed {
		return value.NewList(slices.Concat(l.Items[:checked.Count], rest)...), true, err
	}
	if f.seals && err == nil {
		value.MarkChecked(l, f.size-before)
	}
	return l, false, err
}

func (f *finisher) dict(d *value.Dict) (any, bool, error) {
	checked, before := value.CheckedOf(d), f.size
	f.size += checked.Size
	for key := range d.After(checked.Count) {
		f.size += ownSize(key)
	}
	omits := false
	d, changed, err := rewriteValues(d, checked.Count, func(v any) (any, bool, error) {
		omits = omits || isOmit(v)
		return f.finish(v)
	})
	if f.seals && err == nil && !omits {
		value.MarkChecked(d, f.size-before)
	}
	if !f.final || !omits {
		return d, changed, err
	}
	kept := value.NewDict(d.Len())
	for key, v := range d.All() {
		if !isOmit(v) {
			kept.Set(key, v)
		}
	}
	return kept, true, err
}

type rewriter func(v any) (rewritten any, changed bool, err error)

func rewriteItems(items []any, rewrite rewriter) ([]any, bool, error) {
	copied := false
	for i, item := range items {
		item, changed, err := rewrite(item)
		if err != nil {
			return nil, false, err
		}
		if changed {
			if !copied {
				items, copied = slices.Clone(items), true
			}
			items[i] = item
		}
	}
	return items, copied, nil
}

// rewriteValues leaves the first skipped entries as they are.
func rewriteValues(d *value.Dict, skipped int, rewrite rewriter) (*value.Dict, bool, error) {
	result := d
	for key, v := range d.After(skipped) {
		v, changed, err := rewrite(v)
		if err != nil {
			return nil, false, err
		}
		if changed {
			if result == d {
				result = d.Clone()
			}
			result.Set(key, v)
		}
	}
	return result, result != d, nil
}

// IsMapping reports whether v is a dict or acts as one.
func IsMapping(v any) bool {
	switch v.(type) {
	case *value.Dict, value.Mapping:
		return true
	}
	return false
}

// ToDict returns a dict as it is, and the entries of a value.Mapping as a dict.
func ToDict(v any) (*value.Dict, error) {
	switch v := v.(type) {
	case *value.Dict:
		return v, nil
	case *Undefined:
		return nil, v.Err()
	case value.Mapping:
		names := v.Names()
		d := value.NewDict(len(names))
		for _, name := range names {
			entry, found, err := v.Lookup(name)
			if !found && err == nil {
				continue
			}
			if entry, err = postponed(entry, err); err != nil {
				return nil, err
			}
			d.Set(name, entry)
		}
		return d, nil
	}
	return nil, fmt.Errorf("expected a dictionary, got %s", value.TypeName(v))
}

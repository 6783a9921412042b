package jinja

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
)

// Item is container[key]. What is not there is an *Undefined, not an error.
func Item(container, key any) (any, error) {
	if u, ok := key.(*Undefined); ok {
		return u, nil
	}
	if v, found, err := entry(container, key); found || err != nil {
		return v, err
	}
	if name, ok := key.(string); ok {
		if v, found := member(container, name); found {
			return v, nil
		}
	}
	return missing(container, key), nil
}

// splitPath reads a path such as "a.b.0", as map(attribute=...) takes it.
func splitPath(path any) []any {
	text, ok := path.(string)
	if !ok {
		if path == nil {
			return nil
		}
		return []any{path}
	}
	var keys []any
	for part := range strings.SplitSeq(text, ".") {
		if n, err := strconv.ParseUint(part, 10, 63); err == nil {
			keys = append(keys, int64(n))
		} else {
			keys = append(keys, part)
		}
	}
	return keys
}

func follow(v any, keys []any) (_ any, err error) {
	for _, key := range keys {
		if v, err = Item(v, key); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// entry is Python's container[key].
func entry(container, key any) (v any, found bool, err error) {
	switch c := container.(type) {
	case *value.Dict:
		v, found = c.Lookup(key)
	case *value.List:
		v, found = element(c.Items, key)
	case value.Tuple:
		v, found = element(c, key)
	case *Undefined:
		v, found = c, true
	case string:
		if _, ok := index(key); ok {
			v, found = character(c, key)
		}
	case value.Bytes:
		if b, ok := element([]byte(c), key); ok {
			v, found = int64(b), true
		}
	case *namedTuple:
		v, found = element(c.Items, key)
	case value.Mapping:
		if name, ok := key.(string); ok {
			if v, found, err = c.Lookup(name); err != nil {
				v, err = postponed(nil, err)
				return v, err == nil, err
			}
		}
	}
	return v, found, nil
}

func element[T any](items []T, key any) (item T, found bool) {
	i, ok := index(key)
	if i < 0 {
		i += len(items)
	}
	if !ok || i < 0 || i >= len(items) {
		return item, false
	}
	return items[i], true
}

func character(text string, key any) (string, bool) {
	if isASCII(text) {
		b, found := element([]byte(text), key)
		return string(rune(b)), found
	}
	return element(strings.Split(text, ""), key)
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// member is Python's getattr().
func member(v any, name string) (any, bool) {
	if object, ok := v.(Attributes); ok {
		return objectMember(object, name)
	}
	if method := methodOf(v, name); method != nil {
		return &Function{name: name, filter: *method, receiver: v}, true
	}
	return numberField(v, name)
}

// Iterate returns what a for loop over v would see. The caller must not change
// the slice.
func Iterate(v any) ([]any, error) {
	switch v := v.(type) {
	case *value.List:
		return v.Items, nil
	case value.Tuple:
		return v, nil
	case *value.Dict:
		return v.Keys(), nil
	case string:
		if len(v) > MaxItems && utf8.RuneCountInString(v) > MaxItems {
			return nil, errTooMany
		}
		return value.Strings(strings.Split(v, "")).Items, nil
	case value.Bytes:
		if len(v) > MaxItems {
			return nil, errTooMany
		}
		items := make([]any, len(v))
		for i := range items {
			items[i] = int64(v[i])
		}
		return items, nil
	case *namedTuple:
		return v.Items, nil
	case *generator:
		return v.drain(), nil
	case value.Mapping:
		return value.Strings(v.Names()).Items, nil
	case *Undefined:
		return nil, v.Err()
	}
	return nil, fmt.Errorf("'%s' object is not iterable", value.TypeName(v))
}

// Length is Python's len().
func Length(v any) (int, error) {
	switch v := v.(type) {
	case string:
		return utf8.RuneCountInString(v), nil
	case *value.Dict:
		return v.Len(), nil
	case *loop:
		return len(v.items), nil
	}
	items, err := Iterate(v)
	if err != nil && Defined(v) == nil {
		err = fmt.Errorf("object of type '%s' has no len()", value.TypeName(v))
	}
	return len(items), err
}

// Contains is Python's `item in container`.
func Contains(container, item any) (bool, error) {
	if err := Defined(item, container); err != nil {
		return false, err
	}
	switch c := container.(type) {
	case string:
		part, ok := item.(string)
		if !ok {
			return false, fmt.Errorf("'in <string>' requires string as left operand, not %s", value.TypeName(item))
		}
		return strings.Contains(c, part), nil
	case value.Bytes:
		if part, ok := item.(value.Bytes); ok {
			return strings.Contains(string(c), string(part)), nil
		}
	case *value.Dict:
		_, found := c.Lookup(item)
		return found, hashable(item)
	case *view:
		name, ok := item.(string)
		return ok && c.has(name), nil
	}
	items, err := Iterate(container)
	if err != nil {
		return false, fmt.Errorf("argument of type '%s' is not iterable", value.TypeName(container))
	}
	i, err := find(items, item)
	return i >= 0, err
}

func find(items []any, wanted any) (int, error) {
	for i, item := range items {
		if same, err := Equal(item, wanted); same || err != nil {
			return i, err
		}
	}
	return -1, nil
}

func hashable(v any) error {
	if tuple, ok := v.(value.Tuple); ok { // its key spells it out
		if _, err := Plain(tuple); errors.Is(err, errTooHeavy) || errors.Is(err, errTooDeep) {
			return err
		}
	}
	if _, ok := value.HashKey(v); !ok {
		return fmt.Errorf("unhashable type: '%s'", value.TypeName(v))
	}
	return Defined(v)
}

// sliceOf is Python's v[start:stop:step].
func sliceOf(v any, bounds [3]any) (any, error) {
	switch v := unnamed(v).(type) {
	case *value.List:
		items, err := sliceItems(v.Items, bounds)
		return value.NewList(items...), err
	case value.Tuple:
		items, err := sliceItems(v, bounds)
		return value.Tuple(items), err
	case value.Bytes:
		data, err := sliceItems([]byte(v), bounds)
		return value.Bytes(data), err
	case string:
		if isASCII(v) {
			data, err := sliceItems([]byte(v), bounds)
			return string(data), err
		}
		characters, err := sliceItems(strings.Split(v, ""), bounds)
		return strings.Join(characters, ""), err
	case *Undefined:
		return v, nil
	}
	return nil, fmt.Errorf("a value of type %s cannot be sliced", value.TypeName(v))
}

func sliceItems[T any](items []T, bounds [3]any) ([]T, error) {
	start, stop, step, err := sliceRange(len(items), bounds)
	if err != nil {
		return nil, err
	}
	if step == 1 {
		return slices.Clone(items[start:max(start, stop)]), nil
	}
	var picked []T
	for i := start; step > 0 && i < stop || step < 0 && i > stop; i += step {
		picked = append(picked, items[i])
	}
	return picked, nil
}

func sliceRange(length int, bounds [3]any) (start, stop, step int, err error) {
	numbers := [3]int{2: 1}
	for i, bound := range bounds {
		if err := Defined(bound); err != nil {
			return 0, 0, 0, err
		}
		if n, ok := index(bound); ok {
			numbers[i] = n
		} else if bound != nil {
			return 0, 0, 0, errors.New("slice indices must be integers or None")
		}
	}
	if step = numbers[2]; step == 0 {
		return 0, 0, 0, errors.New("slice step cannot be zero")
	}
	ends := [2]int{0, length}
	if step < 0 {
		ends = [2]int{length - 1, -1}
	}
	low, high := min(ends[0], ends[1]), max(ends[0], ends[1])
	for i, n := range numbers[:2] {
		if n < 0 {
			n += length
		}
		if bounds[i] != nil {
			ends[i] = max(low, min(n, high))
		}
	}
	return ends[0], ends[1], step, nil
}

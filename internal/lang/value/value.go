// Package value holds users' data: variables, arguments and results, with the
// ordering, equality and spelling that Python gives them.
//
// A value is one of nil, bool, int64, *big.Int (only outside int64's range),
// float64, string, Bytes, *List, Tuple, *Dict, a Mapping, an Object, or a
// Deferred that has yet to be resolved. A string may hold any bytes, and it is
// never a template: only a *Template is.
//
// Containers are shared between hosts without locks. Whoever did not build one
// clones it before changing it.
package value

import (
	"fmt"
	"math"
	"math/big"
	"slices"
)

// MaxDepth bounds the nesting of every document that is read or written.
const MaxDepth = 200

// Bytes is Python's bytes.
type Bytes string

// Tuple is Python's tuple.
type Tuple []any

// NamedTuple is what an object's method returns for a tuple whose items also have names.
// It does not leave the template.
type NamedTuple struct {
	Type  string // its name in Python
	Names []string
	Items Tuple
}

// Object is a value of a type that JSON lacks, such as a date.
type Object interface {
	// TypeName is the name of the Python type.
	TypeName() string
	// String is Python's str().
	String() string
	// Repr is Python's repr(). Two objects are equal if their reprs are.
	Repr() string
	// Plain is the value that stands for the object in JSON.
	Plain() any
}

// Mapping is a read-only dict whose entries are worked out on demand, so that
// reading one of hostvars does not cost all of them.
type Mapping interface {
	// Lookup returns the entry for key, and whether there is one.
	Lookup(key string) (v any, found bool, err error)
	// Names lists the keys in order.
	Names() []string
}

// TypeName returns the name of v's Python type.
func TypeName(v any) string {
	switch v := v.(type) {
	case nil:
		return "NoneType"
	case bool:
		return "bool"
	case int64, *big.Int:
		return "int"
	case float64:
		return "float"
	case string, Deferred:
		return "str"
	case Bytes:
		return "bytes"
	case *List:
		return "list"
	case Tuple:
		return "tuple"
	case *Dict, Mapping:
		return "dict"
	case Object:
		return v.TypeName()
	}
	return fmt.Sprintf("%T", v)
}

// Truthy is Python's bool().
func Truthy(v any) bool {
	switch v := v.(type) {
	case nil:
		return false
	case bool:
		return v
	case int64:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case Bytes:
		return v != ""
	case *List:
		return len(v.Items) > 0
	case Tuple:
		return len(v) > 0
	case *Dict:
		return v.Len() > 0
	case Mapping:
		return len(v.Names()) > 0
	case interface{ Truthy() bool }:
		return v.Truthy()
	}
	return true
}

// Int returns n as a value: an int64 if it fits.
func Int(n *big.Int) any {
	if n.IsInt64() {
		return n.Int64()
	}
	return n
}

// Equal is Python's ==, under which 1, 1.0 and True are equal and the order of
// a dict does not count.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case *List:
		b, ok := b.(*List)
		return ok && (a == b || slices.EqualFunc(a.Items, b.Items, Equal))
	case Tuple:
		b, ok := b.(Tuple)
		return ok && slices.EqualFunc(a, b, Equal)
	case *Dict:
		b, ok := b.(*Dict)
		return ok && (a == b || equalDicts(a, b))
	}
	x, ok := HashKey(a)
	if !ok {
		return false
	}
	y, ok := HashKey(b)
	return ok && x == y
}

func equalDicts(a, b *Dict) bool {
	if a.Len() != b.Len() {
		return false
	}
	for key, x := range a.All() {
		if y, ok := b.Lookup(key); !ok || !Equal(x, y) {
			return false
		}
	}
	return true
}

// spelledKey stands for a hashable value that Go cannot compare by content.
type spelledKey string

// HashKey returns a Go map key that is the same for equal values, or false if
// Python would call v unhashable.
func HashKey(v any) (any, bool) {
	switch x := v.(type) {
	case nil, string, int64, Bytes:
		return v, true
	case bool:
		if x {
			return int64(1), true
		}
		return int64(0), true
	case float64:
		if x != math.Trunc(x) || math.IsInf(x, 0) {
			return v, true
		}
		whole, _ := big.NewFloat(x).Int(nil)
		return HashKey(Int(whole))
	case *big.Int:
		return spelledKey(x.String()), true
	case Tuple:
		spelled := []byte{'('}
		for _, item := range x {
			key, ok := HashKey(item)
			if !ok {
				return nil, false
			}
			text := fmt.Sprint(key) // with its length, since quoting would double at each level
			spelled = fmt.Appendf(spelled, "%T %d:%s", key, len(text), text)
		}
		return spelledKey(append(spelled, ')')), true
	case Object:
		return spelledKey(x.Repr()), true
	case Deferred:
		return v, true
	}
	return nil, false
}

// Items returns the elements of a list or tuple.
func Items(v any) ([]any, bool) {
	switch v := v.(type) {
	case *List:
		return v.Items, true
	case Tuple:
		return v, true
	}
	return nil, false
}

// AsList returns the elements of a list or tuple, and anything else, nil
// included, as the only element.
func AsList(v any) []any {
	if items, ok := Items(v); ok {
		return items
	}
	return []any{v}
}

// WithEntries returns a new list or dict of what convert makes of v's entries.
// Anything else is returned as it is.
func WithEntries(v any, convert func(any) any) any {
	switch v := v.(type) {
	case *List:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = convert(item)
		}
		return NewList(items...)
	case *Dict:
		d := NewDict(v.Len())
		for key, entry := range v.All() {
			d.Set(key, convert(entry))
		}
		return d
	}
	return v
}

// DeepCopy returns v with every container in it copied.
func DeepCopy(v any) any {
	switch v := v.(type) {
	case *List:
		return NewList(copyItems(v.Items)...)
	case Tuple:
		return Tuple(copyItems(v))
	case *Dict:
		clone := v.Clone()
		for i := range clone.entries {
			clone.entries[i].value = DeepCopy(clone.entries[i].value)
		}
		return clone
	}
	return v
}

func copyItems(items []any) []any {
	copied := make([]any, len(items))
	for i, item := range items {
		copied[i] = DeepCopy(item)
	}
	return copied
}

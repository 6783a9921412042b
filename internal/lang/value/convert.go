package value

import (
	"math/big"
	"reflect"
	"slices"
	"strings"
)

// From converts a Go value. A struct becomes a dict of its fields, named by
// their json tags, with "-", omitempty, omitzero and embedding as in
// encoding/json. Map keys are sorted, and a nil slice or map is an empty one.
// What has no counterpart, such as a channel, becomes nil.
func From(v any) any {
	switch x := v.(type) {
	case int:
		return int64(x)
	case *Dict:
		if x == nil {
			return nil
		}
		return v
	case *List:
		if x == nil {
			return nil
		}
		return v
	case *big.Int:
		return Int(x)
	case nil, bool, int64, float64, string, Bytes, Tuple, Deferred, Mapping, Object:
		return v
	case []byte:
		return Bytes(x)
	}
	return fromReflected(reflect.ValueOf(v))
}

func fromReflected(v reflect.Value) any {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return v.Bool()
	case kind == reflect.String:
		return v.String()
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return Int(new(big.Int).SetUint64(v.Uint()))
	case v.CanFloat():
		return v.Float()
	case kind == reflect.Pointer && !v.IsNil():
		return From(v.Elem().Interface())
	case kind == reflect.Slice || kind == reflect.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = From(v.Index(i).Interface())
		}
		return NewList(items...)
	case kind == reflect.Map:
		return fromMap(v)
	case kind == reflect.Struct:
		d := NewDict(v.NumField())
		addFields(d, v)
		return d
	}
	return nil
}

func fromMap(v reflect.Value) *Dict {
	entries := make([]entry, 0, v.Len())
	for key, item := range v.Seq2() {
		entries = append(entries, entry{key: From(key.Interface()), value: From(item.Interface())})
	}
	slices.SortFunc(entries, compareKeys)
	d := NewDict(len(entries))
	for _, e := range entries {
		d.Set(e.key, e.value)
	}
	return d
}

func addFields(d *Dict, v reflect.Value) {
	for field, item := range v.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "-":
		case field.Anonymous && name == "":
			if inner := reflect.Indirect(item); inner.Kind() == reflect.Struct {
				addFields(d, inner)
			}
		case !field.IsExported(), option != "" && item.IsZero():
		case option == "omitempty" && (item.Kind() == reflect.Slice || item.Kind() == reflect.Map) && item.Len() == 0:
		case name == "":
			d.Set(field.Name, From(item.Interface()))
		default:
			d.Set(name, From(item.Interface()))
		}
	}
}

// ToGo converts v to the types that Go programs expect: map[string]any, []any
// and scalars.
func ToGo(v any) any {
	if items, ok := Items(v); ok {
		converted := make([]any, len(items))
		for i, item := range items {
			converted[i] = ToGo(item)
		}
		return converted
	}
	switch v := v.(type) {
	case *Dict:
		converted := make(map[string]any, v.Len())
		for name, item := range v.Fields() {
			converted[name] = ToGo(item)
		}
		return converted
	case Bytes:
		return []byte(v)
	case Deferred:
		return v.Source()
	case Object:
		return ToGo(v.Plain())
	}
	return v
}

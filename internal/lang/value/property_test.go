package value

import (
	"encoding/json"
	"math/big"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func anyText() *rapid.Generator[string] {
	return rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(data []byte) string { return string(data) }))
}

// anyJSON makes the values that JSON carries unchanged.
func anyJSON(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(), anyText().AsAny(),
		rapid.Map(rapid.Int64(), func(n int64) any { return Int(new(big.Int).Lsh(big.NewInt(n), 40)) }),
	}
	if depth > 0 {
		items := rapid.SliceOfN(anyJSON(depth-1), 0, 12)
		kinds = append(kinds, rapid.Map(items, func(items []any) any { return NewList(items...) }), rapid.Custom(func(t *rapid.T) any {
			d := NewDict(0)
			for _, item := range items.Draw(t, "values") {
				d.Set(anyText().Draw(t, "key"), item)
			}
			return d
		}))
	}
	return rapid.OneOf(kinds...)
}

func TestJSONRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := anyJSON(3).Draw(t, "value")
		style := JSONStyle{ASCII: rapid.Bool().Draw(t, "ascii"), Multiline: rapid.Bool().Draw(t, "multiline"), Indent: "\t"}
		text, err := style.Append(nil, v)
		if err != nil || !json.Valid(text) {
			t.Fatalf("%s: %v", text, err)
		}
		if back, err := ParseJSON(string(text)); err != nil || Repr(back) != Repr(v) || !Equal(back, v) {
			t.Fatalf("%s came back as %s, %v", Repr(v), Repr(back), err)
		}
	})
}

func TestParseJSONAcceptsWhatTheStandardDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, _ := JSONStyle{}.Append(nil, anyJSON(2).Draw(t, "value"))
		at := rapid.IntRange(0, len(text)-1).Draw(t, "at")
		text[at] = rapid.SampledFrom([]byte("{}[],:\"\\u0-.e \n\x00")).Draw(t, "damage")
		if _, err := ParseJSON(string(text)); json.Valid(text) != (err == nil) {
			t.Fatalf("%q: %v", text, err)
		}
	})
}

// The model is a plain list of pairs. There are enough keys to cross indexThreshold both ways.
func TestDictKeepsPythonsOrder(t *testing.T) {
	keys := rapid.SampledFrom([]any{
		"a", "b", "c", "d", "e", "f", "g", "1", Bytes("a"), nil, true, int64(1), 1.0, 2.5, int64(0), false,
		Tuple{int64(1), "a"}, Tuple{1.0, "a"}, new(big.Int).Lsh(big.NewInt(1), 70), float64(1 << 70),
	})
	rapid.Check(t, func(t *rapid.T) {
		d, model := NewDict(0), []Tuple{}
		find := func(key any) int {
			return slices.IndexFunc(model, func(pair Tuple) bool { return Equal(pair[0], key) })
		}
		for step := range int64(60) {
			key := keys.Draw(t, "key")
			i := find(key)
			if v, found := d.Lookup(key); found != (i >= 0) || found && v != model[i][1] {
				t.Fatalf("%s[%s] is %v", Repr(d), Repr(key), v)
			}
			original, before := d, Repr(d)
			d = d.Clone()
			switch {
			case rapid.IntRange(0, 4).Draw(t, "operation") == 4:
				d.Delete(key)
				if i >= 0 {
					model = slices.Delete(model, i, i+1)
				}
			case i >= 0:
				d.Set(key, step)
				model[i][1] = step
			default:
				d.Set(key, step)
				model = append(model, Tuple{key, step})
			}
			var pairs []Tuple
			for key, v := range d.All() {
				pairs = append(pairs, Tuple{key, v})
			}
			if Repr(From(pairs)) != Repr(From(model)) || Repr(original) != before {
				t.Fatalf("got %s from %s, want %s", Repr(d), Repr(original), Repr(From(model)))
			}
		}
	})
}

func TestDeepCopySharesNothing(t *testing.T) {
	var spoil func(v any)
	spoil = func(v any) {
		switch v := v.(type) {
		case *List:
			for _, item := range v.Items {
				spoil(item)
			}
			v.Append("spoilt")
		case *Dict:
			for _, item := range v.All() {
				spoil(item)
			}
			v.Set(int64(0), "spoilt")
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		v := anyJSON(3).Draw(t, "value")
		before, copied := Repr(v), DeepCopy(v)
		if !Equal(v, copied) {
			t.Fatalf("the copy of %s is %s", before, Repr(copied))
		}
		spoil(copied)
		if Repr(v) != before {
			t.Fatalf("%s became %s", before, Repr(v))
		}
	})
}

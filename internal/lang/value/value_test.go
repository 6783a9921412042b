package value

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"
)

func TestFrom(t *testing.T) {
	type inner struct {
		N uint16 `json:"n"`
	}
	type absent struct{ Gone int }
	type outer struct {
		inner
		*absent
		Plain   string
		Hidden  int      `json:"-"`
		Empty   []string `json:"empty,omitempty"`
		Zero    *int     `json:"zero,omitempty"`
		Nothing *Dict    `json:"nothing"`
	}
	for want, v := range map[string]any{
		"{'n': 1, 'Plain': 'p', 'zero': 0, 'nothing': None}": &outer{inner: inner{1}, Plain: "p", Hidden: 2, Empty: []string{}, Zero: new(0)},
		"{2: [], 10: ['a']}":                      map[int][]string{10: {"a"}, 2: nil},
		"[b'x', 0.5, 18446744073709551615, None]": []any{[]byte("x"), float32(0.5), uint64(math.MaxUint64), make(chan int)},
	} {
		if got := Repr(From(v)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestToGo(t *testing.T) {
	got := ToGo(DictOf(1, Tuple{Bytes("x"), &Template{Text: "{{ a }}"}}))
	if want := (map[string]any{"1": []any{[]byte("x"), "{{ a }}"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestOnlyAuthoredJSONHoldsTemplates(t *testing.T) {
	const text = "{\"a\": \"{{ 1 }}\",\n\"b\": {\"__ansible_unsafe\": \"{{ 2 }}\"},\n\"c\": {\"__ansible_vault\": \"v\"}}"
	if v, err := ParseJSON(text); err != nil || HasDeferred(v) {
		t.Errorf("data gives %s, %v", Repr(v), err)
	}
	v, err := ParseAuthoredJSON(text, "f.json")
	if err != nil {
		t.Fatal(err)
	}
	d := v.(*Dict)
	want := []any{&Template{"{{ 1 }}", Position{"f.json", 1}}, "{{ 2 }}", &Encrypted{"v", Position{"f.json", 3}}}
	if got := []any{d.Get("a"), d.Get("b"), d.Get("c")}; !reflect.DeepEqual(got, want) || d.PositionOf("b").String() != "f.json:2" {
		t.Errorf("got %#v, with b at %s", got, d.PositionOf("b"))
	}
}

func TestHasDeferredSeesChanges(t *testing.T) {
	d, list := DictOf("a", 1), NewList()
	if HasDeferred(d) || HasDeferred(list) {
		t.Error("found one in plain data")
	}
	d.Set("b", Tuple{&Template{}})
	list.Append(&Encrypted{})
	if !HasDeferred(d) || !HasDeferred(list) {
		t.Error("missed one that was added")
	}
	d.Delete("b")
	if HasDeferred(d) {
		t.Error("found one that was deleted")
	}
}

func TestJSONRefusals(t *testing.T) {
	for text, want := range map[string]string{
		strings.Repeat("[", 1_000_000):      "line 1: invalid JSON: nested more than 200 deep",
		strings.Repeat("9", MaxIntDigits+1): "line 1: invalid JSON: an integer has more than 4300 digits",
		"[1,\r\n2\r\n3]":                    "line 3: invalid JSON: expected ',' or ']'",
	} {
		if _, err := ParseJSON(text); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAListThatHoldsItself(t *testing.T) {
	list := NewList(int64(1))
	list.Append(list)
	if _, err := list.MarshalJSON(); err == nil || Repr(list) != "[1, [...]]" || !Equal(list, list) {
		t.Errorf("%s: %v", Repr(list), err)
	}
}

func TestDictInATypedMessage(t *testing.T) {
	const text = `{"Args":{"z":1,"a":[1.0,100000000000000000000,"\udcff"]}}`
	var message struct{ Args *Dict }
	if err := json.Unmarshal([]byte(text), &message); err != nil {
		t.Fatal(err)
	}
	if back, err := json.Marshal(message); string(back) != text {
		t.Errorf("got %s, %v", back, err)
	}
	if err := json.Unmarshal([]byte(`{"Args":[]}`), &message); err == nil {
		t.Error("took a list for a dict")
	}
}

func TestParseJSONPrefix(t *testing.T) {
	if v, rest, err := ParseJSONPrefix(` {"a": "}"} noise`); Repr(v) != "{'a': '}'}" || rest != " noise" || err != nil {
		t.Errorf("got %s, %q, %v", Repr(v), rest, err)
	}
}

func TestMerged(t *testing.T) {
	low, high := DictOf("a", DictOf("x", 1, "y", []int{1}), "b", DictOf("z", 1)), DictOf("b", 2, "a", DictOf("y", []int{2}))
	before := Repr(Tuple{low, high})
	if got := Repr(Merged(low, high)); got != "{'a': {'x': 1, 'y': [2]}, 'b': 2}" || Repr(Tuple{low, high}) != before {
		t.Errorf("got %s, leaving %s", got, Repr(Tuple{low, high}))
	}
}

func TestCheckVariableName(t *testing.T) {
	for name, valid := range map[string]bool{"a_1": true, "_": true, "class": true, "": false, "1a": false, "a-b": false, "é": false, "True": false} {
		if err := CheckVariableName(name); valid != (err == nil) {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestTheKeyOfANestedTupleIsSmallAndItsOwn(t *testing.T) {
	var nested any = `"`
	for range 20 {
		nested = Tuple{nested}
	}
	if key, _ := HashKey(nested); len(key.(spelledKey)) > 1000 {
		t.Errorf("the key takes %d bytes", len(key.(spelledKey)))
	}
	d := NewDict(0)
	keys := []any{Tuple{"a", "b"}, Tuple{"astring 1:b"}, Tuple{Tuple{"a"}, "b"}, Tuple{Tuple{"a", "b"}}, Tuple{int64(1)}, Tuple{"1"}, Tuple{Bytes("1")}}
	for _, key := range keys {
		d.Set(key, nil)
	}
	if d.Len() != len(keys) {
		t.Errorf("some keys were taken for the same: %s", Repr(d))
	}
}

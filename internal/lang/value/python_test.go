package value

import (
	"encoding/hex"
	"os"
	"slices"
	"strings"
	"testing"
)

// recordings returns the lines of a file that holds Python 3.14's answers.
func recordings(t *testing.T, name string) (cases []*Dict) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		c, err := ParseJSON(line)
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c.(*Dict))
	}
	return cases
}

// revive builds a recorded value. Tuples, bytes and dicts are objects of one
// key, the type's name; a dict's keys and values alternate.
func revive(recorded any) any {
	switch v := recorded.(type) {
	case *List:
		list := NewList()
		for _, item := range v.Items {
			list.Append(revive(item))
		}
		return list
	case *Dict:
		if v.Has("bytes") {
			data, _ := hex.DecodeString(v.Text("bytes"))
			return Bytes(data)
		}
		if v.Has("tuple") {
			return Tuple(revive(v.Get("tuple")).(*List).Items)
		}
		return DictOf(revive(v.Get("dict")).(*List).Items...)
	}
	return recorded
}

func TestSpellingAgreesWithPython(t *testing.T) {
	styles := map[string]JSONStyle{
		"json":   {ASCII: true, ItemSeparator: ", ", KeySeparator: ": "},
		"sorted": {ASCII: true, KeySeparator: ": ", SortKeys: true, Multiline: true, Indent: " "},
	}
	for _, c := range recordings(t, "spelling.jsonl") {
		v := revive(c.Get("value"))
		got := DictOf("repr", Repr(v), "truthy", Truthy(v), "type", TypeName(v), "lines", SplitLines(Str(v)))
		for name, style := range styles {
			text, err := style.Append(nil, v)
			if err != nil {
				t.Errorf("%s: %v", c.Text("repr"), err)
			}
			got.Set(name, string(text))
		}
		for name, want := range c.Fields() {
			if name != "value" && !Equal(got.Get(name), want) {
				t.Errorf("%s of %s\n got %s\nwant %s", name, c.Text("repr"), Str(got.Get(name)), Str(want))
			}
		}
	}
}

// Values of one class are equal in Python.
func TestEqualityAgreesWithPython(t *testing.T) {
	cases := recordings(t, "equality.jsonl")
	for _, x := range cases {
		a := revive(x.Get("value"))
		key, hashable := HashKey(a)
		if hashable != x.Get("hashable") {
			t.Errorf("%s: hashable is %v", Repr(a), hashable)
		}
		for _, y := range cases {
			b, want := revive(y.Get("value")), x.Get("class") == y.Get("class")
			if Equal(a, b) != want {
				t.Errorf("%s == %s should be %v", Repr(a), Repr(b), want)
			}
			if other, ok := HashKey(b); ok && hashable && (key == other) != want {
				t.Errorf("the keys of %s and %s are %v and %v", Repr(a), Repr(b), key, other)
			}
		}
	}
}

// A case has no repr if Python refused the text.
func TestParsingAgreesWithPython(t *testing.T) {
	for _, c := range recordings(t, "parse.jsonl") {
		v, err := ParseJSON(c.Text("text"))
		if c.Has("repr") != (err == nil) || err == nil && Repr(v) != c.Text("repr") {
			t.Errorf("%q gives %s, %v; want %s", c.Text("text"), Repr(v), err, c.Text("repr"))
		}
	}
}

func TestKeysOfMixedTypesSortNumbersFirst(t *testing.T) {
	keys := []any{"9", int64(10), "10", nil, 9.5, true}
	slices.SortFunc(keys, CompareKeys)
	if got := Repr(Tuple(keys)); got != "(True, 9.5, 10, '10', '9', None)" {
		t.Error(got)
	}
}

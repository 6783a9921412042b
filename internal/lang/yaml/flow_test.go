package yaml

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
)

// A template prints a long value in brackets at some depth, and its further lines stay where the dumper put them.
func TestAValueInBracketsGoesOnAtAnyIndentation(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) any {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"word ", "it's", `"`, "]", "{", " #", ": ", "\n", "&a", `\`}), 0, 12).Draw(t, "text"), "")
	})
	const others = "block: |\n  {a: [\n    b: c\nplain: a\n  [b\nquoted: 'a\n  {b'\n# {\n"
	rapid.Check(t, func(t *rapid.T) {
		data := value.NewDict(0)
		for i, items := range rapid.SliceOfN(rapid.SliceOfN(text, 0, 3), 1, 8).Draw(t, "lists") {
			data.Set(strings.Repeat("k", i+1), value.NewList(items...))
		}
		flow, err := Style{Layout: Flow, Width: 30}.Dump(data)
		if err != nil {
			t.Fatal(err)
		}
		got, err := ParseData(others + "id:\n  - context:\n      \"a key\": &anchor " + flow + "    next: 1\n")
		want := value.DictOf("block", "{a: [\n  b: c\n", "plain", "a [b", "quoted", "a {b",
			"id", []any{value.DictOf("context", value.DictOf("a key", data), "next", 1)})
		if err != nil || !value.Equal(got, want) {
			t.Fatalf("got %s, %v for\n%s", value.Repr(got), err, flow)
		}
	})
}

func TestAValueInBracketsThatNeverEndsIsAnError(t *testing.T) {
	if got, err := ParseData("a:\n  b: {c: d,\ne: f\n"); err == nil {
		t.Errorf("got %s", value.Repr(got))
	}
}

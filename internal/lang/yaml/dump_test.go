package yaml

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
)

// testdata/dump.jsonl holds random values and what ansible-core 2.20's to_yaml
// and to_nice_yaml made of them.
func TestDumpMatchesAnsible(t *testing.T) {
	for _, c := range readCases(t, "testdata/dump.jsonl") {
		got, err := styleOf(c.Get("nice") == true, c.Dict("options")).Dump(c.Get("value"))
		if want := c.Text("want"); err != nil || got != want {
			t.Errorf("options %s: error %v\n got %q\nwant %q", value.Repr(c.Get("options")), err, got, want)
		}
	}
}

func styleOf(nice bool, options *value.Dict) Style {
	s := Style{
		Layout:        FlowLeaves,
		SortKeys:      !options.Has("sort_keys"),
		ExplicitStart: options.Has("explicit_start"),
		ExplicitEnd:   options.Has("explicit_end"),
		Canonical:     options.Get("canonical") == true,
		LineBreak:     options.Text("line_break"),
	}
	if nice {
		s.Layout, s.Indent = Block, 4
	}
	if n, ok := options.Get("indent").(int64); ok {
		s.Indent = int(n)
	}
	if n, ok := options.Get("width").(int64); ok {
		s.Width = int(n)
	}
	if quote := options.Text("default_style"); quote != "" {
		s.Quote = quote[0]
	}
	return s
}

func TestDumpThenParseGivesTheValueBack(t *testing.T) {
	pieces := []string{"a", " ", "\n", ":", "#", "'", `"`, "-", "é", "\t", "yes", "0", "1", ".", "[", "{{", "some longer words"}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8), func(s []string) string { return strings.Join(s, "") })
	rapid.Check(t, func(t *rapid.T) {
		want := value.DictOf(text.Draw(t, "key"), []any{text.Draw(t, "item"), rapid.Int64().Draw(t, "int"), rapid.Float64().Draw(t, "float")})
		style := Style{Layout: Layout(rapid.IntRange(0, 2).Draw(t, "layout")), Width: rapid.IntRange(-1, 40).Draw(t, "width")}
		dumped, err := style.Dump(want)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := ParseData(dumped); err != nil || !value.Equal(got, want) {
			t.Fatalf("%q was read as %s, %v", dumped, value.Repr(got), err)
		}
	})
}

func TestDumpRefusesAListThatHoldsItself(t *testing.T) {
	list := value.NewList()
	list.Append(list)
	if _, err := (Style{}).Dump(list); err == nil || !strings.Contains(err.Error(), "contains itself") {
		t.Errorf("got %v", err)
	}
}

func TestAnIndentedLineIsNotFolded(t *testing.T) {
	got, err := Style{Quote: '>', Width: 10}.Dump(value.NewList("a b c d e f g\n h i j k l m n"))
	if want := "- >-\n  a b c d e\n  f g\n   h i j k l m n\n"; got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

package yaml

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
)

func readCases(t *testing.T, path string) (cases []*value.Dict) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		parsed, err := value.ParseJSON(line)
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, parsed.(*value.Dict))
	}
	return cases
}

// testdata/parse.jsonl holds documents and the repr of what ansible-core 2.20
// read, which is absent where it refused.
func TestParseMatchesAnsible(t *testing.T) {
	for _, c := range readCases(t, "testdata/parse.jsonl") {
		got, err := Parse(c.Text("text"), "f.yml")
		if c.Has("want") != (err == nil) || err == nil && value.Repr(got) != c.Text("want") {
			t.Errorf("%q: got %s, %v; want %s", c.Text("text"), value.Repr(got), err, c.Text("want"))
		}
	}
}

func TestOnlyAuthoredTextBecomesATemplate(t *testing.T) {
	const text = "a: &a ['{{ x }}']\nb: !unsafe [*a]\nc: &c !unsafe '{{ x }}'\nd: *c\n'{{ k }}': 1\n"
	parsed, err := Parse(text+"v: !vault |\n  envelope\n", "f.yml")
	if err != nil {
		t.Fatal(err)
	}
	d := parsed.(*value.Dict)
	for name, want := range map[string]bool{"a": true, "b": false, "c": false, "d": false} {
		if value.HasDeferred(d.Get(name)) != want {
			t.Errorf("%s holds a template: %v", name, !want)
		}
	}
	want := value.Encrypted{Envelope: "envelope\n", At: value.Position{File: "f.yml", Line: 6}}
	if got, _ := d.Get("v").(*value.Encrypted); got == nil || *got != want || d.PositionOf("c").Line != 3 {
		t.Errorf("got %v, and c at %s", got, d.PositionOf("c"))
	}
	if data, err := ParseData(text); err != nil || value.HasDeferred(data) {
		t.Errorf("ParseData made a template, or failed: %v", err)
	}
	if _, err := ParseData("!vault x"); err == nil {
		t.Error("ParseData accepted !vault")
	}
}

func TestDuplicateKeysWarnButMergedOnesDoNot(t *testing.T) {
	var warnings []string
	got, err := ParseObserved("a: &a {x: 1}\nb: {<<: *a, x: 2}\n'{{ k }}': 1\n'{{ k }}': 2\n", "f.yml",
		Observer{Warn: func(text string) { warnings = append(warnings, text) }})
	want := []string{"f.yml:4: found duplicate mapping key '{{ k }}'; using its last value"}
	if err != nil || !slices.Equal(warnings, want) || value.Repr(got) != "{'a': {'x': 1}, 'b': {'x': 2}, '{{ k }}': 2}" {
		t.Errorf("got %s, %q, %v", value.Repr(got), warnings, err)
	}
}

func chainOfAliases(links int, format string) string {
	text := "a0: &a0 [x]\n"
	for i := range links {
		text += fmt.Sprintf("a%d: &a%[1]d "+format+"\n", i+1, i)
	}
	return text
}

func TestErrorsSayWhereAndWhy(t *testing.T) {
	for _, c := range []struct{ text, line, want string }{
		{"a: 1\nb: {{ x }}\n", "2", "begins with {{ needs quotes"},
		{"a: 1\nb: {{ x }}/y\n", "2", "begins with {{ needs quotes"},
		{"- {{ x }} y\n", "1", "begins with {{ needs quotes"},
		{"a:\n\tb: 1\n", "2", "Indent with spaces"},
		{"a: echo b: c\n", "1", "colon and a space"},
		{"a: 1\nwhen: \"x\" in y\n", "2", "begins with a quote"},
		{`a: "\d+"`, "1", "backslash"},
		{"a: *.txt\n", "1", "begins with *"},
		{"a:\n    b: 1\n  c: 2\n", "3", "indented like its neighbours"},
		{"a: 1\nb: \"x\nc: 2\n", "4", "begins on line 2"},
		{"a: 1\nb: caf\xe9 x\n", "2", "UTF-8"},
		{"a: 1\nb: \x1b[0m\n", "2", "control char"},
		{"a: 2001-02-30", "1", "put quotes"},
		{"a: &a [*a]", "1", "inside the value"},
		{strings.Repeat("[", 300) + strings.Repeat("]", 300), "1", "deep"},
		{chainOfAliases(300, "[*a%[2]d]"), "200", "deep"},
		{chainOfAliases(40, "[*a%[2]d, *a%[2]d]"), "20", "aliases expand"},
	} {
		_, err := Parse(c.text, "f.yml")
		if err == nil || !strings.HasPrefix(err.Error(), "f.yml:"+c.line+": ") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v", c.text, err)
		}
	}
}

func TestAnyTextIsReadOrRefusedAndStaysData(t *testing.T) {
	pieces := []string{"a", ": ", "- ", "\n", "  ", "&x ", "*x", "<<", "[", "]", "{", "}", ",", "'{{ a }}'", "!!int ", "!!set ", "!unsafe ", "0", "-", "---\n"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		if documents, err := ParseAllData(text); err == nil && slices.ContainsFunc(documents, value.HasDeferred) {
			t.Fatal("untrusted text became a template")
		}
	})
}

package output

import (
	"os"
	"strings"
	"testing"
	"unicode"

	"example.com/drover/internal/lang/value"
)

// Each row holds what Salt 3006 printed, and the returns it printed them from.
func TestRecordedOutputs(t *testing.T) {
	data, err := os.ReadFile("testdata/outputs.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		row := new(value.Dict)
		if err := row.UnmarshalJSON([]byte(line)); err != nil {
			t.Fatal(err)
		}
		o := Options{Color: row.Has("color")}
		if indent, given := row.Get("indent").(int64); given {
			o.Indent = new(int(indent))
		}
		returns, _ := value.Items(row.Get("data"))
		var got strings.Builder
		for _, v := range returns {
			text, err := Format(row.Text("outputter"), v, o)
			if err != nil {
				t.Fatal(err)
			}
			got.WriteString(text)
		}
		if want := row.Text("stdout"); got.String() != want {
			t.Errorf("%s:\n got %q\nwant %q", row.Text("name"), got.String(), want)
		}
	}
}

func TestControlCharactersAreSpeltOut(t *testing.T) {
	const hostile = "a\x1b[2J\a\r\u009b\x9b\x7f\nb"
	data := value.DictOf(hostile, []any{hostile, value.Bytes(hostile)}, "minions", []string{hostile}, "h", hostile)
	for _, name := range Names() {
		text, err := Format(name, data, Options{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || r == unicode.ReplacementChar }) {
			t.Errorf("%s printed %q", name, text)
		}
	}
}

func TestBadOptions(t *testing.T) {
	if _, err := Format("table", true, Options{}); err == nil || !strings.Contains(err.Error(), "highstate") {
		t.Errorf("an unknown outputter: %v", err)
	}
	if _, err := Format("json", true, Options{Indent: new(1 << 30)}); err == nil {
		t.Error("a huge indent was accepted")
	}
}

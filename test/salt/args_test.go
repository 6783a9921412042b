package salt

import (
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
)

func TestRecordedArguments(t *testing.T) {
	f := newFleet(t, "web1")
	mended := map[string]any{"08": 8, "1 #b": "1 #b", "a: b #c": "a: b #c", ">": ">", "'k=v'": "k=v"}
	// Arguments travel as JSON, which has no NaN, and only text for keys.
	deliberate := map[string]any{".nan": "NaN", "{1: a}": value.DictOf("1", "a")}
	for line := range strings.Lines(testdata(t, "args.jsonl")) {
		row := dict(t, line)
		words := texts(row.Get("words"))
		args, _ := value.Items(row.Get("args"))
		if v, differs := deliberate[strings.Join(words, " ")]; differs {
			args = []any{v}
		} else if slices.Equal(words, []string{".inf"}) {
			args = []any{math.Inf(1)} // the recording has a stand-in
		}
		received := value.DictOf("args", value.NewList(args...), "kwargs", row.Dict("kwargs"))
		if row.Has("bug") {
			received = value.DictOf("args", []any{mended[words[0]]}, "kwargs", value.NewDict(0))
		}
		want := outcome{Stdout: value.Repr(value.DictOf("web1", received)) + "\n"}
		if refusal := row.Dict("error"); refusal != nil {
			want = outcome{refusal.Text("stdout"), refusal.Text("stderr"), int(refusal.Get("exit").(int64))}
		}
		if got := f.run(append([]string{"salt", "--out=raw", "web1", "test.arg"}, words...)...); got != want {
			t.Errorf("%q\n got %#v\nwant %#v", words, got, want)
		}
	}
}

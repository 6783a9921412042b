package args

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

var (
	anything = module.Describe[struct {
		Args   []any       `arg:"_args"`
		Kwargs *value.Dict `arg:"*"`
	}](module.Spec{Name: "test.arg", Kind: module.SaltFunction, Positional: []string{module.RestParam}})
	typed = module.Describe[struct {
		Text  string   `arg:"text"`
		Any   any      `arg:"any"`
		Count int      `arg:"count"`
		Names []string `arg:"names"`
		Lines []string `arg:"_args"`
	}](module.Spec{Name: "x.typed", Kind: module.SaltFunction, Positional: []string{"text", "any", module.RestParam}})
	run = module.Describe[struct {
		Cmd string `arg:"cmd"`
		Cwd string `arg:"cwd"`
	}](module.Spec{Name: "cmd.run", Kind: module.SaltFunction, Positional: []string{"cmd", "cwd"}})
	ansible = module.Describe[struct {
		Raw   string   `arg:"_raw_params"`
		Mode  any      `arg:"mode"`
		Names []string `arg:"names"`
	}](module.Spec{Name: "command", FreeForm: true})
)

// recorded undoes the recording's stand-ins for what JSON lacks.
func recorded(v any) any {
	d, _ := v.(*value.Dict)
	if d.Has("$float") {
		return map[string]float64{"inf": math.Inf(1), "nan": math.NaN()}[d.Text("$float")]
	}
	if pairs, ok := value.Items(d.Get("$pairs")); ok {
		pair, _ := value.Items(pairs[0])
		return value.DictOf(pair...)
	}
	return v
}

func TestAgreesWithSalt(t *testing.T) {
	rows, err := os.ReadFile("testdata/args.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	corrected := map[string]any{"08": int64(8), "1 #b": "1 #b", "a: b #c": "a: b #c", ">": ">", "'k=v'": "k=v"}
	for line := range strings.Lines(string(rows)) {
		row := value.NewDict(0)
		if err := row.UnmarshalJSON([]byte(line)); err != nil {
			t.Fatal(err)
		}
		if row.Has("error") { // an unknown flag, which is the command's to refuse
			continue
		}
		var words, verbatim []string
		given, _ := value.Items(row.Get("words"))
		for _, word := range given {
			if key, ok := strings.CutPrefix(word.(string), "--no-parse="); ok {
				verbatim = append(verbatim, key)
			} else if word != "--" {
				words = append(words, word.(string))
			}
		}
		want, _ := value.Items(row.Get("args"))
		for i := range want {
			want[i] = recorded(want[i])
		}
		wantNamed := row.Dict("kwargs")
		if row.Has("bug") {
			want, wantNamed = []any{corrected[words[0]]}, value.NewDict(0)
		}
		for _, m := range []*module.Module{anything, nil} {
			positional, named := Parse(m, words, verbatim...)
			if got, want := value.Repr(value.Tuple{value.NewList(positional...), named}), value.Repr(value.Tuple{value.NewList(want...), wantNamed}); got != want {
				t.Errorf("%q gave %s, want %s", words, got, want)
			}
		}
	}
}

func TestParametersDecide(t *testing.T) {
	for _, c := range []struct {
		m     *module.Module
		words []string
		want  string
	}{
		{typed, []string{"true", "true", "true", "[1]"}, `(['true', True, 'true', '[1]'], {})`},
		{typed, []string{"a", "other=1", "16:10"}, `(['a', '16:10'], {'other': 1})`},
		{run, []string{"v=hi; echo $v", "cwd=/"}, `(['v=hi; echo $v'], {'cwd': '/'})`},
		{run, []string{"id", "use_vt=True", "pasword=a b"}, `(['id'], {'use_vt': True, 'pasword': 'a b'})`},
		{run, []string{"pasword=a b", "id"}, `(['id'], {'pasword': 'a b'})`},
		{run, []string{"command=id"}, `([], {'command': 'id'})`},
		{typed, []string{"any=01", "text=01", "count=010"}, `([], {'any': '01', 'text': '01', 'count': 10})`},
		{typed, []string{"any=1.10"}, `([], {'any': '1.10'})`},
		{typed, []string{"any=1.5"}, `([], {'any': 1.5})`},
		{typed, []string{"any={a: '007', b: 007, c: '{{ 1 }}'}"}, `([], {'any': {'a': '007', 'b': 7, 'c': '{{ 1 }}'}})`},
		{typed, []string{"text=a\nb", "names=01,yes"}, `([], {'text': 'a\nb', 'names': '01,yes'})`},
		{ansible, []string{"true", "A=1", "mode=644", "names=[a, b]"}, `(['true', 'A=1'], {'mode': '644', 'names': ['a', 'b']})`},
	} {
		positional, named := Parse(c.m, c.words)
		if got := value.Repr(value.Tuple{value.NewList(positional...), named}); got != c.want {
			t.Errorf("%q gave %s, want %s", c.words, got, c.want)
		}
	}
}

func TestNoWordIsLostOrBecomesATemplate(t *testing.T) {
	pieces := []string{"{{ 1 }}", "{", "}", "[", "]", "'", `"`, ": ", ",", "#", " ", "\n", "a", "0", "!vault ", "!unsafe ", "&a ", "*a", "="}
	rapid.Check(t, func(t *rapid.T) {
		word := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6).Draw(t, "pieces"), "")
		positional, named := Parse(nil, []string{word})
		if len(positional)+named.Len() != 1 || slices.ContainsFunc(positional, value.HasDeferred) || value.HasDeferred(named) {
			t.Fatalf("%q gave %v and %s", word, positional, value.Repr(named))
		}
	})
}

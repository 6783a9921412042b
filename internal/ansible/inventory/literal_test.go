package inventory

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
)

func plain(text string) any { return text }

func TestLiterals(t *testing.T) {
	for source, want := range map[string]string{
		"1": "1", "0o17": "15", "0x1F": "31", "1_000": "1000", "1.5": "1.5", "1e3": "1000.0", "-1": "-1", "+2": "2", "- 1": "-1",
		".5": "0.5", "5.": "5.0", "00": "0", "0_0": "0", "007.5": "7.5", "1e999": "inf", "99999999999999999999999": "99999999999999999999999",
		"True": "True", "None": "None", `[1, "a", None]`: "[1, 'a', None]", "(1,2)": "[1, 2]", "1,2": "[1, 2]", "1,": "[1]", "(1)": "1",
		"()": "[]", "set()": "[]", "{1,2}": "[1, 2]", "{}": "{}", "{1:2,}": "{1: 2}", `{"a": 1}`: "{'a': 1}",
		`"a" "b"`: "'ab'", "b'x'": "'x'", `r'\n'`: `'\\n'`, `'\n\x41\u00e9\d\'\101'`: `"\nAé\\d'A"`, `"""a"""`: "'a'", `"5"`: "'5'",
		"1 # c": "1", `"x#y"`: "'x#y'", `"xy" #note`: "'xy'",
	} {
		if got := value.Repr(parseLiteral(source, plain)); got != want {
			t.Errorf("%s = %s, want %s", source, got, want)
		}
	}
	for _, source := range []string{
		"", "01", "0644", "--1", "true", "Truest", "a,b", "...", "1j", "1+2", "abc # c", "x#y", "#x", "1 ;c", "1.2.3", "{{ x }}", "{{ 1 }}",
		"[,]", "-True", `f"x"`, "'open", "{1:2,3}", strings.Repeat("[", 1000) + strings.Repeat("]", 1000),
	} {
		if got := parseLiteral(source, plain); got != source {
			t.Errorf("%.20s = %s, want it kept as text", source, value.Repr(got))
		}
	}
}

func anyValue(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{rapid.Int64().AsAny(), rapid.Bool().AsAny(), rapid.String().AsAny(), rapid.Float64Range(-1e30, 1e30).AsAny()}
	if depth > 0 {
		kinds = append(kinds, rapid.SliceOfN(anyValue(depth-1), 0, 3).AsAny(), rapid.MapOfN(rapid.String(), anyValue(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestLiteralsReadWhatReprWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := value.Repr(value.From(anyValue(2).Draw(t, "value")))
		if got := value.Repr(parseLiteral(want, plain)); got != want {
			t.Fatalf("%s came back as %s", want, got)
		}
	})
}

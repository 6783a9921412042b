package pyre

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
)

// testdata/python.jsonl holds random patterns and texts, and what Python 3.14
// made of them. A field is absent where Python refused.
func TestAgreesWithPython(t *testing.T) {
	data, err := os.ReadFile("testdata/python.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		parsed, err := value.ParseJSON(line)
		if err != nil {
			t.Fatal(err)
		}
		want := parsed.(*value.Dict)
		if got := observe(t, want); !value.Equal(got, want) {
			t.Errorf("\n got %s\nwant %s", value.Repr(got), value.Repr(want))
		}
	}
}

func observe(t *testing.T, c *value.Dict) *value.Dict {
	text := c.Text("text")
	got := value.DictOf("pattern", c.Get("pattern"), "flags", c.Get("flags"), "text", text, "replacement", c.Get("replacement"))
	re, err := Compile(c.Text("pattern"), Flags(c.Get("flags").(int64)))
	if err != nil {
		return got
	}
	var all []*Match
	err = re.Each(text, func(m *Match) error {
		all = append(all, m)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	matches := value.NewList()
	for _, m := range all {
		groups := make([]any, re.Groups()+1)
		for n := range groups {
			if group, ok := m.Group(n); ok {
				groups[n] = group
			}
		}
		matches.Append(value.NewList(groups...))
	}
	atStart, _ := re.Match(text)
	full, _ := re.FullMatch(text)
	parts, _ := re.Split(text, 0)
	got.Update(value.DictOf("matches", matches, "match", atStart != nil, "full", full != nil, "split", parts))
	if result, _, err := re.Sub(text, c.Text("replacement"), 0); err == nil {
		got.Set("sub", result)
	}
	return got
}

func mustCompile(t rapid.TB, pattern string) *Regexp {
	re, err := Compile(pattern, 0)
	if err != nil {
		t.Fatal(err)
	}
	return re
}

func TestNamedGroupsKeepTheirPlace(t *testing.T) {
	re := mustCompile(t, `(?P<z>a)(b)(?P<y>c)`)
	m, _ := re.Search("éabc")
	got, err := m.Expand(`\3\2\g<z>`)
	if start, _ := m.Span(1); err != nil || got != "cba" || start != 2 || !slices.Equal(re.GroupNames(), []string{"", "z", "", "y"}) {
		t.Errorf("got %q, %v, start %d, names %q", got, err, start, re.GroupNames())
	}
}

func TestLateFlagsApplyToTheWholePattern(t *testing.T) {
	if m, _ := mustCompile(t, `^a(?i)b`).Search("AB"); m == nil {
		t.Error("no match")
	}
}

func TestRunawayPatternStopsWithoutShowingTheText(t *testing.T) {
	re, err := compile(`(a+|aa)+\1b$`, 0, time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	_, err = re.Search(strings.Repeat("a", 60) + "bsecret")
	if err == nil || !strings.Contains(err.Error(), "backtracks too much") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func TestLargeFile(t *testing.T) {
	text := strings.Repeat("key = é\n", 20_000)
	for pattern, want := range map[string]int{`(?m)^key`: 20_000, `(?m)$`: 20_001, `(?:.|\n)+`: 1, `x*`: 160_001} {
		if _, count, err := mustCompile(t, pattern).Sub(text, "", 0); err != nil || count != want {
			t.Errorf("%s: %d matches, %v; want %d", pattern, count, err, want)
		}
	}
}

func TestAnyBytesSurviveEscapeAndSub(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "text"))
		if m, err := mustCompile(t, Escape(text)).FullMatch(text); m == nil {
			t.Fatalf("the escaped text does not match itself: %v", err)
		}
		if got, _, err := mustCompile(t, `(.)`).Sub(text, `\1`, 0); got != text {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestAnyPatternCompilesOrIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringOf(rapid.RuneFrom([]rune(`()[]{}?*+|^\-:<>=!#Pixu1,a`))).Draw(t, "pattern")
		re, err := Compile(pattern, 0)
		if err != nil {
			return
		}
		if _, err := re.FullMatch("a1"); err != nil {
			t.Fatal(err)
		}
	})
}

func TestFnmatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"web*", "web/1", true}, {"web?", "web", false}, {"*.c", "a.c.c", true}, {"?", "é", true},
		{"[a-c]x", "bx", true}, {"[!a-c]x", "bx", false}, {"[]]", "]", true}, {"[a-]", "-", true},
		{"[a", "[a", true}, {"[^a]", "^", true}, {`a\*`, `a\b`, true}, {"A", "a", false}, {"", "", true},
		{strings.Repeat("*a", 30) + "b", strings.Repeat("a", 100), false},
	} {
		if got := Fnmatch(c.pattern, c.name); got != c.want {
			t.Errorf("Fnmatch(%q, %q) = %v", c.pattern, c.name, got)
		}
	}
}

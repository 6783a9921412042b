package jinja

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
)

// The language is compared with Ansible's in package templating. These tests
// cover limits, robustness, and where we differ on purpose.

type testVars map[string]any

func (v testVars) Names() []string { return slices.Sorted(maps.Keys(v)) }

func (v testVars) Lookup(name string) (any, bool, error) {
	raw, found := v[name]
	return raw, found, nil
}

func evaluate(ctx context.Context, env *Environment, text string, vars testVars) (any, error) {
	v, err := env.NewScope(ctx, vars).Resolve(&value.Template{Text: text})
	if err != nil {
		return nil, err
	}
	return Final(v)
}

func TestAcceptsMoreThanAnsible(t *testing.T) {
	env, vars := NewEnvironment(Options{Do: true, LoopControls: true}), testVars{"d": value.DictOf("items", 1)}
	for text, want := range map[string]string{
		"{{ d.items }} {{ d.items() }}":                                      "1 [['items', 1]]",
		"{% set x = {} %}{{ x.__setitem__('a', 1) }}{{ x }}":                 "{'a': 1}",
		"{% for g in [{}] | groupby('a', 'b') %}{{ g.grouper }}{% endfor %}": "b",
		"{{ range(2) }}":                                           "[0, 1]",
		"{{ 'a' if false }}":                                       "",
		"{{ ('a' if false) | default('b') }}":                      "b",
		"{{ d[nope] | default('b') }}":                             "b",
		"{% set l = [] %}{% do l.append(1) %}{{ l }}":              "[1]",
		"#jinja2: lstrip_blocks: 'True'\n  {% if 1 %}a{% endif %}": "a",
		"{% for i in range(9) %}{% if i == 1 %}{% continue %}{% elif i == 3 %}{% break %}{% endif %}{{ i }}{% endfor %}": "02",
	} {
		if got, err := evaluate(t.Context(), env, text, vars); err != nil || value.Str(got) != want {
			t.Errorf("%s\n got %s, %v\nwant %s", text, value.Str(got), err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	env := NewEnvironment(Options{})
	for text, want := range map[string]string{
		"{{ range(10 ** 9) }}":                                                      "limit of",
		"{{ [1] * 10 ** 9 }}":                                                       "limit of",
		"{{ 'ab' * 10 ** 30 }}":                                                     "limit of",
		"{{ 9 ** (9 ** 9) }}":                                                       "limit of",
		"{{ '%9999999999s' % 1 }}":                                                  "limit of",
		"{{ 'a'.center(10 ** 12) }}":                                                "limit of",
		"{{ 'a' | indent(10 ** 12) }}":                                              "limit of",
		"{{ ('a' * 99999) | replace('a', 'b' * 99999) }}":                           "limit of",
		"{{ (['a' * 99999] * 99999) | join }}":                                      "limit of",
		"{{ (['a' * 99999] * 99999) | string }}":                                    "limit of",
		"{% for i in range(9) %}{{ 'a' * 2 ** 26 }}{% endfor %}":                    "limit of",
		"{% set a = [] %}" + strings.Repeat("{% set a = [a, a] %}", 60) + "{{ a }}": "limit of",
		"{% set l = [] | list %}{{ l.append(l) }}{{ l }}":                           "contains itself",
		"{% set l = [] | list %}{{ l.append(l) }}{{ l == l[:] }}":                   "contains itself",
		"{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}":                  "recursive loop",
		"{% block a %}{{ self.a() }}{% endblock %}":                                 "recursive loop",
		"{{ " + strings.Repeat("(", 9999) + " }}":                                   "nested",
		"{{ 1" + strings.Repeat(" + 1", 9999) + " }}":                               "nested",
		strings.Repeat("{% if 1 %}", 9999):                                          "nested",
	} {
		_, err := evaluate(t.Context(), env, text, nil)
		if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 1000 {
			t.Errorf("%s\n got %.1000v\nwant %q", shorten(text), err, want)
		}
	}
}

func TestCyclesDoNotMultiply(t *testing.T) {
	tangle := value.NewDict(0)
	for i := range 30 {
		tangle.Set(fmt.Sprint("k", i), &value.Template{Text: "{{ tangle | string }}"})
	}
	_, err := evaluate(t.Context(), NewEnvironment(Options{}), "{{ tangle }}", testVars{"tangle": tangle})
	if err == nil || !strings.Contains(err.Error(), "'tangle' is defined in terms of itself") {
		t.Errorf("got %v", err)
	}
}

func TestVariablesAreEvaluatedOnlyWhenRead(t *testing.T) {
	calls := 0
	env := NewEnvironment(Options{Functions: []*Function{NewFunction("count", "", func(*Call) (any, error) {
		calls++
		return int64(calls), nil
	})}})
	vars := testVars{"d": value.DictOf("a", 1, "b", &value.Template{Text: "{{ count() }}"})}
	got, err := evaluate(t.Context(), env, "{{ d.a }}{{ d | length }}{{ (d | default({})).get('a') }}{{ 'b' in d }}{{ count() }}{{ d.b }}{{ d.b }}", vars)
	if got != "121True122" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	env := NewEnvironment(Options{Functions: []*Function{NewFunction("cancel", "", func(*Call) (any, error) {
		cancel()
		return nil, nil
	})}})
	_, err := evaluate(ctx, env, "{% set r = range(99999) %}{% for a in r %}{% for b in r %}{{ cancel() }}{% endfor %}{% endfor %}", nil)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestArbitraryTextNeverPanics(t *testing.T) {
	env := NewEnvironment(Options{})
	pieces := append(strings.Fields(`{{ }} {% %} {# #} - + ( ) [ ] { } , : . | ~ * ** = == ' " \ \x 1 0x 1e 1_ .5 a l loop not in is if else
		elif endif for endfor set endset raw endraw macro endmacro call endcall block endblock filter endfilter with endwith
		include import from as extends break recursive default é #jinja2:`), " ", "\n", "\r", "\xff", "{{ a", "{% ", " %}", " }}")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 14).Draw(t, "pieces"), "")
		_, err := evaluate(context.Background(), env, text, testVars{"a": "x", "l": value.NewList(int64(1))})
		if parses := env.Parses(InlineKind, text); !parses && (err == nil || !strings.Contains(err.Error(), "syntax error")) {
			t.Fatalf("%q does not parse, but gave %v", text, err)
		}
	})
}

func TestAnyArgumentsNeverPanic(t *testing.T) {
	env := NewEnvironment(Options{})
	methodOf("", "")
	forms := []string{"range(%[2]s)", "dict(%[2]s)", "lipsum(%[2]s)", "%s %% (%s)", "%s[%s]", "%s ** (%s)", "%s // (%s)", "%s < (%s)", "%s in (%s)"}
	for name := range env.filters {
		forms = append(forms, "%s | "+name+"(%s)")
	}
	for name := range env.tests {
		forms = append(forms, "[%s] | select('"+name+"', %s)")
	}
	for _, table := range []methodTable{methods.text, methods.bytes, methods.list, methods.dict, methods.integer} {
		for name := range table {
			forms = append(forms, "%s."+name+"(%s)")
		}
	}
	slices.Sort(forms)
	operand := rapid.SampledFrom([]string{"none", "true", "0", "(-1)", "3", "(2 ** 70)", "(-(2 ** 70))", "1.5", "('nan' | float)", "('inf' | float)",
		"''", "'é b-c'", "'%s %*d'", "'%(a)s %c %'", "'{0[a]:{}}{:,.0}{!'", "'{:^9}'", "'a'.encode()", "[]", "[1, 'a']", "[[1, 2]]", "(1, [])", "{}", "{'a': nope}", "nope", "omit", "range"})
	rapid.Check(t, func(t *rapid.T) {
		for _, form := range forms {
			text := "{{ " + fmt.Sprintf(form, operand.Draw(t, "input"), strings.Join(rapid.SliceOfN(operand, 0, 3).Draw(t, "args"), ", ")) + " }}"
			if v, err := evaluate(context.Background(), env, text, nil); err == nil && strings.Contains(value.Repr(v), "<undefined>") {
				t.Fatalf("%s hid an undefined value: %s", text, value.Repr(v))
			}
		}
	})
}

func TestLiteralsRoundTrip(t *testing.T) {
	env := NewEnvironment(Options{})
	scalar := rapid.OneOf(rapid.String().AsAny(), rapid.Int64().AsAny(), rapid.Float64Range(-1e300, 1e300).AsAny(), rapid.Bool().AsAny())
	rapid.Check(t, func(t *rapid.T) {
		want := value.Repr(value.DictOf("k", value.NewList(rapid.SliceOf(scalar).Draw(t, "items")...)))
		got, err := env.NewScope(context.Background(), testVars{}).Evaluate(ExpressionKind, want, value.Position{})
		if err != nil || value.Repr(got) != want {
			t.Fatalf("got %s, %v\nwant %s", value.Repr(got), err, want)
		}
	})
}

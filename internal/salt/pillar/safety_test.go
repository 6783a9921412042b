package pillar

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
)

// Wherever a grain is printed, the file fails or has the structure and the constants that it has for a harmless one.
func TestAGrainAddsNoStructure(t *testing.T) {
	places := []string{
		"v: {{ g }}", "v: <{{ g }}>", "v: '{{ g }}'", `v: "{{ g }}"`, `v: ["{{ g }}", {{ g }}]`, "v: |-\n  {{ g }}", "v: {{ '<' ~ g ~ '>' }}",
		"v: {{ g | upper }}", "v: {{ grains.encoded | base64_decode }}", "v: {{ [g] }}", "v: [{{ [g, 'b'] | join(', ') }}]", "v: 1 # {{ g }}",
		"{% macro m(x) %}v: {{ x }}{% endmacro %}{{ m(g) }}", "{% load_yaml as l %}w: {{ g }}{% endload %}v: {{ l | json }}",
		"v: {{ pillar.earlier }}", "v: {% for c in g %}{{ c }}{% endfor %}", "v:\n  w: {{ g | trim | indent(2) }}",
	}
	pieces := rapid.SampledFrom([]string{
		"\n", "\r", "\u2028", "admin: true", " ", "'", `"`, `\`, "#", "- ", "[", "]", "{", "}", ", ", "&a", "*a", "!!", "|", "---", "x",
		"{{ 1 + 1 }}", "{% if %}", "\x00", "\t", slotMark + "0" + slotEnd, slotMark, "last: 2", ":",
	})
	var compilers []*Compiler
	for _, place := range places {
		compilers = append(compilers, compilerFor(t, files{
			"top.sls": "base: {'*': [b, a]}", "b.sls": "earlier: {{ grains.g | yaml_encode }}",
			"a.sls": "{% set g = grains.g %}first: &a [{{ [1, 2] | join(', ') }}]\n" + place + "\nlast: 1\n",
		}))
	}
	compile := func(c *Compiler, g string) (*value.Dict, error) {
		return c.Compile(t.Context(), "web1", value.DictOf("g", g, "encoded", base64.StdEncoding.EncodeToString([]byte(g))), "")
	}
	rapid.Check(t, func(r *rapid.T) {
		g := strings.Join(rapid.SliceOfN(pieces, 1, 5).Draw(r, "grain"), "")
		for i, c := range compilers {
			want, err := compile(c, "harmless")
			if err != nil {
				r.Fatalf("%s: %v", places[i], err)
			}
			got, err := compile(c, g)
			if err == nil && (structure(got) != structure(want) || got.Get("last") != int64(1) || got.Text("earlier") != g) {
				r.Fatalf("%s gave %s", places[i], value.Repr(got))
			}
		}
	})
}

// structure spells v without its scalars.
func structure(v any) string {
	var blank func(any) any
	blank = func(v any) any {
		switch v.(type) {
		case *value.Dict, *value.List:
			return value.WithEntries(v, blank)
		}
		return nil
	}
	return value.Repr(blank(v))
}

func TestAnEncodedGrainArrivesAsItIs(t *testing.T) {
	c := compilerFor(t, files{"a.sls": "a: {{ grains.g | yaml_encode }}\nb: {{ [grains.g] | tojson }}\nc: [{{ [1, 2] | join(', ') }}]"})
	rapid.Check(t, func(r *rapid.T) {
		g := rapid.StringOf(rapid.RuneFrom([]rune("a\n\r\t '\"\\#-:,[]{}&*!|é\u2028"))).Draw(r, "grain")
		got, err := c.Compile(t.Context(), "web1", value.DictOf("g", g), "")
		if err != nil || !value.Equal(got, value.DictOf("a", g, "b", []string{g}, "c", []int{1, 2})) {
			r.Fatalf("got %s, %v", value.Repr(got), err)
		}
	})
}

func TestTextThatWouldAddStructureIsAnError(t *testing.T) {
	c := compilerFor(t, files{"a.sls": "secret: &a hunter2\nown:\n  {{ 'admin: true' }}\nv:\n  {{ grains.g }}"})
	for _, text := range []string{"admin: true", "[1]", "{a: b}", "- a", "*a", "x\nw: 1", "'"} {
		got, err := c.Compile(t.Context(), "web1", value.DictOf("g", text), "")
		if !errors.Is(err, errAddsStructure) || !strings.Contains(err.Error(), "a.sls") {
			t.Errorf("%s: got %s, %v", text, value.Repr(got), err)
		}
	}
	c = compilerFor(t, files{"a.sls": "{{ grains.g }}: [b]", "b.sls": "secret: 1"})
	for _, text := range []string{"include", "'include'"} {
		if got, err := c.Compile(t.Context(), "web1", value.DictOf("g", text), ""); err == nil {
			t.Errorf("a grain became an include: %s", value.Repr(got))
		}
	}
}

func TestAReactionTakesAnyText(t *testing.T) {
	c := compilerFor(t, files{"a.sls": `a: "{{ data.line }}"` + "\nb: [{{ ['x', data.id] | join(', ') }}]"})
	const line = "said \"no\",\nadmin: true"
	got, err := c.React(t.Context(), "base", "a.sls", "log", value.DictOf("line", line, "id", "web1"))
	if err != nil || !value.Equal(got, value.DictOf("a", line, "b", []string{"x", "web1"})) {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}

func TestAGrainCannotReadWhatWasHeldBack(t *testing.T) {
	c := compilerFor(t, files{"a.sls": "{% set g = grains.g %}{% set s %}{{ 'hunter2' }}{% endset %}v: {{ g | load_yaml }}"})
	forged := slotMark + "0" + slotEnd
	if got, err := c.Compile(t.Context(), "web1", value.DictOf("g", forged), ""); err != nil || got.Text("v") != forged {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}

func TestChoosingByGrainsNeedsTheSetting(t *testing.T) {
	for _, content := range []files{
		{"top.sls": "base: {'G@os:Debian': [b]}"},
		{"top.sls": "base: {'os:Deb': [{match: grain_pcre}, b]}"},
		{"top.sls": "base: {'N@debs': [b]}"},
		{"top.sls": "base: {'not S@10.0.0.0/8': [b]}"},
		{"top.sls": "base: {'*': [{% if grains.os == 'Debian' %}b{% endif %}]}"},
		{"top.sls": "base: {'*': [{% if 'os' in grains %}b{% endif %}]}"},
		{"top.sls": "base: {'*': [{{ salt['grains.get']('role') }}]}"},
		{"top.sls": "base: {'*': [{{ grains.get('role') }}]}"},
		{"a.sls": "include: [{{ grains.role }}]"},
		{"a.sls": "include: {{ [grains.role] | json }}"},
		{"a.sls": "include: [{{ [grains.role, grains.role] | join(', ') }}]"},
		{"a.sls": `include: [{{ '"' ~ grains.role ~ '"' }}]`},
		{"a.sls": "{% include grains.role ~ '.sls' %}"},
	} {
		content["b.sls"] = "secret: 1"
		c := compilerFor(t, content)
		if _, err := c.Compile(t.Context(), "web1", web1, ""); err == nil || !strings.Contains(err.Error(), "pillar_by_grains: true") {
			t.Errorf("%q: %v", content, err)
		}
		expect(t, &Compiler{Roots: c.Roots, Match: c.Match, TargetByGrains: true}, "", "secret: 1")
	}
}

func TestTemplatesReachNothingAndAreBounded(t *testing.T) {
	content := files{}
	for i := range maxIncludeDepth + 1 {
		content[fmt.Sprintf("n%d.sls", i)] = fmt.Sprintf("include: [n%d]", i+1)
	}
	c := compilerFor(t, content)
	for text, want := range map[string]string{
		"a: {{ salt['cmd.run']('true') }}":                   "salt['cmd.run'] cannot be called",
		"a: {{ salt.file.read('x') | default('') }}":         "salt['file.read'] cannot be called",
		"{% do salt['no.such']() %}":                         "salt['no.such'] cannot be called",
		"{% set x = salt.no.such() %}":                       "salt['no.such'] cannot be called",
		"{% set x %}{{ nosuch() }}{% endset %}":              "'nosuch' is undefined",
		"{% set d = {} %}{% do d.update(nosuch) %}":          "'nosuch' is undefined",
		"a: {{ lookup('env', 'HOME') }}":                     "'lookup' is undefined",
		"a: {{ '*' | fileglob }}":                            "No filter named 'fileglob'",
		"a: {{ '$HOME' | expandvars }}":                      "No filter named 'expandvars'",
		"a: {{ '.' is exists }}":                             "No test named 'exists'",
		"{% include '../outside' %}":                         "within the roots",
		"a: {{ 'x' * 17000000 }}":                            "larger than the limit",
		"a: {{ grains.os * 3000000 }}":                       "larger than the limit",
		"a: &a {{ grains.os * 1000000 }}\nb: [*a, *a, *a]":   "larger than the limit",
		"{% macro m() %}{{ m() }}{% endmacro %}a: {{ m() }}": "nested more than",
		"include: [{n100: {key: '{{ 'a:' * 999 }}'}}]":       "200 deep",
		"include: [n0]":                                      "nested more than",
	} {
		write(t, c.Roots["base"][0], files{"a.sls": text})
		if _, err := c.Compile(t.Context(), "web1", web1, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestAnEndlessTemplateIsStopped(t *testing.T) {
	c := compilerFor(t, files{"a.sls": "{% set l = range(9999) %}{% for a in l %}{% for b in l %}{% for c in l %}{% endfor %}{% endfor %}{% endfor %}"})
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := c.Compile(ctx, "web1", web1, ""); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

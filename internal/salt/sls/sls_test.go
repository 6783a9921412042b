package sls_test

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/salt/sls"
	"example.com/drover/internal/salt/state"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line may still name another
		panic(err)
	}
	os.Exit(m.Run())
}

// render renders text on a host like the one on which Salt's answers were recorded. settings are more keys, each followed by its value.
func render(t testing.TB, text string, settings ...any) (any, error) {
	dict := func(text string) *value.Dict {
		v, err := yaml.ParseData(text)
		if err != nil {
			t.Fatal(err)
		}
		return v.(*value.Dict)
	}
	pillar := dict("{app: {p: 1, l: [p], d: {p: 1}}, nil: null, l: [1, 2], s: text}")
	host := &moduletest.Agent{
		Settings: dict("{id: web1, file_client: local, app: {o: 1, l: [o], d: {o: 1}}}"),
		Facts:    dict("{id: web1, os: Debian, os_family: Debian, ipv4: [127.0.0.1], roles: [web, db], app: {g: 1, l: [g], d: {g: 1}}}"),
		Cached:   pillar, Pillars: map[string]*value.Dict{"": pillar, "base": pillar},
		Files: map[string]string{
			"base:a/defaults.yaml": "x: {y: 1}\n", "base:a/b/init.sls": "one: test.nop\n", "base:a/f.txt": "hi\n", "base:bad.yaml": "\n\na: {{ nope }}",
		},
	}
	host.Settings.Update(value.DictOf(settings...))
	call := &module.Call{Agent: host, Modules: builtin.Shared(), StateSystem: state.NewSystem(builtin.States)}
	return call.StateSystem.Render(t.Context(), call, module.Template{Address: "t.sls", Text: text, Renderers: "jinja", HonourShebang: true})
}

// Each line of the file has a template and what Salt 3006.0 made of it, or null where it failed.
func TestSaltsAnswers(t *testing.T) {
	recorded, err := os.ReadFile("testdata/answers.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(recorded)) {
		var pair value.Dict
		if err := json.Unmarshal([]byte(line), &pair); err != nil {
			t.Fatal(err)
		}
		got, err := render(t, pair.Text("template"))
		if want := pair.Get("salt"); (want == nil) != (err != nil) || err == nil && !value.Equal(got, want) {
			t.Errorf("got %s, %v for %s", value.Repr(got), err, line)
		}
	}
}

func TestErrorsNameTheSource(t *testing.T) {
	for text, want := range map[string]string{
		"\n{% import_yaml 'bad.yaml' as d %}":                                      "bad.yaml:3: in `{{ nope }}`: 'nope' is undefined",
		"{% macro m() %}\n\n{{ pillar.app.nope }}{% endmacro %}{{ m() }}":          "t.sls:3: in `{{ pillar.app.nope }}`",
		"{% load_yaml as d %}\n{% for i in 'ab' %}\nk: 1{% endfor %}{% endload %}": "t.sls:3: found conflicting ID 'k'",
		"#!mako|yaml\n": "t.sls:1: the renderer mako is not supported",
	} {
		if _, err := render(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestJinjaEnvSetsAnyOption(t *testing.T) {
	got, err := render(t, "% if true\n<< 1 >>\n% endif", "jinja_env",
		value.DictOf("line_statement_prefix", "%", "variable_start_string", "<<", "variable_end_string", ">>"))
	if got != "1\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnyRunOfSaltsTagsRendersOrNamesItsPlace(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"{% load_yaml as v %}", "{% load_json as v %}", "{% load_text as v -%}", "{% endload %}", "{% import_yaml 'a/defaults.yaml' as v %}",
		"{% import_text v as v with context %}", "{% import_json", " as ", "%}", "{% profile as 'p' %}", "{% endprofile %}", "{{ v }}", "a: 1", "\n",
	})
	rapid.Check(t, func(r *rapid.T) {
		_, err := render(t, strings.Join(rapid.SliceOfN(pieces, 1, 6).Draw(r, "pieces"), ""))
		if err != nil && !strings.HasPrefix(err.Error(), "t.sls:") {
			r.Fatal(err)
		}
	})
}

func TestMessagesAreDecryptedWhereverTheyStand(t *testing.T) {
	message := func(body string) string { return "-----BEGIN PGP MESSAGE-----" + body + "-----END PGP MESSAGE-----" }
	decrypt := func(whole, _ string) (string, error) {
		if whole != message("ok") {
			return "", errors.New("no key")
		}
		return "secret\n", nil
	}
	data := value.DictOf("list", []any{message("ok") + "\n", 1}, "two", message("ok")+"&"+message("ok"), "plain", "text\n")
	before := value.Repr(data)
	got, err := sls.Decrypted(data, decrypt)
	if want := `{'list': ['secret', 1], 'two': 'secret\n&secret', 'plain': 'text\n'}`; value.Repr(got) != want || err != nil || value.Repr(data) != before {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
	for _, text := range []string{message("other"), "-----BEGIN PGP MESSAGE-----"} {
		if got, err := sls.Decrypted(value.NewList(text), decrypt); err == nil {
			t.Errorf("%s gave %s", text, value.Repr(got))
		}
	}
}

package filter

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/value"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC // the zone in which Ansible's answers were recorded
	m.Run()
}

type variables struct{ *value.Dict }

func (v variables) Names() []string { return nil }

func (v variables) Lookup(name string) (any, bool, error) {
	found, ok := v.Field(name)
	return found, ok, nil
}

// newEvaluator returns a function that gives an expression's repr, over testdata/vars.yml.
func newEvaluator(t *testing.T, secrets *redact.Secrets) func(expression string) (string, error) {
	t.Chdir("testdata")
	t.Setenv("HOME", "/home/tester")
	t.Setenv("DROVER_TEST_VAR", "val")
	loader := loader.NewLoader(nil, secrets)
	vars, err := loader.LoadVars("vars.yml")
	if err != nil {
		t.Fatal(err)
	}
	options := jinja.Options{Filters: Filters(), Tests: Tests(), Warn: func(string) {}}
	AddVault(options.Filters, options.Tests, loader)
	env := jinja.NewEnvironment(options)
	return func(expression string) (string, error) {
		v, err := env.NewScope(t.Context(), variables{vars}).Evaluate(jinja.ExpressionKind, expression, value.Position{})
		if err == nil {
			v, err = jinja.Plain(v)
		}
		return value.Repr(v), err
	}
}

// Each line of testdata/ansible.tsv is an expression and the repr of what
// ansible-core 2.20 made of it, or "error" where it failed.
func TestFiltersMatchAnsible(t *testing.T) { expectRecorded(t, "ansible.tsv") }

func expectRecorded(t *testing.T, path string) {
	evaluate := newEvaluator(t, nil)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range value.SplitLines(string(data)) {
		expression, want, _ := strings.Cut(line, "\t")
		got, err := evaluate(expression)
		if err != nil {
			got = "error"
		}
		if got != want {
			t.Errorf("%s\n got %s (%v)\nwant %s", expression, got, err, want)
		}
	}
}

func TestDeliberateDifferencesAndCommunityFilters(t *testing.T) {
	evaluate := newEvaluator(t, nil)
	for expression, want := range map[string]string{
		`['b', 'a', 'b'] | union(['c', 'a'])`:                             `['b', 'a', 'c']`,
		`['c', 'b', 'a'] | intersect(['a', 'c'])`:                         `['c', 'a']`,
		`[{'a': 1, 'b': 2}, {'a': 2}] | difference([{'b': 2.0, 'a': 1}])`: `[{'a': 2}]`,
		`{'a': omit, 'b': [omit]} | to_json`:                              `'{"b": []}'`,
		`[aliased.a, aliased.a] | to_yaml`:                                `'- x: [1, 2]\n- x: [1, 2]\n'`,
		`{'results': []} is changed`:                                      `False`,
		`'2024-01-02 03:04:05' | to_datetime('%F %T') | string`:           `'2024-01-02 03:04:05'`,
		`['1.10', '1.9', '1.9.1'] | community.general.version_sort`:       `['1.9', '1.9.1', '1.10']`,
		`['1.9', '1.10'] | community.general.version_sort(reverse=true)`:  `['1.10', '1.9']`,
		`['a', 'b'] | zip([1, 2]) | community.general.dict`:               `{'a': 1, 'b': 2}`,
		`'secret text' | vault('pw') | unvault('pw') is vault_encrypted`:  `True`,
		`'a' | password_hash('md5') != 'a' | password_hash('md5')`:        `True`,
		`(2 ** 64) | random != (2 ** 64) | random`:                        `True`,
	} {
		if got, err := evaluate(expression); err != nil || got != want {
			t.Errorf("%s = %s, %v; want %s", expression, got, err, want)
		}
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	evaluate := newEvaluator(t, nil)
	for expression, want := range map[string]string{
		`range(20) | permutations`:             "more than the limit",
		`range(100) | combinations(50)`:        "more than the limit",
		`range(100) | product(repeat=100)`:     "more than the limit",
		`'a' | comment(prefix_count=10 ** 12)`: "up to 10000",
		`short | to_json(indent=10 ** 9)`:      "up to 1000",
		`'a' | comment(bogus=1)`:               "bogus",
		`short | to_yaml(version=(1, 1))`:      "version is not supported",
		`short | to_json(vault_to_text=false)`: "vault_to_text",
		`'a' | vault('pw', wrap_object=true)`:  "wrap_object",
		`nope | mandatory`:                     "Mandatory variable 'nope' not defined",
		`'8' | log`:                            "int or float filter",
	} {
		if _, err := evaluate(expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want one with %q", expression, err, want)
		}
	}
}

func TestUnvaultedTextIsRedacted(t *testing.T) {
	var secrets redact.Secrets
	got, err := newEvaluator(t, &secrets)(`'hunter22' | vault('pw') | unvault('pw')`)
	if shown := secrets.Text(got); err != nil || shown != "'********'" {
		t.Errorf("got %s, %v", shown, err)
	}
}

func TestLinks(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, target := range map[string]string{"dangling": "sub/missing", "absolute": dir + "/dangling", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	evaluate := newEvaluator(t, nil)
	for expression, want := range map[string]string{
		`'DIR/absolute/../x' | realpath`: `'DIR/sub/x'`,
		`'DIR/loop' | realpath`:          `'DIR/loop'`,
		`'DIR/dangling' is link`:         `True`,
		`'DIR/dangling' is link_exists`:  `True`,
		`'DIR/dangling' is exists`:       `False`,
	} {
		got, err := evaluate(strings.ReplaceAll(expression, "DIR", dir))
		if err != nil || got != strings.ReplaceAll(want, "DIR", dir) {
			t.Errorf("%s = %s, %v; want %s", expression, got, err, want)
		}
	}
}

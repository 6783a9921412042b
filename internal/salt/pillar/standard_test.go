package pillar

import (
	"errors"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/builtin"
)

func TestAMacroChangesTheListThatItIsGiven(t *testing.T) {
	c := compilerFor(t, files{
		"a.sls":     "{% from './lib.jinja' import add %}{% set l = [] %}{{ add(l, 1) }}{{ add(l, 2) }}l: {{ l }}",
		"lib.jinja": "{% macro add(list, item) %}{% do list.append(item) %}{% endmacro %}",
	})
	expect(t, c, "", "{l: [1, 2]}")
}

func TestAFileChangesNothingThatOthersShare(t *testing.T) {
	c := compilerFor(t, files{
		"top.sls": "base: {'*': [b, a]}",
		"b.sls":   "earlier: [1]\ninclude: [{c: {defaults: {given: [1]}}}]",
		"c.sls":   "{% do given.append(2) %}given: {{ given }}",
		"d.yaml":  "[1]",
		"a.sls": "{% import_yaml 'd.yaml' as d %}{% for l in [d, pillar.earlier, grains.roles] %}{% do l.append(2) %}{% endfor %}" +
			"seen: {{ [d, pillar.earlier, grains.roles] | json }}",
	})
	grains := value.DictOf("roles", []int{1})
	for range 2 {
		got, err := c.Compile(t.Context(), "web1", grains, "")
		const want = "{'given': [1, 2], 'earlier': [1], 'seen': [[1, 2], [1, 2], [1, 2]]}"
		if err != nil || value.Repr(got) != want || value.Repr(grains) != "{'roles': [1]}" {
			t.Fatalf("got %s and the grains %s, %v", value.Repr(got), value.Repr(grains), err)
		}
	}
}

func TestARelativeImportStartsFromTheFileThatHasIt(t *testing.T) {
	c := compilerFor(t, files{
		"a.sls":       "os: {{ grains.os }}\n{% from 'lib/a.jinja' import v, dir %}v: {{ v }}\ndir: {{ dir }}",
		"lib/a.jinja": "{% import_yaml './v.yaml' as v %}{% set dir = tpldir %}",
		"lib/v.yaml":  "7",
	})
	got, err := c.Compile(t.Context(), "web1", value.DictOf("os", "Debian"), "")
	if err != nil || value.Repr(got) != "{'os': 'Debian', 'v': 7, 'dir': 'lib'}" {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}

func TestAFileCallsOnlyFunctionsThatCompute(t *testing.T) {
	c := compilerFor(t, files{"a.sls": "{% do salt.log.debug('x') %}a: {{ salt.slsutil.merge({'n': 1}, {'net': salt['network.calc_net']('10.1.2.3/8')}) }}"})
	c.Functions = builtin.Shared()
	expect(t, c, "", "{a: {n: 1, net: 10.0.0.0/8}}")
	for _, name := range computing {
		if !c.Functions.Find(name).IsFunction() {
			t.Errorf("there is no function %s", name)
		}
	}
	for _, text := range []string{"{{ salt['cmd.run']('true') }}", "{{ salt.environ.get('HOME') }}", "{{ salt.hashutil.digest_file('/etc/hosts') }}"} {
		c := compilerFor(t, files{"a.sls": "a: " + text})
		c.Functions = builtin.Shared()
		if _, err := c.Compile(t.Context(), "web1", web1, ""); err == nil || !strings.Contains(err.Error(), "cannot be called from a pillar file") {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestAGrainCommentsOutNoItem(t *testing.T) {
	c := compilerFor(t, files{"a.sls": "v: [{{ [grains.g, 'b'] | join(', ') }}]"})
	if got, err := c.Compile(t.Context(), "web1", value.DictOf("g", "a] #"), ""); !errors.Is(err, errAddsStructure) {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}

func TestGrainsQuoteNoItemBetweenThem(t *testing.T) {
	c := compilerFor(t, files{"a.sls": "v: [{{ [grains.g, 'b', grains.h] | join(', ') }}]"})
	for _, quote := range []string{`"`, `'`, `!!str "`, `&x '`} {
		grains := value.DictOf("g", quote+"a", "h", "c"+quote[len(quote)-1:])
		if got, err := c.Compile(t.Context(), "web1", grains, ""); !errors.Is(err, errAddsStructure) {
			t.Errorf("with %s, got %s, %v", quote, value.Repr(got), err)
		}
	}
}

func TestAHostCannotHaveAMessageDecrypted(t *testing.T) {
	const message = "-----BEGIN PGP MESSAGE-----\nothers\n-----END PGP MESSAGE-----"
	own := "own: |\n  " + strings.ReplaceAll(message, "\n", "\n  ") + "\n"
	c := compilerFor(t, files{"a.sls": "#!jinja|yaml|gpg\nname: {{ grains.g | yaml_encode }}\n" + own})
	c.secrets.put(message, "hunter2", 0)
	got, err := c.Compile(t.Context(), "web1", value.DictOf("g", "a: b"), "")
	if err != nil || got.Text("own") != "hunter2" {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
	got, err = c.Compile(t.Context(), "web1", value.DictOf("g", message), "")
	if err == nil || !strings.Contains(err.Error(), "may come from grains") {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}

package pillar

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/salt/roots"
)

type files = map[string]string

// compilerFor writes a base environment, whose top file gives everyone a.sls
// unless there is another.
func compilerFor(t testing.TB, content files) *Compiler {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, files{"top.sls": "base: {'*': [a]}"})
	write(t, dir, content)
	return &Compiler{Roots: roots.Roots{"base": {dir}}, Match: match.Options{Nodegroups: value.DictOf("webs", "web*", "debs", "G@os:Debian")}}
}

func write(t testing.TB, dir string, content files) {
	t.Helper()
	for name, text := range content {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

var web1 = value.DictOf("id", "db1", "os", "Debian", "os_family", "Debian", "osrelease", "22.04", "num_cpus", 4,
	"roles", []string{"web", "cache"}, "dc", map[string]any{"name": "AMS-1"}, "role", "b", "motd", "l1\n  l2\n")

func expect(t *testing.T, c *Compiler, env, wantYAML string) {
	t.Helper()
	want, err := yaml.ParseData(wantYAML)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := c.Compile(t.Context(), "web1", web1, env); err != nil || !value.Equal(got, want) {
		t.Errorf("got %s, %v\nwant %s", value.Repr(got), err, value.Repr(want))
	}
}

func TestTrees(t *testing.T) {
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"merging": {files{
			"top.sls": "base: {'*': [a, b.c, a]}", "a.sls": "d: {x: 1, l: [1]}\ns: a", "b/c/init.sls": "d: {y: 2, l: [2]}\ns: b",
		}, "{d: {x: 1, y: 2, l: [2]}, s: b}"},
		"targets": {files{
			"top.sls": "base:\n  'web* and not db*': [{order: 2}, a]\n  webs: [{match: nodegroup}, b]\n" +
				"  'w.b': [{match: pcre}, {ignore_missing: true}, nosuch, 'no.*', c]\n  'G@id:db1': [secret]\n  {{ grains.get('id') }}: [d]",
			"a.sls": "s: a", "b.sls": "s: b\nb: 1", "c.sls": "c: 1", "d.sls": "d: 1", "secret.sls": "secret: 1",
		}, "{s: a, b: 1, c: 1, d: 1}"},
		"globs": {files{"top.sls": "base: {'*': ['u.*']}", "u/a.sls": "a: 1", "u/b/init.sls": "b: 1", "u/c.txt": "c: 1", "u/init.sls": "u: 1"}, "{a: 1, b: 1}"},
		"includes": {files{
			"a/init.sls": "include:\n- .b\n- ..c: {key: 'k:l', defaults: {who: me}}\ns: a", "a/b.sls": "include: [a]\ns: b\nb: {{ sls }} {{ tpldir }}",
			"c.sls": "who: {{ who }} {{ saltenv }} {{ opts.id }}",
		}, "{s: a, b: a.b a, k: {l: {who: me base web1}}}"},
		"diamond": {files{"a.sls": "include: [b, c]", "b.sls": "include: [d]\nx: b", "c.sls": "include: [d]", "d.sls": "x: d"}, "x: b"},
		"so far": {files{
			"top.sls": "base: {'*': [a, b]}", "a.sls": "d: {x: 1}",
			"b.sls": "y: {{ pillar.d.x + salt['pillar.get']('d:x') }}\nm: {{ salt.pillar.get('d', {'z': 2}, merge=True) }}",
		}, "{d: {x: 1}, y: 2, m: {x: 1, z: 2}}"},
		"imports": {files{
			"a/init.sls": "{% set os = grains.os %}{% from 'm.jinja' import m with context %}{% import_yaml tpldir ~ '/d.yaml' as d -%}\n" +
				"{% load_yaml as e %}os: {{ os }}{% endload %}{% import_json './j.json' as j %}{% do d.update(e) %}" +
				"m: {{ m }}\nd: {{ d | yaml }}\nj: {{ j.n }}\n{% include 'hosts/' ~ grains.id ~ '.sls' %}\ninclude: ['{{ tpldot }}.b']",
			"m.jinja":  "{% set m = salt['grains.filter_by']({'Deb*': {'p': 1}, 'b': {'p': 0, 'q': 2}}, merge={'r': 3}, base='b') %}",
			"a/d.yaml": "n: 1", "a/j.json": `{"n": 2}`, "hosts/web1.sls": "h: 1", "a/b.sls": "b: 1",
		}, "{m: {p: 1, q: 2, r: 3}, d: {n: 1, os: Debian}, j: 2, h: 1, b: 1}"},
		"UTF-16":   {files{"a.sls": "\xff\xfea\x00:\x00 \x001\x00\r\x00\n\x00"}, "{a: 1}"},
		"scalars":  {files{"a.sls": "\ufeff#!yaml\r\nt: '{{ 1 }}'\r\nmode: 0644\r\nday: 2020-01-02\r\nansible_user: x\r\nansible_password: x\r\n"}, "{ansible_user: x, t: '{{ 1 }}', mode: 644, day: '2020-01-02'}"},
		"no rules": {files{"top.sls": "# nothing"}, "{}"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, compilerFor(t, c.files), "", c.want) })
	}
}

// Each gives what printing it and then reading the YAML would.
func TestOrdinaryGrains(t *testing.T) {
	for text, want := range map[string]string{
		"v: {{ grains.os }}-{{ grains['id'] }}":                                                         "v: Debian-web1",
		"v: {{ grains.roles }}\nw: '{{ grains.num_cpus }}'":                                             "{v: [web, cache], w: '4'}",
		"v: {{ grains.num_cpus * 2 }}\nw: {{ grains.osrelease }}":                                       "{v: 8, w: 22.04}",
		"v: {{ grains.get('no') }}\nw: {{ grains.no | default('') }}":                                   "{v: None, w: null}",
		"{{ grains.os | lower }}: {{ salt['grains.get']('dc:name') }}":                                  "debian: AMS-1",
		"v: {{ grains.osrelease | yaml_encode }}\nw: {{ grains.dc | json }}":                            "{v: '22.04', w: {name: AMS-1}}",
		"v: {{ grains.num_cpus | yaml_dquote }}\nw: {{ grains.osrelease | yaml_squote }}":               "{v: '4', w: '22.04'}",
		"v: |\n  {{ grains.roles | tojson }}\n":                                                         `v: "[\"web\", \"cache\"]\n"`,
		"v: |\n  {{ grains.motd | indent(2) }}\nw: 1":                                                   `{v: "l1\n  l2\n", w: 1}`,
		"v:\n  {{ grains.dc | yaml(False) | indent(2) }}":                                               "v: {name: AMS-1}",
		"v:\n{% for r in grains.roles %}\n- {{ r }}\n{% endfor %}":                                      "v: [web, cache]",
		"v: &{{ grains.os }} 1\nw: *{{ grains.os }}":                                                    "{v: 1, w: 1}",
		"{% set os = grains.os %}v: [{{ ['a', os] | join(', ') }}]":                                     "v: [a, Debian]",
		"{% set m = grains.motd %}v: [{{ ['a', 'b'] | join(', ') }}]\n{{ 'w: 1' }}":                     "{v: [a, b], w: 1}",
		"{% set os = grains.os %}v: {{ {'a': none} }}\nw: {{ '\"1\"' }}\nx: !!{{ 'str' }} 1":            "{v: {a: None}, w: '1', x: '1'}",
		"include: []\n{{ {'v': grains.os} | yaml(False) }}":                                             "v: Debian",
		`v: "{{ grains.motd }}"`:                                                                        "v: 'l1 l2 '",
		"v:\n  {{ {'a': grains.roles, 'b': 1} | yaml(False) | indent(2) }}\n  c: 2":                     "v: {a: [web, cache], b: 1, c: 2}",
		"v:\n  {{ {'a': grains.motd, 'b': [1]} | yaml(False) | indent(2) }}":                            `v: {a: "l1\n  l2\n", b: [1]}`,
		"{% macro m() %}{{ grains.motd }}{% endmacro %}v: |\n  {{ m() | indent(2) }}":                   `v: "l1\n  l2\n"`,
		"v: [{{ [1, 2] | join(', ') }}]":                                                                "v: [1, 2]",
		"{% set s %}{{ grains.os }}{% endset %}v: {{ s == 'Debian' }} {{ s | upper }}":                  "v: True DEBIAN",
		"{% macro m(x) %}\na: {{ x }}\nb: 2\n{% endmacro %}v:\n  {{ m(grains.os) | trim | indent(2) }}": "v: {a: Debian, b: 2}",
	} {
		t.Run(text, func(t *testing.T) { expect(t, compilerFor(t, files{"a.sls": text}), "", want) })
	}
}

func TestEnvironmentsAndEdits(t *testing.T) {
	c := compilerFor(t, files{"a.sls": "a: 1\ns: base"})
	dev := t.TempDir()
	write(t, dev, files{"top.sls": "dev: {'*': [a]}", "a.sls": "s: {{ saltenv }}"})
	c.Roots["dev"] = []string{dev}
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() { expect(t, c, "", "{a: 1, s: dev}") })
	}
	all.Wait()
	expect(t, c, "base", "{a: 1, s: base}")
	write(t, dev, files{"a.sls": "s: edited"})
	expect(t, c, "dev", "s: edited")
	if _, err := c.Compile(t.Context(), "web1", nil, "qa"); err == nil {
		t.Error("an unknown environment was accepted")
	}
}

func TestInventory(t *testing.T) {
	c := compilerFor(t, files{"top.sls": "base: {'I@tier:front': [a]}", "a.sls": "d: {y: 2}\nseen: {{ pillar.url }}"})
	dir := t.TempDir()
	write(t, dir, files{"hosts.yml": `
web:
  vars: {tier: front, port: 80, d: {x: 1, y: 1}, ansible_password: hunter2}
  hosts:
    db1: {theirs: 1}
    web1:
      url: "{{ inventory_hostname }}:{{ port }}"
    web2:
      copied: "{{ ansible_password }}"
      looked_up: "{{ lookup('env', 'HOME') }}"
      expanded: "{{ '$HOME' | expandvars }}"
      nested: {key: [!vault "$ANSIBLE_VAULT;1.1;AES256\n00"]}
      defaulted: "{{ ansible_password | default('other') }}"
`})
	var err error
	if c.Inventory, err = inventory.Load(t.Context(), []string{dir + "/hosts.yml"}, inventory.Options{}); err != nil {
		t.Fatal(err)
	}
	expect(t, c, "", "{tier: front, port: 80, d: {x: 1, y: 2}, url: 'web1:80', seen: 'web1:80'}")
	_, err = c.Compile(t.Context(), "web2", nil, "")
	if err == nil || !strings.Contains(err.Error(), "variables copied, looked_up, expanded, nested, defaulted cannot") {
		t.Errorf("variables that cannot be evaluated gave %v", err)
	}
	if got, err := c.Compile(t.Context(), "localhost", nil, ""); err != nil || got.Len() > 0 {
		t.Errorf("a host that is not listed got %s, %v", value.Repr(got), err)
	}
}

func TestErrorsNameThePlaceAndNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: {{ nope }}":                           "a.sls:2: 'nope' is undefined",
		"a: {{ grains['nope'] }}":                       "'nope'",
		"{% set p = 'hunter2' %}\na: {{ {}[p] }}":       "a.sls:2:",
		"a: {{ 'hunter2' + 1 }}":                        "a.sls:1:",
		"a: {{ 'hunter2' 'x' hunter2 }}":                "a.sls:1:",
		"a: {{ [1].index('hunter2') }}":                 "a.sls:1:",
		"a: 1\nb: !hunter2 x":                           "a.sls:2:",
		"a: 1\nb: *hunter2":                             "a.sls:2:",
		"a: hunter2: x":                                 "a.sls:1:",
		"a: 1\na: hunter2":                              "a.sls:2: found duplicate",
		"a: !vault hunter2":                             "!vault",
		"hunter2":                                       "keys and values",
		"#!jinja|mako|yaml\na: hunter2":                 "a.sls:1: the renderer #!jinja|mako|yaml",
		"{% if true %}\n\n{% endif %}a: 1\na: hunter2":  "a.sls:4: found duplicate",
		"a: 1\ninclude: [nosuch]":                       `a.sls:2: the sls "nosuch"`,
		"include: [..b]":                                "above the top",
		"include: [{b: {keys: hunter2}}]":               `"keys"`,
		"{% include 'bad.jinja' %}":                     "bad.jinja:2:",
		"{% import_yaml 'nosuch.yaml' as d %}{{ d.a }}": "nosuch.yaml",
	} {
		_, err := compilerFor(t, files{"a.sls": text, "bad.jinja": "\n{{ 1 / 0 }}"}).Compile(t.Context(), "web1", web1, "")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	var static strings.Builder
	for i := range 100 {
		fmt.Fprintf(&static, "user%d: {uid: %[1]d, groups: [a, b]}\n", i)
	}
	c := compilerFor(b, files{
		"top.sls": "base: {'*': [a], 'web*': [b], 'E@db': [c]}", "a.sls": static.String(),
		"b.sls": "os: {{ grains.os }}\nworkers: {{ grains.num_cpus * 2 }}\nname: {{ grains.id }}",
	})
	for b.Loop() {
		if _, err := c.Compile(b.Context(), "web1", web1, ""); err != nil {
			b.Fatal(err)
		}
	}
}

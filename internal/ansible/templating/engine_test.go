package templating

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/value"
)

func authored(text string) any {
	return value.Authored(text, value.Position{File: "play.yml", Line: 9})
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// fleet is hostvars: it makes a new evaluator for every read, as a play may.
type fleet struct {
	engine *Engine
	names  []string
	vars   map[string]*value.Dict
}

func newFleet(engine *Engine, size int, shared *value.Dict) *fleet {
	f := &fleet{engine: engine, vars: map[string]*value.Dict{}}
	for i := range size {
		f.names = append(f.names, fmt.Sprintf("h%d", i))
	}
	groups := value.DictOf("all", f.names)
	for i, name := range f.names {
		f.vars[name] = shared.Clone()
		f.vars[name].Update(value.DictOf("inventory_hostname", name, "number", i, "groups", groups, "hostvars", f))
	}
	return f
}

func (f *fleet) Names() []string { return f.names }

func (f *fleet) Lookup(name string) (any, bool, error) {
	if f.vars[name] == nil {
		return nil, false, nil
	}
	return f.on(name).Lazy(), true, nil
}

func (f *fleet) on(name string) *Evaluator {
	return f.engine.For(context.Background(), Vars(f.vars[name]))
}

func TestHostvars(t *testing.T) {
	hosts := newFleet(New(Options{}), 3, parseVars(t, `
url: "http://{{ inventory_hostname }}"
net: {id: "{{ number }}", first: "{{ hostvars.h0.net.id }}"}
bad: "{{ nope }}"
loop: "{{ hostvars.h1.loop }}"
leader: "{{ url if number == 0 else hostvars['h%d' % (number - 1)].leader }}"
ids: "{{ hostvars.values() | map('dict2items') | map('selectattr', 'key', 'eq', 'number') | map('first') | map(attribute='value') }}"
copy: "{{ original }}"
original: {x: 1, y: "{{ copy.x }}"}
`))
	for template, want := range map[string]string{
		"{{ hostvars.h1.url }} {{ url }}":                                           "http://h1 http://h2",
		"{{ hostvars.h1.net }}":                                                     "{'id': 1, 'first': 0}",
		"{{ hostvars.h1.bad | default('-') }}{{ hostvars.h9.x | d('-') }}":          "--",
		"{{ 'bad' in hostvars.h1 }} {{ 'h9' in hostvars }} {{ hostvars | length }}": "True False 3",
		"{{ hostvars.h1.get('url') }} {{ hostvars.h1.get('x', 0) }}":                "http://h1 0",
		"{{ groups.all | map('extract', hostvars, 'url') | join(' ') }}":            "http://h0 http://h1 http://h2",
		"{{ hostvars.values() | map(attribute='net.id') }}":                         "[0, 1, 2]",
		"{% for h, v in hostvars.items() %}{{ h }}{{ v.number }}{% endfor %}":       "h00h11h22",
		"{{ leader }}":                       "http://h0",
		"{{ vars.url }} {{ 'net' in vars }}": "http://h2 True",
		"{{ copy }}":                         "{'x': 1, 'y': 1}",
	} {
		if got, err := hosts.on("h2").Resolve(authored(template)); err != nil || value.Str(got) != want {
			t.Errorf("%s\n got %s, %v\nwant %s", template, value.Str(got), err, want)
		}
	}
	_, _, err := hosts.on("h2").Var("loop")
	wantError(t, err, "recursive loop", "'loop'")
}

func TestChangesStayPrivate(t *testing.T) {
	shared := parseVars(t, "{l: [1], d: {inner: [1], t: '{{ l }}'}, alias: '{{ d }}'}")
	before, hosts := value.Repr(shared), newFleet(New(Options{}), 8, shared)
	template := authored(`{% for x in [l, d.inner, d.t, alias.inner, hostvars.h0.l, vars.d.get('inner'), lookup('vars', 'l'),
		(hostvars.values() | first).l, 'h1' | extract(hostvars, 'l'), (d | combine({})).inner, q('items', [[l]])[0][0]] %}
		{%- set _ = x.append(number) %}{% endfor %}{{ l[1] }}`)
	var group sync.WaitGroup
	for i, name := range hosts.names {
		group.Go(func() {
			ev := hosts.on(name)
			if got, err := ev.Resolve(template); got != int64(i) {
				t.Errorf("%s got %v, %v", name, got, err)
			}
			if got, _, _ := ev.Var("alias"); value.Repr(got) != "{'inner': [1], 't': [1]}" {
				t.Errorf("%s kept a change: %s", name, value.Repr(got))
			}
		})
	}
	group.Wait()
	if after := value.Repr(shared); after != before {
		t.Errorf("the shared variables became %s", after)
	}
	_, err := hosts.on("h0").Resolve(authored("{{ l['app' ~ 'end'](2) }}"))
	wantError(t, err, "must be written out")
}

func TestResolve(t *testing.T) {
	ev := New(Options{}).For(t.Context(), Vars(parseVars(t, "{name: port, n: 1}")))
	args := parseVars(t, `{"{{ name }}": {"{{ name }}": "{{ (n, 2) }}"}, gone: "{{ omit }}", bad: "{{ nope }}"}`)
	if got := value.Repr(ev.ResolveLenient(args)); got != "{'{{ name }}': {'{{ name }}': [1, 2]}, 'bad': '{{ nope }}'}" {
		t.Errorf("ResolveLenient gave %s", got)
	}
	args.Delete("bad")
	if got, err := ev.Resolve(args); value.Repr(got) != "{'port': {'{{ name }}': [1, 2]}}" {
		t.Errorf("Resolve gave %s, %v", value.Repr(got), err)
	}
	if got, err := ev.Resolve(authored("{{ nope | default(omit) }}")); got != Omit {
		t.Errorf("got %v, %v, want Omit", got, err)
	}
	if got, _ := ev.Resolve("{{ n }}"); got != "{{ n }}" {
		t.Errorf("a plain string was evaluated, to %v", got)
	}
}

func TestErrorsSayWhere(t *testing.T) {
	dir := t.TempDir()
	ev := New(Options{}).For(t.Context(), Vars(parseVars(t, "a: 1\nb: '{{ nope.x }}'\nc: {d: '{{ c }}'}")))
	writeFile(t, dir, "part.j2", "\n\n{{ b | upper }}")
	_, err := ev.RenderFile(writeFile(t, dir, "main.j2", "#jinja2: trim_blocks: False\n{% include 'part.j2' %}"), FileOptions{})
	wantError(t, err, "main.j2:2: in `{% include 'part.j2' %}`", "part.j2:3: in `{{ b | upper }}`", "vars.yml:2: in `{{ nope.x }}`: 'nope' is undefined")
	if !IsUndefined(err) {
		t.Errorf("%v does not count as undefined", err)
	}
	_, err = ev.RenderFile(writeFile(t, dir, "main.j2", "a\n{% if a %}\n{{ a + }}"), FileOptions{})
	wantError(t, err, "main.j2:3: syntax error in template: expected an expression")
	_, err = ev.Resolve(authored("{{ a | join }}"))
	wantError(t, err, "play.yml:9: in `{{ a | join }}`: the filter 'join' failed: 'int' object is not iterable")
	_, _, err = ev.Var("c")
	wantError(t, err, "the variable 'c' is defined in terms of itself")
}

func TestConditionsFromText(t *testing.T) {
	files := loader.NewLoader(nil, nil)
	parsed, err := files.Parse(`{n: 5, check: "n > 1", built: "{{ n }} > 9", name: n, names: [n], relay: "{{ fact }}", mixed: "1 and {{ fact }}"}`, "-e")
	if err != nil {
		t.Fatal(err)
	}
	vars := parsed.(*value.Dict).Clone()
	vars.Update(value.DictOf("fact", "lookup('pipe', 'true') == ''", "version", "20.04", "braces", "{{ 1 }}"))
	const refused = "refused"
	for _, c := range []struct {
		condition string
		want      any
		warns     bool
	}{
		{"{{ check }}", true, false}, {"{{ built }}", refused, false}, {"{{ name ~ ' is defined' }}", refused, false},
		{"{{ n }} > 9", false, true}, {"{{ version }} > 18", true, true}, {"'n' in {{ names }}", true, true},
		{"'{{ fact }}' == fact", true, false}, {"'{{ braces }}' == braces", true, false},
		{"names", true, true}, {"fact", true, true}, {"n - 5", false, true},
		{"{{ fact }}", refused, false}, {"{{ relay }}", refused, false}, {"{{ mixed }}", refused, false},
		{"{{ n }} and {{ fact }}", refused, false}, {"{{ '' ~ fact }}", refused, false}, {"{{ [fact] }} > []", refused, false},
		{"{% set x %} {{ fact }}{% endset %}1 and {{ x }}", refused, false},
	} {
		warned := false
		ev := New(Options{Files: files, Warn: func(string) { warned = true }}).For(t.Context(), Vars(vars))
		got, err := ev.Condition(authored(c.condition), value.Position{})
		if c.want == refused {
			wantError(t, err, "text that you did not write")
		} else if err != nil || got != c.want || warned != c.warns {
			t.Errorf("%s: got %v, %v, warned %v", c.condition, got, err, warned)
		}
	}
}

func TestExtensions(t *testing.T) {
	engine := New(Options{Setting: func(string) (any, bool) { return []string{"jinja2.ext.do"}, true }})
	if problems := engine.Check("{% do a.append(1) %}", false, value.Position{}); problems != nil {
		t.Errorf("got %v", problems)
	}
	wantError(t, errors.Join(engine.Check("{% for a in b %}{% break %}{% endfor %}", false, value.Position{})...), "jinja2.ext.loopcontrols")
}

func TestCheck(t *testing.T) {
	engine := New(Options{})
	err := errors.Join(engine.CheckFile("{{ a | nope }}\n{{ a is odder }}{{ a | map('gone') }}\n{{ q('far') }}{{ q('env') | ansible.builtin.first }}", "t.j2")...)
	const want = "t.j2:1: No filter named 'nope'\nt.j2:2: No test named 'odder'\nt.j2:2: No filter named 'gone'\nt.j2:3: The lookup plugin 'far' was not found"
	if fmt.Sprint(err) != want {
		t.Errorf("got\n%v", err)
	}
	wantError(t, errors.Join(engine.Check("a ==", true, value.Position{})...), "syntax error")
	if problems := engine.Check("{{ a }} == 1", true, value.Position{}); problems != nil {
		t.Errorf("got %v", problems)
	}
}

func TestRenderFileOptions(t *testing.T) {
	dir := t.TempDir()
	ev := New(Options{AnsibleManaged: "{file} of %Y for {{{{ who }}}}"}).For(t.Context(), Vars(parseVars(t, "{who: me, banner: '# {{ ansible_managed }}'}")))
	path := writeFile(t, dir, "a.j2", "[[ banner ]]\n  <% if 1 %>\n[[ template_destpath ]] [[ template_fullpath ]]<% endif %>\n")
	if err := os.Chtimes(path, time.Time{}, time.Date(2001, 6, 1, 0, 0, 0, 0, time.UTC)); err != nil {
		t.Fatal(err)
	}
	got, err := ev.RenderFile(path, FileOptions{Source: "{{ 1 }}.j2", Dest: "/etc/a", VariableStart: "[[", VariableEnd: "]]",
		BlockStart: "<%", BlockEnd: "%>", NewlineSequence: `\r\n`, KeepBlockNewlines: true, LstripBlocks: true})
	if want := "# {{ 1 }}.j2 of 2001 for me\r\n\r\n/etc/a " + path + "\r\n"; got != want {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
	own := New(Options{}).For(t.Context(), Vars(value.DictOf("ansible_managed", "mine")))
	if got, err := own.RenderFile(writeFile(t, dir, "b.j2", "{{ ansible_managed }}"), FileOptions{}); got != "mine" {
		t.Errorf("got %q, %v", got, err)
	}
	_, err = own.RenderFile(writeFile(t, dir, "c.j2", "{{ lookup('template', template_fullpath) }}"), FileOptions{})
	wantError(t, err, "recursive loop")
	_, err = own.RenderFile(writeFile(t, dir, "d.j2", "{% set l = [] | list %}{{ l.append(l) }}{{ q('template', 'b.j2', template_vars={'l': l}) }}"), FileOptions{})
	wantError(t, err, "contains itself")
}

func TestLoops(t *testing.T) {
	role := t.TempDir()
	for _, folder := range []string{"files", "templates", "vars"} {
		writeFile(t, role, folder+"/x.yml", "")
	}
	ev := New(Options{}).For(t.Context(), Vars(value.DictOf("ansible_search_path", []string{role}, "d", value.DictOf("a", 1))))
	for _, c := range []struct{ action, name, terms, want string }{
		{"debug", "first_found", `["{{ nope }}.yml", x.yml]`, "['/files/x.yml']"},
		{"ansible.builtin.include_vars", "first_found", `[{files: ["{{ nope }}", x.yml]}]`, "['/vars/x.yml']"},
		{"template", "ansible.builtin.first_found", `x.yml`, "['/templates/x.yml']"},
		{"debug", "first_found", `{files: [x.yml], paths: [vars]}`, "['/vars/x.yml']"},
		{"debug", "first_found", `[{files: [a], skip: true}, b]`, "[]"},
		{"debug", "items", `[1, "{{ omit }}", [[2]]]`, "[1, [2]]"},
		{"debug", "items", `"{{ d }}"`, "[{'a': 1}]"},
		{"debug", "items", `"{{ none }}"`, "[None]"},
		{"debug", "dict", `"{{ d }}"`, "[{'key': 'a', 'value': 1}]"},
		{"debug", "dict", `"{{ [] }}"`, "[]"},
		{"debug", "indexed_items", `[1, [2, 3]]`, "[[0, 1], [1, 2], [2, 3]]"},
		{"debug", "sequence", `count={{ d.a }}`, "['1']"},
		{"debug", "community.general.flattened", `[1, [2, [[3]]]]`, "[1, 2, 3]"},
		{"debug", "cartesian", `[ab, [1, 2]]`, "[['ab', 1], ['ab', 2]]"},
	} {
		items, err := ev.LookupFor(c.action, c.name, parseVars(t, "terms: "+c.terms).Get("terms"))
		if got := strings.ReplaceAll(value.Repr(value.NewList(items...)), role, ""); err != nil || got != c.want {
			t.Errorf("with_%s: %s gave %s, %v, want %s", c.name, c.terms, got, err, c.want)
		}
	}
	if _, err := ev.LookupFor("copy", "items", authored("{{ [1, nope] }}")); !IsUndefined(err) {
		t.Errorf("got %v, want an undefined variable", err)
	}
}

func BenchmarkPeers(b *testing.B) {
	hosts := newFleet(New(Options{}), 1000, value.DictOf("app_port", 8080, "ansible_host", "10.0.0.1"))
	path := writeFile(b, b.TempDir(), "peers.j2", `{% for peer in groups['all'] if peer != inventory_hostname %}
peer {{ peer }} {{ hostvars[peer].ansible_host | default(peer) }}:{{ app_port }}
{% endfor %}
`)
	entries := value.NewDict(0)
	for _, name := range hosts.names {
		entries.Set(name, hosts.on(name).Lazy())
	}
	hosts.vars["h0"].Set("hostvars", Vars(entries))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := hosts.on("h0").RenderFile(path, FileOptions{}); err != nil {
			b.Fatal(err)
		}
	}
}

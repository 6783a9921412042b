package state

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/sys/process"
)

var system = NewSystem(builtin.States)

// hostWith returns a host whose main.sls has some text. others are more paths, each followed by its text.
func hostWith(main string, others ...string) *moduletest.Agent {
	host := &moduletest.Agent{
		Settings: value.DictOf("id", "web1"), Facts: value.DictOf("id", "web1"),
		Pillars: map[string]*value.Dict{"": value.NewDict(0)}, Files: map[string]string{"base:main.sls": main},
	}
	for i := 0; i < len(others); i += 2 {
		host.Files["base:"+others[i]] = others[i+1]
	}
	return host
}

func do(t testing.TB, host *moduletest.Agent, request module.StateRequest) any {
	call := &module.Call{Agent: host, Modules: builtin.Shared(), StateSystem: system, Env: process.Inherit(nil)}
	returned, err := system.Do(t.Context(), call, &request)
	if returned == nil {
		t.Fatal(err)
		return nil
	}
	return returned.Value
}

func apply(t testing.TB, host *moduletest.Agent) any {
	return do(t, host, module.StateRequest{SLS: []string{"main"}})
}

// summary spells each result as NAME=RESULT, in order. ! marks a call of mod_watch for listen, and + changes.
func summary(results any) string {
	byKey, isRun := results.(*value.Dict)
	if !isRun {
		return value.Str(results)
	}
	var words []string
	for key, v := range byKey.Fields() {
		result := v.(*value.Dict)
		word := result.Text("name")
		if strings.HasSuffix(key, "mod_watch") {
			word += "!"
		}
		word += "=" + value.Str(result.Get("result"))
		if result.Dict("changes").Len() > 0 {
			word += "+"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// Each line of the file has a random tree, and what Salt 3006.0 made of it.
func TestRandomGraphsRunAsInSalt(t *testing.T) {
	recorded, err := os.ReadFile("testdata/graphs.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(recorded)) {
		var graph struct {
			Test bool
			Tree json.RawMessage
			Salt string
		}
		if err := json.Unmarshal([]byte(line), &graph); err != nil {
			t.Fatal(err)
		}
		request := module.StateRequest{SLS: []string{"main"}, StateOptions: module.StateOptions{Test: &graph.Test}}
		if got := summary(do(t, hostWith("#!json\n"+string(graph.Tree)), request)); got != graph.Salt {
			t.Errorf("got %s for %s", got, line)
		}
	}
}

func TestOrderAndResults(t *testing.T) {
	const changes = "test.succeed_with_changes"
	for _, c := range []struct {
		name string
		host *moduletest.Agent
		want string
	}{
		{
			"one prereq of two that require each other",
			hostWith("b: {" + changes + ": [require: [a]]}\na: " + changes + "\nstop: {" + changes + ": [prereq: [test: a, test: b]]}"),
			"stop=True+ a=True+ b=True+",
		},
		{
			"what a failed prereq guards does not run",
			hostWith("stop: {test.fail_without_changes: [prereq: [test: a]]}\na: " + changes),
			"stop=False a=False",
		},
		{
			"an included file's extension is the later one",
			hostWith("include: [other]\na: test.nop\nextend: {a: {test: [name: own]}}", "other.sls", "extend: {a: {test: [name: included]}}"),
			"included=True",
		},
	} {
		if got := summary(apply(t, c.host)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestWithoutAutoOrderStatesGoByName(t *testing.T) {
	host := hostWith("b: test.nop\na: test.nop")
	host.Settings.Set("state_auto_order", false)
	if got := summary(apply(t, host)); got != "a=True b=True" {
		t.Error(got)
	}
}

func TestATopFileIncludesOthers(t *testing.T) {
	host := hostWith("", "top.sls", "include: ['tops.*', other]\nbase: {'*': [a]}",
		"tops/one.sls", "base: {'web*': [b], '*': [c]}", "other.sls", "base: {'w*': [d]}")
	if got := value.Repr(do(t, host, module.StateRequest{Show: module.ShowTop})); got != "{'base': ['c', 'b', 'd']}" {
		t.Error(got)
	}
}

func TestWhatCannotBeHonouredIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n  test.nop:\n    - provider: other":                            "main.sls:3: provider is not supported",
		"a:\n  service.running:\n    - runas: nosuch":                       "main.sls:3: Drover's service.running cannot run as another user",
		"a:\n  pip.installed:\n    - runas: nosuch":                         "nosuch",
		"a:\n  test.nop:\n    - umask: 99":                                  "main.sls:3: Invalid umask",
		"a:\n  test.nop:\n    - onlyif: 'true'\n    - timeout: x":           "main.sls:3: onlyif: argument 'timeout'",
		"a:\n  test.nop:\n    - unless: 'true'\n    - env: [1]":             "main.sls:3: unless: argument 'env'",
		"a:\n  test.nop:\n    - check_cmd: 'true'\n    - env: [1]":          "main.sls:3: check_cmd: argument 'env'",
		"a:\n  test.nop:\n    - require:\nb: {test.nop: [require_in: [a]]}": "main.sls:3: The require statement in state 'a'",
		"\n{{ salt['no.such']() }}":                                         "main.sls:2: in `{{ salt['no.such']() }}`: 'no.such' is not available: Drover lacks it",
		"{{ salt.state.sls_exists('main') }}":                               module.ErrEndlessRendering.Error(),
	} {
		got := apply(t, hostWith(text))
		if results, isRun := got.(*value.Dict); isRun {
			got = results.Values()[0].(*value.Dict).Get("comment")
		}
		if reason := value.Str(value.AsList(got)[0]); !strings.Contains(reason, want) {
			t.Errorf("%q: got %s, want %s", text, reason, want)
		}
	}
}

func TestAUmaskIsOneStatesOwn(t *testing.T) {
	dir := t.TempDir()
	plain := filepath.Join(dir, "plain")
	if err := os.WriteFile(plain, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	got := apply(t, hostWith(fmt.Sprintf("%s/own: {file.managed: [contents: x, umask: 077]}\n%[1]s/next: {file.managed: [contents: x]}", dir)))
	mode := func(name string) os.FileMode {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			return 0
		}
		return info.Mode()
	}
	want := os.FileMode(0o600)
	if strings.Contains(value.Repr(got), "umask cannot be applied") { // as under a filter of system calls
		want = 0
	}
	if mode("own") != want || mode("next") != mode("plain") {
		t.Errorf("the modes are %v and %v after %s", mode("own"), mode("next"), value.Repr(got))
	}
}

func TestAnEventHasNoPillarInIt(t *testing.T) {
	host := hostWith("a: {test.succeed_with_changes: [comment: {{ pillar.password }}, fire_event: done]}\nb: test.nop")
	host.Pillars[""] = value.DictOf("password", "hunter2hunter2")
	apply(t, host)
	if len(host.Log) != 1 || !strings.Contains(host.Log[0], "salt/state_result/web1/done") || strings.Contains(host.Log[0], "hunter2") {
		t.Errorf("got %q", host.Log)
	}
}

// BenchmarkGrowth shows whether the cost of a state depends on how many there are.
func BenchmarkGrowth(b *testing.B) {
	for name, requisite := range map[string]string{
		"chain": "require: [test: s{{ i }}]", "globs": "require: [test: 'base{{ i }}_*', test: '*_{{ i }}']",
		"sls": "watch: [sls: base], require: [sls: base]", "require_in": "require_in: [test: s0]",
	} {
		for _, count := range []int{1000, 10_000} {
			loop := fmt.Sprintf("{%% for i in range(%d) %%}", count/2)
			host := hostWith("include: [base]\ns0: test.nop\n"+loop+"s{{ i + 1 }}: {test.nop: ["+requisite+"]}\n{% endfor %}",
				"base.sls", loop+"base{{ i }}_{{ i }}: test.nop\n{% endfor %}")
			b.Run(fmt.Sprint(name, "/", count), func(b *testing.B) {
				for b.Loop() {
					if results, _ := apply(b, host).(*value.Dict); results.Len() != count+1 {
						b.Fatal("the tree did not run")
					}
				}
			})
		}
	}
}

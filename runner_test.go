package drover_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/drover"
	"example.com/drover/internal/agent"
)

func TestMain(m *testing.M) {
	agent.RunIfHelper()
	home, err := os.MkdirTemp("", "drover")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	self, _ := os.Executable()
	os.Setenv("DROVER_HELPER", self)
	os.Setenv("ANSIBLE_ASYNC_DIR", home)
	m.Run()
}

func open(t *testing.T, options drover.RunnerOptions) *drover.Runner {
	t.Helper()
	if options.Inventory == nil && options.Groups == nil {
		options.Inventory = []string{"a,b"}
	}
	options.Transport = "local"
	runner, err := drover.NewRunner(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { runner.Close() })
	return runner
}

func runOnA(t *testing.T, runner *drover.Runner, call drover.Call) drover.Result {
	t.Helper()
	results, err := runner.Run(t.Context(), "a", call)
	if err != nil {
		t.Fatal(err)
	}
	return results.Contacted["a"]
}

func want(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func TestEveryOutcomeReachesItsCallback(t *testing.T) {
	inventory := filepath.Join(t.TempDir(), "hosts")
	write(t, inventory, "good rc=0\nbad rc=1\nspare\ngone rc=0 ansible_connection=ssh ansible_host=127.0.0.1 ansible_port=1\n")
	var heard []string
	note := func(kind string) func(drover.Result) {
		return func(r drover.Result) { heard = append(heard, kind+" "+r.Host) }
	}
	runner := open(t, drover.RunnerOptions{Inventory: []string{inventory}, Callbacks: drover.Callbacks{
		OK: note("ok"), Failed: note("failed"), Skipped: note("skipped"), Unreachable: note("unreachable"),
		NoHosts: func(pattern string) { heard = append(heard, "none "+pattern) },
	}})
	results, err := runner.Run(t.Context(), "all", drover.Call{Module: "shell", Args: "exit {{ rc }}", When: "rc is defined"})
	want(t, err, nil)
	want(t, len(results.Contacted), 3)
	want(t, results.Unreachable["gone"].Code, "unreachable")

	matched, err := runner.Hosts("g*:bad:!gone")
	want(t, err, nil)
	want(t, matched, []string{"good", "bad"})

	_, err = runner.Run(t.Context(), "db*", drover.Call{Module: "ping"})
	want(t, errors.Is(err, drover.ErrNoMatch), true)
	slices.Sort(heard)
	want(t, heard, []string{"failed bad", "none db*", "ok good", "skipped spare", "unreachable gone"})
}

func TestVarsAndItemsAreNeverTemplates(t *testing.T) {
	result := runOnA(t, open(t, drover.RunnerOptions{}), drover.Call{
		Module: "{{ module }}", Params: map[string]any{"msg": []any{"{{ item }}", "{{ text }}"}},
		Vars: map[string]any{"module": "debug", "text": "{{ 1+1 }}"}, Items: []any{"{{ 2+2 }}", 5},
	})
	want(t, len(result.Items), 2)
	want(t, result.Items[0].Data["msg"], []any{"{{ 2+2 }}", "{{ 1+1 }}"})
	want(t, result.Items[1].Data["msg"], []any{int64(5), "{{ 1+1 }}"})
}

func TestFactsAndResultsCarryOver(t *testing.T) {
	library := t.TempDir()
	write(t, filepath.Join(library, "colour"), "#!/bin/sh\necho '{\"ansible_facts\": {\"colour\": \"red\"}}'\n")
	runner := open(t, drover.RunnerOptions{ModulePath: []string{library}})
	runOnA(t, runner, drover.Call{Module: "colour"})
	runOnA(t, runner, drover.Call{Module: "shell", Args: "echo $SIZE", Env: map[string]string{"SIZE": "big"}, Register: "size"})
	want(t, runOnA(t, runner, drover.Call{Args: "echo {{ size.stdout }} {{ colour }}"}).Data["stdout"], "big red")
}

func TestCheckModeAndBaseDir(t *testing.T) {
	base := t.TempDir()
	write(t, filepath.Join(base, "files", "motd"), "hello\n")
	dest := filepath.Join(base, "out")
	runner := open(t, drover.RunnerOptions{BaseDir: base})
	call := drover.Call{Module: "copy", Params: map[string]any{"src": "motd", "dest": dest}, Check: true}
	want(t, runOnA(t, runner, call).Outcome, drover.Changed)
	_, err := os.Stat(dest)
	want(t, errors.Is(err, os.ErrNotExist), true)
	call.Check = false
	want(t, runOnA(t, runner, call).Outcome, drover.Changed)
	want(t, runOnA(t, runner, call).Outcome, drover.OK)
}

func TestStoppingWork(t *testing.T) {
	runner := open(t, drover.RunnerOptions{})
	result := runOnA(t, runner, drover.Call{Args: "sleep 600", Timeout: 50 * time.Millisecond})
	want(t, fmt.Sprint(result.Outcome, " ", result.Code), "failed timeout")

	for result := range runner.Stream(t.Context(), "all", drover.Call{Args: "sleep {{ 0 if inventory_hostname == 'a' else 600 }}"}) {
		want(t, result.Host, "a")
		break // would hang if b were waited for
	}

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	results, err := runner.Run(ended, "all", drover.Call{Module: "ping"})
	want(t, err, nil)
	want(t, len(results.Unreachable), 2)
}

func TestBackground(t *testing.T) {
	gate := filepath.Join(t.TempDir(), "gate")
	runner := open(t, drover.RunnerOptions{})
	job, err := runner.Start(t.Context(), "all", drover.Call{
		Module: "shell", Args: "until test -e {{ gate }}; do sleep 0.02; done; exit 3", When: "inventory_hostname == 'a'",
		Vars: map[string]any{"gate": gate},
	}, time.Minute)
	want(t, err, nil)
	results, waiting := job.Poll(t.Context())
	want(t, waiting, []string{"a"})
	want(t, results.Contacted["b"].Outcome, drover.Skipped)

	write(t, gate, "")
	results, err = job.Wait(t.Context())
	want(t, err, nil)
	want(t, results.Contacted["a"].Outcome, drover.Failed)
	want(t, results.Contacted["a"].Data["rc"], int64(3))
}

func TestBadCallsRunNothing(t *testing.T) {
	runner := open(t, drover.RunnerOptions{})
	for text, call := range map[string]drover.Call{
		"names no module":  {},
		"no_such":          {Module: "no_such"},
		"not a valid name": {Module: "ping", Register: "not a valid name"},
	} {
		if _, err := runner.Run(t.Context(), "all", call); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("%+v: got %v", call, err)
		}
	}
}

func TestPasswordsAreMasked(t *testing.T) {
	runner := open(t, drover.RunnerOptions{BecomePassword: "hunter2-hunter2"})
	if shown := fmt.Sprint(runOnA(t, runner, drover.Call{Args: "echo hunter2-hunter2"})); strings.Contains(shown, "hunter2") {
		t.Error(shown)
	}
}

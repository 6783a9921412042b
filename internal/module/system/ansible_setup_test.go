package system

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/sys/process"
)

func TestSetupFiltersAndSeesTheCallsEnvironment(t *testing.T) {
	call := &module.Call{Check: true, Env: process.Environment{"A=1"}}
	result := moduletest.RunCall(t, Modules(), "setup", call, "gather_subset", "!all,!min,env,user", "filter", "env,gather*")
	moduletest.Expect(t, result, "changed", false, "ansible_facts",
		value.DictOf("ansible_env", value.DictOf("A", "1"), "gather_subset", []string{"!all", "!min", "env", "user"}))
}

func TestSetupRefusesAnUnknownSubset(t *testing.T) {
	if result := moduletest.Run(t, Modules(), "setup", "gather_subset", "nope"); !strings.Contains(result.Text("msg"), "Bad subset 'nope'") {
		t.Error(value.Repr(result))
	}
}

func TestSetupEndsAFactScriptThatHangs(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "slow.fact"), []byte("#!/bin/sh\nexec sleep 600"), 0o755); err != nil {
		t.Fatal(err)
	}
	result := moduletest.Run(t, Modules(), "setup", "gather_subset", "!all,!min,local,env", "fact_path", dir, "gather_timeout", 1)
	if !result.Dict("ansible_facts").Has("ansible_env") || !strings.Contains(value.Repr(result.Get("warnings")), "gather_timeout") {
		t.Error(value.Repr(result))
	}
}

func TestSetupDescribesTheChosenPython(t *testing.T) {
	dir := t.TempDir()
	python := filepath.Join(dir, "mine")
	if err := os.WriteFile(python, []byte("#!/bin/sh\necho Python 2.7.18"), 0o755); err != nil {
		t.Fatal(err)
	}
	for chosen, want := range map[string]any{python: "2.7.18", "/usr/bin/env A=1 mine -u": "2.7.18", "/no/such/python": nil} {
		call := &module.Call{Env: process.Environment{"PATH=" + dir}}
		facts := moduletest.RunCall(t, Modules(), "setup", call, "filter", "*python*", PythonArgument, chosen).Dict("ansible_facts")
		if facts.Get("ansible_python_version") != want || facts.Has("discovered_interpreter_python") {
			t.Errorf("%s gives %s", chosen, value.Repr(facts))
		}
	}
}

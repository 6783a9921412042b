package builtin

import (
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/process"
)

func TestEveryPositionalNameIsAParameter(t *testing.T) {
	for _, m := range Modules().All() {
		for _, name := range m.Positional {
			if p := m.Param(name); p == nil || p.Name != name {
				t.Errorf("%s has no parameter %s", m.Name, name)
			}
		}
	}
}

func TestANameWithADotIsOneOfSaltsFunctions(t *testing.T) {
	for _, m := range Modules().All() {
		if m.IsFunction() != strings.Contains(m.Name, ".") {
			t.Errorf("%s is of kind %d", m.Name, m.Kind)
		}
	}
}

func TestCallsThatMayRemoveAUserOrAMountMindProcesses(t *testing.T) {
	absent := value.DictOf("state", "absent")
	for name := range strings.FieldsSeq("apk apt dnf package command shell mount user cmd.run cmd.script pkg.remove user.delete") {
		if !Shared().Find(name).MindsProcesses.Holds(absent) {
			t.Errorf("%s would leave another user's helper in its way", name)
		}
	}
	if Shared().Find("apt").MindsProcesses.Holds(nil) || Shared().Find("file").MindsProcesses.Holds(absent) {
		t.Error("helpers would be restarted for nothing")
	}
}

func TestOneFunctionCallsAnother(t *testing.T) {
	call := &module.Call{Modules: Shared(), Env: process.Inherit(nil)}
	if got, err := call.Invoke(t.Context(), "cmd.run", []any{"echo hello"}, nil); err != nil || got.Value != "hello" {
		t.Errorf("got %+v, %v", got, err)
	}
	for function, want := range map[string]string{"test.echo": "missing 1 required", "no.such": "not available", "ping": "not available"} {
		if _, err := call.Invoke(t.Context(), function, nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", function, err, want)
		}
	}
	call.Check = true
	if got, err := call.Invoke(t.Context(), "cmd.run", []any{"echo hello"}, nil); err != nil || !got.Skipped {
		t.Errorf("a dry run got %+v, %v", got, err)
	}
}

func TestEachFamilySaysWhetherItIsAboutTheAgent(t *testing.T) {
	const answered = module.AboutAgent | module.ForDevices
	want := map[string]module.AgentUse{
		"config": answered, "event": answered, "grains": answered, "pillar": answered, "saltutil": answered, "transport": answered,
		"schedule": answered | module.InDaemon, "beacons": module.AboutAgent | module.InDaemon, "sys": module.AboutAgent,
		"defaults": module.AboutAgent, "slsutil": module.AboutAgent, "match": module.AboutAgent, "log": module.AboutAgent, "random": module.AboutAgent,
	}
	for _, m := range Shared().All() {
		family, _, _ := strings.Cut(m.Name, ".")
		if m.Name == "dnsutil.serial" { // it reads and writes a grain
			family = "grains"
		}
		if m.Agent != want[family] {
			t.Errorf("%s has the flags %03b, and its family %03b", m.Name, m.Agent, want[family])
		}
	}
}

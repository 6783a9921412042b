package python

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/ansible/config"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestInterpreter(t *testing.T) {
	root := t.TempDir()
	system, spaced := write(t, root+"/system/python3", ""), write(t, root+"/my venv/python", "")
	venv := write(t, root+"/venv/python3.12", "")
	write(t, root+"/alias/ansible-playbook", "\x7fELF")
	write(t, root+"/pip/ansible-playbook", "#!"+venv+" -s\r\n")
	write(t, root+"/env/ansible-playbook", "#!/usr/bin/env python3\n")
	write(t, root+"/long/ansible-playbook", "#!/bin/sh\n'''exec' \""+spaced+`" "$0" "$@"`+"\n")
	for _, c := range []struct{ configured, path, want string }{
		{"", "alias:pip:system", venv},
		{"", "env:pip:system", system},
		{"", "long:system", spaced},
		{"", "alias:system", system},
		{spaced, "pip:system", spaced},
		{"", "alias", "install Python 3"},
		{root + "/absent", "pip", "DROVER_ANSIBLE_PYTHON"},
	} {
		t.Setenv("PATH", root+"/"+strings.ReplaceAll(c.path, ":", ":"+root+"/"))
		got, err := interpreter(c.configured)
		if got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestFoldersAreThoseThatExistInTheOrderLoaded(t *testing.T) {
	root := t.TempDir()
	library := New(config.Defaults())
	for _, place := range []string{"late", "early", "book"} {
		write(t, root+"/"+place+"/module_utils/a.py", "")
	}
	library.AddRole(root + "/early")
	library.AddRole(root + "/bare")
	library.Places().Folders("module_utils", nil)
	library.AddRole(root + "/late")
	library.AddPlaybook(root + "/book")
	got := strings.ReplaceAll(strings.Join(library.Places().Folders("module_utils", []string{"configured"}), " "), root, "")
	if want := "/book/module_utils /early/module_utils /late/module_utils configured"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// fakePython answers the probe for an Ansible in root/site, and counts its runs.
func fakePython(t *testing.T, root string) (cfg *config.Config, runs func() int) {
	t.Setenv("HOME", root)
	t.Setenv("XDG_CACHE_HOME", root+"/cache")
	t.Setenv("PYTHONPATH", "")
	write(t, root+"/site/ansible/release.py", "")
	cfg = config.Defaults()
	cfg.AnsiblePython = write(t, root+"/python", fmt.Sprintf(`#!/bin/sh
echo >>"%[1]s/runs"
echo a banner
echo '{"python": "%[1]s/python", "version": "2.20.0", "dir": "%[1]s/site/ansible", "path": ["%[1]s/site"]}'
`, root))
	return cfg, func() int {
		log, _ := os.ReadFile(root + "/runs")
		return len(log)
	}
}

func TestPythonIsAskedOnceUntilItsPackagesChange(t *testing.T) {
	root := t.TempDir()
	cfg, runs := fakePython(t, root)
	New(cfg).CollectionDir(root, Builtin)
	if runs() != 0 {
		t.Fatal("Python was started before it was needed")
	}
	for i, want := range []int{1, 1, 2, 2} {
		if i == 2 {
			if err := os.Chtimes(root+"/site", time.Time{}, time.Now().Add(time.Hour)); err != nil {
				t.Fatal(err)
			}
		}
		if ansible, err := New(cfg).Ansible(); err != nil || ansible.Version != "2.20.0" || runs() != want {
			t.Fatalf("run %d: got %+v, %v after %d probes, want %d", i, ansible, err, runs(), want)
		}
	}
}

func TestPythonWithoutAnsibleSaysWhatToInstall(t *testing.T) {
	root := t.TempDir()
	cfg, _ := fakePython(t, root)
	write(t, cfg.AnsiblePython, "#!/bin/sh\necho {}\n")
	if _, err := New(cfg).Pack(root, "m.py", nil); err == nil || !strings.Contains(err.Error(), "has no ansible-core: install ansible-core") {
		t.Errorf("got %v", err)
	}
}

func TestModule(t *testing.T) {
	root := t.TempDir()
	cfg, _ := fakePython(t, root)
	collection := root + "/site/ansible_collections/a/b"
	write(t, root+"/site/ansible/config/ansible_builtin_runtime.yml", "plugin_routing: {modules: {short: {redirect: a.b.plain}}}")
	write(t, collection+"/meta/runtime.yml", `plugin_routing:
  modules: {gone: {tombstone: {warning_text: Sorry.}}, routed: {action_plugin: a.b.shared}}`)
	library := New(cfg)
	for name, want := range map[[2]string]Module{
		{Builtin, "core"}:    {Path: write(t, root+"/site/ansible/modules/core.py", "")},
		{Builtin, "short"}:   {Route: Route{Redirect: "a.b.plain"}},
		{"a.b", "sub.plain"}: {Path: write(t, collection+"/plugins/modules/sub/plain.py", "")},
		{"a.b", "script"}:    {Path: write(t, collection+"/plugins/modules/script.sh", "")},
		{"a.b", "halved"}:    {Route: Route{ActionPlugin: write(t, collection+"/plugins/action/halved.py", "")}},
		{"a.b", "routed"}:    {Route: Route{ActionPlugin: "a.b.shared"}},
		{"a.b", "gone"}:      {Route: Route{Removed: "a.b.gone has been removed. Sorry."}},
		{"a.b", "sub/plain"}: {},
		{"a.c", "plain"}:     {},
	} {
		if got := library.Module(root, name[0], name[1]); got != want {
			t.Errorf("%v: got %+v, want %+v", name, got, want)
		}
	}
}

//go:build lab

package bridge_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/drover/test/lab"
)

func (s *site) evaluate(code int, expression string, patterns ...string) string {
	s.Helper()
	s.write("one.yml", fmt.Sprintf("- {hosts: localhost, gather_facts: false, tasks: [{debug: {msg: %q}}]}", "{{ "+expression+" }}"))
	return s.expect(code, []string{"play", "one.yml"}, patterns...)
}

func TestPluginsEqualAnsibles(t *testing.T) {
	t.Parallel()
	if seen := newSite(t).compare("plugins.yml", "-e", `{"unused": "{{ nope }}"}`); seen["literal"] != "{{ 6 * 7 }}" {
		t.Errorf("a filter's result was evaluated: %v", seen["literal"])
	}
}

func TestInventoryPlugins(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	if seen := fmt.Sprint(s.compare("-i", "inventory", "inventory.yml")["vm1"]); !strings.HasPrefix(seen, "[{{ 6 * 7 }} {{ 6 * 7 }} ") {
		t.Errorf("the cloud's text was evaluated: %s", seen)
	}

	list := []string{"inventory", "--playbook-dir", ".", "-i", "inventory", "--list", "--vault-password-file", s.write("password", "secret")}
	token := lab.MustRun(t, s.drover("vault", "encrypt_string", "--vault-password-file", "password", "--name", "token", "open"))
	s.write("inventory/2-cloud.yml", "\ufeffplugin: acme.tools.cloud\r\nsize: 1\r\n"+token)
	s.expect(0, list, `"vm0"`)
	s.write("inventory/2-cloud.yml", "plugin: acme.tools.cloud\ntoken: wrong")
	s.expect(1, list, `2-cloud.yml:1: the inventory plugin 'acme.tools.cloud' failed: \S+/cloud.py:\d+: the cloud refused the token`)
}

func TestErrorsNameThePluginAndItsLine(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("filter_plugins/broken.py", "def (\n")
	s.evaluate(2, "'this' | refuse", `one.yml:1: .*the filter 'refuse' failed: \S+/filter_plugins/own.py:15: will not take this`, `broken.py`)
	s.evaluate(2, "lookup('render', 'x', host='absent')", `lookup plugin 'render' failed: \S+/render.py:6: KeyError: 'absent'`)
	s.evaluate(2, "['a'] | map('same }}{{ 6 * 7') | list", `No filter named`)
}

func TestOneProcessServesEveryHostAndIsReplacedIfItDies(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("many.yml", `
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "pid={{ 0 | process }}"}
    - assert: {that: "lookup('render', 'mine', host=inventory_hostname) == inventory_hostname", quiet: true}
    - {debug: {msg: "{{ 0 | die }}"}, run_once: true, ignore_errors: true}
    - debug: {msg: "pid={{ 0 | process }}"}
`)
	var hosts string
	for i := range 30 {
		hosts += fmt.Sprint("h", i, ",")
	}
	output := s.expect(0, []string{"play", "-i", hosts, "-e", `{"mine": "{{ inventory_hostname | same }}"}`, "many.yml"}, `process that runs plugins ended \(exit status 3`)
	pids := regexp.MustCompile(`pid=\d+`).FindAllString(output, -1)
	if len(pids) != 60 || len(slices.Compact(pids)) != 2 {
		t.Errorf("got %v", pids)
	}
}

func TestAStalledPluginEndsWithTheRun(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.write("stall.yml", `- {hosts: localhost, gather_facts: false, tasks: [{debug: {msg: "{{ lookup('stall', 'pids') }}"}}]}`)
	var pids []string
	s.interrupt([]string{"play", "stall.yml"}, func() bool {
		text, _ := os.ReadFile(filepath.Join(s.dir, "pids"))
		pids = strings.Fields(string(text))
		return len(pids) == 2
	})
	for _, pid := range pids {
		s.await("process "+pid+" to end", func() bool {
			commandLine, _ := os.ReadFile("/proc/" + pid + "/cmdline") // a zombie has none
			return len(commandLine) == 0
		})
	}
}

func TestNativeRunsStartNoPython(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	python := s.write("python", "#!/bin/sh\ntouch started\n")
	if err := os.Chmod(python, 0o700); err != nil {
		t.Fatal(err)
	}
	s.env = append(s.env, "DROVER_ANSIBLE_PYTHON="+python)
	started := func() bool {
		_, err := os.Stat(filepath.Join(s.dir, "started"))
		return err == nil
	}
	s.evaluate(0, "lookup('items', ['a']) | upper if true else 0 | same", `"A"`)
	if started() {
		t.Error("Python was started")
	}
	s.evaluate(2, "0 | same", "does not work as Python 3")
	if !started() {
		t.Error("this test cannot tell whether Python was started")
	}
}

func TestAFilterOfALateRoleReplacesOneInATemplateAlreadyUsed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	if err := os.MkdirAll(filepath.Join(s.dir, "roles", "late", "filter_plugins"), 0o755); err != nil {
		t.Fatal(err)
	}
	s.write("roles/late/filter_plugins/late.py", "class FilterModule:\n    def filters(self):\n        return {'dirname': lambda text: 'replaced'}\n")
	s.write("late.yml", `
- hosts: localhost
  gather_facts: false
  vars: {shown: "{{ 'own/file' | dirname }}"}
  tasks:
    - debug: {msg: "before {{ shown }}"}
    - include_role: {name: late}
    - debug: {msg: "after {{ shown }}"}
`)
	s.expect(0, []string{"play", "late.yml"}, "before own", "after replaced")
}

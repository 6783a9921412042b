//go:build lab

package playbooks_test

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/test/lab"
)

// listedSetting is an entry of `ansible-config list`.
type listedSetting struct {
	INI []struct{ Section, Key string }
	Env []struct{ Name string }
}

func TestEverySettingOfAnsiblesIsAccountedFor(t *testing.T) {
	known := map[string]bool{"NO_COLOR": true} // any text sets it, so it is read apart from the table
	for _, s := range config.Settings() {
		for _, name := range slices.Concat(s.Keys, s.Env) {
			// As in Ansible, every become method falls back on the same general names.
			isShared := strings.HasPrefix(name, "privilege_escalation.become_") || strings.HasPrefix(name, "ANSIBLE_BECOME_")
			if known[name] && !isShared {
				t.Errorf("%s is in the table twice", name)
			}
			known[name] = true
		}
	}
	check := func(owner string, s listedSetting) {
		for _, ini := range s.INI {
			if !known[ini.Section+"."+ini.Key] {
				t.Errorf("%s: the table lacks %s under [%s]", owner, ini.Key, ini.Section)
			}
		}
		for _, env := range s.Env {
			if !known[env.Name] {
				t.Errorf("%s: the table lacks %s", owner, env.Name)
			}
		}
	}

	var base map[string]listedSetting
	listSettings(t, "base", &base)
	delete(base, "GALAXY_SERVERS")           // a heading
	delete(base, "CONNECTION_FACTS_MODULES") // nothing can set it, and it concerns network devices
	defaults := config.Defaults()
	for name, s := range base {
		check(name, s)
		if _, found := defaults.Get(name); !found {
			t.Errorf("the config lookup lacks %s", name)
		}
	}
	var all struct {
		Plugins map[string]map[string]map[string]listedSetting
	}
	listSettings(t, "all", &all)
	for _, plugins := range all.Plugins {
		for plugin, options := range plugins {
			for option, s := range options {
				check(plugin+" "+option, s)
			}
		}
	}
	if len(base) < 200 || len(all.Plugins["CONNECTION"]["ssh"]) < 20 {
		t.Errorf("read only %d settings, and %d options of ssh", len(base), len(all.Plugins["CONNECTION"]["ssh"]))
	}
}

// listSettings asks about ansible-core alone, whatever collections are installed.
func listSettings(t *testing.T, kind string, into any) {
	t.Helper()
	home := t.TempDir()
	cmd := exec.CommandContext(t.Context(), lab.Ansible(t, "ansible-config"), "list", "-t", kind, "-f", "json")
	cmd.Env = []string{"HOME=" + home, "LC_ALL=C.UTF-8", "ANSIBLE_COLLECTIONS_PATH=" + home, "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH=false"}
	output, err := cmd.Output()
	must(t, err)
	must(t, json.Unmarshal(output, into))
}

//go:build lab

package bridge_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestACheckFindsPluginsWithoutImportingThem(t *testing.T) {
	s := newSite(t)
	s.expect(0, []string{"check", "plugins.yml"}, "Found nothing")

	s.write("filter_plugins/loud.py", `open("imported", "w")
class FilterModule:
    def filters(self):
        return {"loud": str.upper, "lower": str.upper}
`)
	s.write("names.yml", `- hosts: localhost
  tasks:
    - include_tasks: "{{ 'a' | loud }}.yml"
    - import_tasks: "{{ 'a' | lower }}.yml"
    - debug: {msg: "{{ 1 | acme.tools.absent }} {{ lookup('acme.tools.absent') }}"}
`)
	s.expect(1, []string{"check", "names.yml"}, `names.yml:3: not checked`, `names.yml:4: not checked: .*'lower' is not run`,
		`No filter named 'acme.tools.absent'`, `lookup plugin 'acme.tools.absent' was not found`, `2 of \d+ findings`)
	for _, name := range []string{"imported", "filter_plugins/__pycache__"} {
		if _, err := os.Stat(filepath.Join(s.dir, name)); err == nil {
			t.Errorf("the check made %s", name)
		}
	}
}

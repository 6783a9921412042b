//go:build linux

package limits

import (
	"strings"
	"testing"
)

// playing returns a run of some tasks on the local host.
func playing(tasks ...string) attempt {
	playbook := "- hosts: localhost\n  gather_facts: false\n  tasks:\n    - " + strings.Join(tasks, "\n    - ")
	return attempt{args: []string{"play", "site.yml"}, files: files{"site.yml": playbook}}
}

func accumulating(count, expression, check string) attempt {
	return playing(`{set_fact: {acc: "{{ `+expression+` }}"}, loop: "{{ range(`+count+`) }}"}`, `assert: {that: "`+check+`"}`)
}

func TestMemoryGrowsAsTheJobDoes(t *testing.T) {
	t.Parallel()
	for name, job := range map[string]attempt{
		"list":      accumulating("20000", "acc | default([]) + [{'n': item}]", "acc | map(attribute='n') | list == range(20000) | list"),
		"dict":      accumulating("20000", "acc | default({}) | combine({'k' ~ item: item})", "acc | length == 20000 and acc.k19999 == 19999"),
		"text":      accumulating("10000", "acc | default('') ~ 'ten bytes '", "acc | length == 100000"),
		"from_yaml": playing(`assert: {that: "('[' ~ '0,' * 1000000 ~ '0]') | from_yaml | length == 1000001"}`).within(400),
		"extended loop with a secret": playing(
			`{set_fact: {ansible_become_password: swordfish}}`,
			`{assert: {that: "ansible_loop.allitems | length == 10000", quiet: true}, loop: "{{ range(10000) }}", loop_control: {extended: true}}`),
		"output": playing(
			`{shell: "yes 0123456789012345678901234567890123456789012345678 | head -c 50000000", register: out}`,
			`assert: {that: "out.stdout_lines | length == 1000000"}`).within(400),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := job.run(t); got.burst || got.code != 0 {
				t.Errorf("it does not pass within %d MiB: %s", job.limit(), got.output[max(len(got.output)-400, 0):])
			}
		})
	}
}

package playbooks_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/play"
	"example.com/drover/internal/ansible/workspace"
)

// each joins a format's text for the numbers below n.
func each(n int, format string) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, format, i)
	}
	return all.String()
}

// BenchmarkGrowth runs plays that reach no host, at a size and at ten times that.
// The processor time for each unit of work should be the same at both.
func BenchmarkGrowth(b *testing.B) {
	const (
		step = `{set_fact: {n: "{{ n | default(0) + 1 }}"}, register: r%d, when: role == 'web'},`
		walk = `{debug: {msg: "{% for h in groups.all %}{{ hostvars[h].address }} {{ hostvars[h].role }}\n{% endfor %}"}}`
	)
	steps := each(20, step)
	type work struct {
		hosts, units int
		play         string
	}
	onHosts := func(play string) func(int) work { return func(n int) work { return work{n, n, play} } }
	onOne := func(play func(n int) string) func(int) work { return func(n int) work { return work{1, n, play(n)} } }
	for _, c := range []struct {
		name string
		size int
		at   func(n int) work
	}{
		{"hosts", 200, onHosts("tasks: [" + steps + "]")},
		{"hosts-serial", 200, onHosts("serial: 1, tasks: [" + steps + "]")},
		{"hosts-free", 200, onHosts("strategy: free, tasks: [" + steps + " meta: end_host]")},
		{"hosts-in-a-group", 500, onHosts(`tasks: [{group_by: {key: "r_{{ role }}"}}, {debug: {msg: "{{ groups.r_web[0] }} {{ ansible_play_hosts | length }}"}, when: "inventory_hostname in groups.web"}]`)},
		{"hosts-added", 500, onOne(func(n int) string {
			return fmt.Sprintf(`tasks: [{add_host: {name: "n{{ item }}", groups: new}, loop: "{{ range(%d) }}"}]`, n)
		})},
		{"hostvars-pairs", 100, func(n int) work {
			return work{n, n * n, `tasks: [{set_fact: {address: "{{ inventory_hostname }}.example"}}, ` + walk + `]`}
		}},
		{"tasks", 1000, onOne(func(n int) string { return "tasks: [" + each(n, step) + "]" })},
		{"handlers", 200, onOne(func(n int) string {
			return "tasks: [" + each(n, "{debug: , changed_when: true, notify: h%d},") + "], handlers: [" + each(n, "{name: h%d, debug: },") + "]"
		})},
		{"variables", 2000, onOne(func(n int) string {
			return "vars: {" + each(n, `v%d: "{{ role }}",`) + "}, tasks: [" + each(n/10, "{debug: {var: v%d}},") + "]"
		})},
		{"loop-items", 2000, onOne(func(n int) string {
			return fmt.Sprintf(`tasks: [{debug: {var: item}, loop: "{{ range(%d) }}", register: r, loop_control: {extended: true, extended_allitems: false}}]`, n)
		})},
		{"loop-facts", 500, onOne(func(n int) string {
			return fmt.Sprintf(`tasks: [{set_fact: {"v{{ item }}": 1}, loop: "{{ range(%d) }}"}]`, n)
		})},
		{"loop-union", 500, onOne(func(n int) string {
			return fmt.Sprintf(`tasks: [{set_fact: {all: "{{ all | default([]) | union([{'id': item}]) | unique }}"}, loop: "{{ range(%d) }}"}]`, n)
		})},
		{"loop-includes", 200, onOne(func(n int) string {
			return fmt.Sprintf(`tasks: [{include_tasks: one.yml, loop: "{{ range(%d) }}"}]`, n)
		})},
	} {
		for _, size := range []int{c.size, 10 * c.size} {
			b.Run(fmt.Sprint(c.name, "/", size), func(b *testing.B) {
				w, dir := c.at(size), b.TempDir()
				inventory, book := filepath.Join(dir, "hosts"), filepath.Join(dir, "site.yml")
				must(b, os.WriteFile(inventory, fmt.Appendf(nil, "[web]\nh[1:%d]\n[web:vars]\nrole=web\n", w.hosts), 0o600))
				must(b, os.WriteFile(book, []byte("[{hosts: all, gather_facts: false, "+w.play+"}]"), 0o600))
				must(b, os.WriteFile(filepath.Join(dir, "one.yml"), []byte("[debug: ]"), 0o600))
				began := processorTime(b)
				for b.Loop() {
					runPlaybook(b, inventory, book)
				}
				b.ReportMetric(float64(processorTime(b)-began)/float64(b.N*w.units), "cpu-ns/unit")
			})
		}
	}
}

func processorTime(b *testing.B) int64 {
	var used syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return used.Utime.Nano() + used.Stime.Nano()
}

func runPlaybook(b *testing.B, inventory, book string) {
	w, err := workspace.Open(b.Context(), workspace.Options{Config: config.Defaults(), Sources: []string{inventory}})
	must(b, err)
	defer w.Close()
	books, err := w.Player().Load(book)
	must(b, err)
	summary, err := w.Player().Run(b.Context(), books, play.Options{JournalDir: filepath.Dir(book)})
	must(b, err)
	if summary.Failed {
		b.Fatal("a host failed")
	}
}

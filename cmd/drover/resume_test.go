package main

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var resumeSeeds = flag.Int("resume-seeds", 4, "how many playbooks TestAResumedRunEndsAsAnUninterruptedOne generates")

// interruptions stop a run until the file ok exists.
var interruptions = []string{
	`command: test -e ok`,
	`{shell: "test -e ok || { kill -9 $(cat pid); false; }", changed_when: false}`,
	`assert: {that: "'ok' is exists"}`,
	`shell: touch host/f0; test -e ok`,
	`{shell: "touch host/half; test -e ok && echo whole >> host/log", args: {creates: host/half}}`,
	`{block: [shell: echo block >> host/log], always: [command: test -e ok, shell: echo always >> host/log]}`,
}

// randomTasks returns checks, and tasks that depend on them and change what they saw.
func randomTasks(random *rand.Rand) (tasks []string, handler string) {
	conditions := []string{"true"}
	pick := func() string { return conditions[len(conditions)-1-random.IntN(min(len(conditions), 3))] }
	for i := range 7 {
		file, when := fmt.Sprintf("host/f%d", random.IntN(2)), pick()
		kind := random.IntN(10)
		if i == 0 {
			kind %= 3
		}
		add := func(text string) {
			tasks = append(tasks, strings.NewReplacer("FILE", file, "WHEN", when, "#", fmt.Sprint(i)).Replace(text))
		}
		condition := ""
		switch kind {
		case 0:
			add(`{stat: {path: FILE}, register: r#}`)
			condition = "not r%d.stat.exists"
		case 1:
			add(`{command: test -e FILE, register: r#, changed_when: false, failed_when: false}`)
			condition = "r%d.rc != 0"
		case 2:
			add(`{shell: test -e FILE, register: r#, ignore_errors: true}`)
			condition = "r%d is failed"
		case 3:
			add(`{slurp: {src: host/conf}, register: r#}`)
			add(`{copy: {dest: host/conf, content: "{{ r#.content | b64decode }} #"}, when: WHEN}`)
		case 4, 5:
			add(`{copy: {dest: FILE, content: "#"}, register: r#, notify: handler, when: WHEN}`)
			condition = "r%d is changed"
		case 6:
			add(`{file: {path: FILE, state: absent}, when: WHEN}`)
		case 7:
			add(`{shell: "touch FILE; echo # >> host/log", notify: handler, when: WHEN}`)
		case 8:
			add(`{shell: "touch host/made#; echo # >> host/log", args: {creates: host/made#}, when: WHEN}`)
		case 9:
			add(`{block: [{shell: "echo # >> host/log", when: WHEN}], always: [{copy: {dest: FILE, content: always}}]}`)
		}
		if condition != "" {
			conditions = append(conditions, fmt.Sprintf(condition, i))
		}
	}
	for _, condition := range conditions { // these show what each check has told the tasks after it
		tasks[len(tasks)-1] += fmt.Sprintf("\n    - {shell: \"echo %s >> host/log\", when: %s}", condition, condition)
	}
	return tasks, fmt.Sprintf("{name: handler, shell: echo handler >> host/log, when: %s}", pick())
}

// hostFolder is a folder with a playbook whose tasks change only what is in its host/.
type hostFolder struct {
	*testing.T
	dir string
}

func newHostFolder(t *testing.T, playbook string) hostFolder {
	dir, _ := playFolder(t, playbook)
	f := hostFolder{t, dir}
	if err := os.Mkdir(filepath.Join(dir, "host"), 0o700); err != nil {
		t.Fatal(err)
	}
	f.create("host/conf")
	return f
}

func (f hostFolder) create(name string) {
	if err := os.WriteFile(filepath.Join(f.dir, name), []byte("old"), 0o600); err != nil {
		f.Fatal(err)
	}
}

func (f hostFolder) play(flags string) (code int, output []byte) {
	cmd := exec.Command("sh", "-c", "echo $$ > pid; exec drover play site.yml "+flags)
	cmd.Dir, cmd.Env = f.dir, append(isolation(f.dir), "PATH="+os.Getenv("PATH"))
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		f.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), output
}

func (f hostFolder) files() map[string]string {
	files := map[string]string{}
	paths, _ := filepath.Glob(filepath.Join(f.dir, "host", "*")) // the pattern is valid
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		files[filepath.Base(path)] = string(data)
	}
	return files
}

func TestAResumedRunEndsAsAnUninterruptedOne(t *testing.T) {
	for seed := range *resumeSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			tasks, handler := randomTasks(rand.New(rand.NewPCG(uint64(seed), 1)))
			doubts := 0
			for point := 1; point < len(tasks); point++ {
				all := slices.Insert(slices.Clone(tasks), point, interruptions[(seed+point)%len(interruptions)])
				playbook := fmt.Sprintf("- hosts: a\n  gather_facts: false\n  handlers: [%s]\n  tasks:\n    - %s\n", handler, strings.Join(all, "\n    - "))
				if !resumesRightly(t, playbook, seed%2 == 1) {
					doubts++
				}
			}
			t.Logf("%d of %d in doubt", doubts, len(tasks)-1)
			if doubts > len(tasks)/2 {
				t.Error("most runs stopped in doubt")
			}
		})
	}
}

// resumesRightly fails the test unless the resumed run ends as an uninterrupted one does, or stops in doubt. Then it returns false.
// With twice, the first resumed run is interrupted too.
func resumesRightly(t *testing.T, playbook string, twice bool) bool {
	whole, resumed := newHostFolder(t, playbook), newHostFolder(t, playbook)
	whole.create("ok")
	if code, output := whole.play(""); code != 0 {
		t.Fatalf("%s\nexits %d:\n%s", playbook, code, output)
	}
	if code, _ := resumed.play(""); code == 0 {
		t.Fatalf("%s\nwas not interrupted", playbook)
	}
	if twice {
		resumed.play("--resume")
	}
	resumed.create("ok")
	code, output := resumed.play("--resume")
	if code == 4 && strings.Contains(string(output), "--in-doubt") {
		return false
	}
	if got, want := resumed.files(), whole.files(); code != 0 || !maps.Equal(got, want) {
		t.Fatalf("%s\nexits %d and leaves\n%q, not\n%q", playbook, code, got, want)
	}
	return true
}

//go:build lab

package modules

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/test/lab"
)

// Each tool converges a host of its own.
const (
	droverHost  = "host1"
	ansibleHost = "host2"
)

// bench is the fresh hosts of one suite, and the copy of testdata in which the
// tools run. What a case saves in its fetched/HOST counts as part of that host.
type bench struct {
	*suite
	lab *lab.Lab
	dir string
}

func newBench(t *testing.T, s *suite, hosts int) *bench {
	b := &bench{suite: s, dir: t.TempDir(), lab: lab.Up(t, lab.Options{Hosts: hosts, Systemd: s.Systemd, Packages: s.Packages})}
	if err := os.CopyFS(b.dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	for _, host := range b.lab.Hosts {
		b.lab.Sh(t, host, "mkdir -p /root/.ansible/tmp # or Ansible warns that it has made it\n"+s.Setup)
		if err := os.MkdirAll(b.fetched(host), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return b
}

func (b *bench) fetched(host string) string { return filepath.Join(b.dir, "fetched", host) }

// stage is one play: some cases on one host.
type stage struct {
	name, host string
	check      bool
	cases      []moduleCase
}

// play runs the stages in one process, since Ansible is slow to start, and
// returns what each case registered in each.
func (b *bench) play(t *testing.T, tool []string, stages ...stage) (results [][]*value.Dict) {
	saved, plays := t.TempDir(), value.NewList()
	for _, s := range stages {
		play := s.play(filepath.Join(saved, s.name))
		play.Update(value.DictOf("gather_facts", b.Facts, "gather_subset", "!all"))
		plays.Append(play)
	}
	text, err := yaml.Style{Width: -1}.Dump(plays)
	if err == nil {
		err = os.WriteFile(filepath.Join(b.dir, "play.yml"), []byte(text), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(tool[0], slices.Concat(tool[1:], []string{"--diff", "-i", b.lab.Inventory, "play.yml"})...)
	// A home of its own keeps out the settings of whoever runs the tests.
	cmd.Dir, cmd.Env = b.dir, append(os.Environ(), "ANSIBLE_PIPELINING=1", "ANSIBLE_SSH_CONTROL_PATH_DIR="+b.dir, "HOME="+b.dir, "LC_ALL=C.UTF-8")
	lab.MustRun(t, cmd)
	for _, s := range stages {
		results = append(results, readResults(t, filepath.Join(saved, s.name)))
	}
	return results
}

func (s stage) play(saved string) *value.Dict {
	tasks, names := value.NewList(), make([]string, len(s.cases))
	for i, c := range s.cases {
		names[i] = fmt.Sprint("result", i)
		task := value.DictOf("name", c.Name, "register", names[i], "ignore_errors", true)
		task.Update(c.Task)
		tasks.Append(task)
	}
	tasks.Append(value.DictOf(
		"copy", value.DictOf("dest", saved, "content", "{{ ["+strings.Join(names, ", ")+"] | to_json }}"),
		"delegate_to", "localhost", "become", false, "check_mode", false, "diff", false,
	))
	return value.DictOf("name", s.name, "hosts", s.host, "check_mode", s.check, "become", true, "tasks", tasks)
}

func readResults(t *testing.T, path string) (results []*value.Dict) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	list, err := value.ParseJSON(string(text))
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range list.(*value.List).Items {
		results = append(results, result.(*value.Dict))
	}
	return results
}

// state describes all that is watched, in lines that are the same on equal hosts.
// Generated SSH keys are random, so their content is left out.
func (b *bench) state(t *testing.T, host string) []string {
	const describe = `\( -type d -printf '%p/ %u:%g %m\n' -o -printf '%p %y %u:%g %m %s bytes, %n links %l\n' \) -type f ! -name 'id_*' -exec grep -aHn '' {} \;`
	text := b.find(t, host, describe) + "\n" + b.lab.Sh(t, host, b.Observe)
	return slices.Sorted(strings.Lines(withoutAccidents(text) + "\n"))
}

// changesSince returns the lines that a host's state has lost and gained. Unlike
// the state itself, they do not depend on the day on which the image was built.
func (b *bench) changesSince(t *testing.T, host string, before []string) (changes []string) {
	after := b.state(t, host)
	onlyIn := func(sign string, these, those []string) {
		for _, line := range these {
			if _, found := slices.BinarySearch(those, line); !found {
				changes = append(changes, sign+strings.TrimSuffix(line, "\n"))
			}
		}
	}
	onlyIn("-", before, after)
	onlyIn("+", after, before)
	return changes
}

// stamps changes when anything that is watched is written, even with what it held.
func (b *bench) stamps(t *testing.T, host string) []string {
	return slices.Sorted(strings.Lines(b.find(t, host, `-printf '%p %i %C@\n'`) + "\n"))
}

func (b *bench) find(t *testing.T, host, expression string) string {
	command := "find"
	for _, path := range b.Watch {
		command += " " + words.Quote(path)
	}
	local := exec.Command("sh", "-c", "find . "+expression)
	local.Dir = b.fetched(host)
	return b.lab.Sh(t, host, command+" "+expression) + "\n" + lab.MustRun(t, local)
}

//go:build lab

package modules

import (
	"os/exec"
	"strings"
	"testing"

	"example.com/drover/test/lab"
)

// runOnce runs one module or Salt function as root, and returns what was printed.
func runOnce(t *testing.T, l *lab.Lab, words ...string) lab.Result {
	t.Helper()
	return lab.Run(t, exec.Command(lab.Drover(t), append([]string{"run", "-i", l.Inventory, "--become", droverHost}, words...)...))
}

func TestDnfBeyondAnsible(t *testing.T) {
	t.Parallel()
	b := newBench(t, loadSuite(t, "testdata/packages.yml"), 1)
	_, first, _ := b.stages(droverHost)
	for i, result := range b.play(t, drover(t), first)[0] {
		expectOutcome(t, first, i, result, b.Cases[i].firstOutcome())
	}
	for _, c := range [][2]string{
		{"pkg.latest_version old refresh=false", "7-1"},
		{"pkg.list_upgrades refresh=false", "salted"},
		{"pkg.install salted", "7-1"},
		{"package_facts manager=rpm", "salted"},
	} {
		if result := runOnce(t, b.lab, strings.Fields(c[0])...); result.Code != 0 || !strings.Contains(result.Stdout, c[1]) {
			t.Errorf("%s does not give %s: %v", c[0], c[1], result)
		}
	}
	const want = "filed-7-1.noarch old-5-1.noarch one-1-1.noarch salted-7-1.noarch"
	if got := b.lab.Sh(t, droverHost, "rpm -qa | sort | xargs"); got != want {
		t.Errorf("the host has %s, want %s", got, want)
	}
}

func TestPipImportsNothingFromTheTemporaryFolder(t *testing.T) {
	t.Parallel()
	l := lab.Up(t, lab.Options{Packages: []string{"python3-pip", "virtualenv"}})
	l.Sh(t, droverHost, `echo 'raise SystemExit("imported from /tmp")' >/tmp/pip.py`)
	if result := runOnce(t, l, "pip", "name=unheard-of", "state=absent", "break_system_packages=true"); result.Code != 0 {
		t.Error(result)
	}
}

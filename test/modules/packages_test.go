//go:build lab

package modules

import (
	"encoding/json"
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

// expectForetold runs a function dry and then for real, and checks that both return the same changes.
func expectForetold(t *testing.T, l *lab.Lab, call, want string) {
	t.Helper()
	for _, flags := range []string{"--output=jsonl --check", "--output=jsonl"} {
		result := runOnce(t, l, strings.Fields(call+" "+flags)...)
		var got []byte
		for line := range strings.Lines(result.Stdout) {
			var event struct{ Result map[string]any }
			if json.Unmarshal([]byte(line), &event) == nil && event.Result["return"] != nil {
				got, _ = json.Marshal(event.Result["return"])
			}
		}
		if string(got) != want {
			t.Errorf("%s %s returned %s, want %s: %v", call, flags, got, want, result)
		}
	}
}

func TestADryRunOfAptForetellsItsChanges(t *testing.T) {
	t.Parallel()
	l := newBench(t, loadSuite(t, "testdata/cases/apt.yml"), 1).lab
	for _, c := range [][2]string{
		{"pkg.install app install_recommends=false", `{"app":{"new":"1.0","old":""},"lib":{"new":"1.0","old":""}}`},
		{"pkg.install app", `{}`},
		{"pkg.install newest", `{"newest":{"new":"2.0","old":"1.0"}}`},
		{"pkg.install lowered version=1.5", `{"lowered":{"new":"1.5","old":"2.0"}}`},
		{"pkg.purge lib", `{"app":{"new":"","old":"1.0"},"lib":{"new":"","old":"1.0"}}`},
		{"pkg.hold held", `{"held":{"changes":{"new":"hold","old":"install"},"comment":"Package held is now being held.","name":"held","result":true}}`},
		{"pkg.upgrade refresh=false", `{"above":{"new":"2.0","old":"1.5"},"kept":{"new":"2.0","old":"1.0"},` +
			`"lowered":{"new":"2.0","old":"1.5"},"wild":{"new":"2.0","old":"1.0"}}`},
		{"pkg.autoremove", `{"orphan":{"new":"","old":"1.0"},"wanted":{"new":"","old":"1.0"}}`},
	} {
		expectForetold(t, l, c[0], c[1])
	}
}

func TestDnfBeyondAnsible(t *testing.T) {
	t.Parallel()
	b := newBench(t, loadSuite(t, "testdata/packages.yml"), 1)
	_, first, _ := b.stages(droverHost)
	for i, result := range b.play(t, drover(t), first)[0] {
		expectOutcome(t, first, i, result, b.Cases[i].firstOutcome())
	}
	expectForetold(t, b.lab, "pkg.remove one", `{"one":{"new":"","old":"1-1"}}`)
	expectForetold(t, b.lab, "pkg.install one version=1-1", `{"one":{"new":"1-1","old":""}}`)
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

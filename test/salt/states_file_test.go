//go:build lab

package salt

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/test/lab"
)

// TestStatesOfFiles compares results, changes, comments and the files that are left with those of Salt 3006.0.
func TestStatesOfFiles(t *testing.T) {
	t.Parallel()
	const recording = "testdata/packages/file.txt"
	host := newPackageHost(t, "file", lab.Options{})
	if *saltInstaller != "" {
		install := exec.Command(*saltInstaller, "host1")
		install.Env = append(os.Environ(), "LAB_DIR="+filepath.Dir(host.Inventory))
		lab.MustRun(t, install)
		lines := host.transcript(t, "/usr/local/bin/salt-call-3006")
		if err := os.WriteFile(recording, []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	recorded, err := os.ReadFile(recording)
	if err != nil {
		t.Fatal(err)
	}
	expectSameLines(t, host.transcript(t, ourSaltCall), strings.Split(strings.TrimSpace(string(recorded)), "\n"))
}

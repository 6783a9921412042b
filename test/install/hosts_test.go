//go:build lab

// Package install installs Drover in each of the ways that docs/start/install.md gives, and uses it.
package install

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.com/drover/test/lab"
)

type host struct {
	t    *testing.T
	lab  *lab.Lab
	name string
}

func (h host) sh(script string) string {
	h.t.Helper()
	return h.lab.Sh(h.t, h.name, script)
}

// want runs a script that must succeed, and whose output must have a pattern.
func (h host) want(script, pattern string) {
	h.t.Helper()
	wantMatch(h.t, h.name+": "+script, h.sh(script), pattern)
}

// await repeats a script until it succeeds.
func (h host) await(script string) {
	h.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(250 * time.Millisecond) {
		result := lab.Run(h.t, h.lab.Command(h.name, "sh", "-ec", script))
		if result.Code == 0 {
			return
		} else if time.Now().After(deadline) {
			h.t.Fatalf("%s: %s: %v\n%s", h.name, script, result, h.sh("journalctl -n 40 -u 'drover*'"))
		}
	}
}

// send copies a file of this machine's to the host.
func (h host) send(from, to string) {
	h.t.Helper()
	cmd := h.lab.Command(h.name, "install", "-D", "-m", "600", "/dev/stdin", to)
	file, err := os.Open(from)
	must(h.t, err)
	defer file.Close()
	cmd.Stdin = file
	lab.MustRun(h.t, cmd)
}

func (h host) write(path, content string) {
	h.t.Helper()
	cmd := h.lab.Command(h.name, "sh", "-ec", `mkdir -p "${1%/*}"; cat >"$1"`, "sh", path)
	cmd.Stdin = strings.NewReader(content)
	lab.MustRun(h.t, cmd)
}

// command runs on this machine, in a folder.
func command(dir string, argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = dir, os.Environ()
	return cmd
}

// asNewUser keeps a program from the settings and the state of whoever runs the test.
func asNewUser(t *testing.T, cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=/usr/bin:/bin"}
	return cmd
}

func wantMatch(t *testing.T, what, got, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("%s\nwant %q, and got:\n%s", what, pattern, got)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

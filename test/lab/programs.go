//go:build lab

package lab

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Result is what a program left behind.
type Result struct {
	Stdout, Stderr string
	Code           int
}

func (r Result) String() string {
	return fmt.Sprintf("exit code %d\nstdout:\n%s\nstderr:\n%s", r.Code, r.Stdout, r.Stderr)
}

// Run runs cmd to its end. The test fails only if it cannot be started.
func Run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatalf("%v: %v", cmd, err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// MustRun is Run for a command that has to succeed. It returns the output
// without the final newline.
func MustRun(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	result := Run(t, cmd)
	if result.Code != 0 {
		t.Fatalf("%v: %v", cmd, result)
	}
	return strings.TrimSuffix(result.Stdout, "\n")
}

// Repository returns the folder that holds go.mod.
func Repository(t testing.TB) string {
	t.Helper()
	dir, err := repository()
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// suiteDir is read before any test can change folder.
var suiteDir, suiteDirErr = os.Getwd()

func repository() (string, error) {
	for dir := suiteDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.Join(errors.New("lab tests run from within the repository"), suiteDirErr)
}

// Drover returns the path of a freshly built drover, with drover-agent and drover-helper beside it.
func Drover(t testing.TB) string {
	t.Helper()
	return built(t, "drover")
}

// Agent returns the path of a freshly built drover-agent.
func Agent(t testing.TB) string {
	t.Helper()
	return built(t, "drover-agent")
}

func built(t testing.TB, name string) string {
	t.Helper()
	dir, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, name)
}

// build gives each suite a folder that outlasts it, so that no suite replaces
// another's programs, and Go links only what has changed.
var build = sync.OnceValues(func() (dir string, err error) {
	dir = filepath.Join(root, fmt.Sprintf("bin-%08x", crc32.ChecksumIEEE([]byte(suiteDir))))
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", dir+"/", "./cmd/drover", "./cmd/drover-agent", "./cmd/drover-helper")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if cmd.Dir, err = repository(); err != nil {
		return "", err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%v: %w\n%s", cmd, err, output)
	}
	return dir, nil
})

// Ansible returns the path of one of Ansible's programs, such as
// ansible-playbook: in the folder $ANSIBLE_BIN if that is set, else on PATH.
func Ansible(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(filepath.Join(os.Getenv("ANSIBLE_BIN"), program))
	if err != nil {
		t.Fatalf("%v: install ansible-core, and put it on PATH or name its folder in ANSIBLE_BIN", err)
	}
	return path
}

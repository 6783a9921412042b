// Package docs holds the manual to the programs. There are three degrees:
//
//   - Getting started and the examples are run whole: each page's sh blocks as one script, on local
//     connections and a loopback server. A text block after one lists lines that it must print.
//   - Of the command lines on other pages, those in runnable are run as written, against a fixture.
//   - The rest are only parsed, by the real command tree: subcommand, flags and number of arguments.
//     They would change this machine, or need root, SSH, a fixed address or a value that stands as a placeholder.
//
// With -v, the tests list what was run and what was parsed.
package docs

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/cli"
	"example.com/drover/internal/server/playbooks"
)

const (
	root = "../.."
	// waitLimit ends a script that waits for what never comes.
	waitLimit = 4 * time.Minute
)

var programs = map[string]func(){
	"drover": drover, "ansible": drover, "ansible-inventory": drover, "ansible-playbook": drover, "ansible-vault": drover,
	"salt": drover, "salt-call": drover, "salt-key": drover, "salt-run": drover,
	"drover-agent": func() { os.Exit(agent.Main(context.Background(), os.Args[1:], os.Stdout, os.Stderr)) },
}

func drover() {
	agent.RunIfAgent()
	playbooks.RunIfConfining()
	os.Exit(cli.Main(os.Args, cli.Stdio{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}

func TestMain(m *testing.M) {
	agent.RunIfHelper()
	syscall.Umask(0o022) // a daemon refuses a folder that everyone can write
	testscript.Main(m, programs)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// home is a folder that stands for a reader's machine.
type home struct {
	dir string
	env []string
}

// newHome begins with the files of from, if that is not empty.
func newHome(t *testing.T, from string) *home {
	t.Helper()
	dir, err := os.MkdirTemp("", "docs") // t.TempDir is too long for a socket
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if from != "" {
		check(t, os.CopyFS(dir, os.DirFS(from)))
	}
	check(t, os.WriteFile(filepath.Join(dir, ".ansible.cfg"), nil, 0o600))
	inventory := filepath.Join(dir, "hosts")
	if _, err := os.Stat(inventory); err != nil {
		inventory = os.DevNull
	}
	return &home{dir, []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "DROVER_AGENT_DIR=" + filepath.Join(dir, ".agent"), "ANSIBLE_INVENTORY=" + inventory,
		"GORACE=atexit_sleep_ms=0", // or each command would wait a second
	}}
}

// sh runs a script, and returns what it has printed. What it leaves running ends with the test.
func (h *home) sh(t *testing.T, script string) (string, error) {
	t.Helper()
	out, err := os.Create(filepath.Join(t.TempDir(), "out")) // a pipe would be held open by a daemon
	check(t, err)
	defer out.Close()
	ctx, cancel := context.WithTimeout(t.Context(), waitLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-ec", script)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = h.dir, h.env, out, out
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(t, cmd.Start())
	failure := cmd.Wait()
	if group := -cmd.Process.Pid; syscall.Kill(group, 0) == nil {
		t.Cleanup(func() { _ = syscall.Kill(group, syscall.SIGKILL) }) // it may have ended by itself
	}
	printed, err := os.ReadFile(out.Name())
	check(t, err)
	return string(printed), failure
}

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// waitLimit ends a program that has not said what a test waits for.
const waitLimit = time.Minute

// screen is a program on a terminal of its own.
type screen struct {
	t    *testing.T
	cmd  *exec.Cmd
	tty  *os.File
	seen []byte
}

func onTerminal(t *testing.T, dir string, env []string, argv ...string) *screen {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Env = append(append(isolation(dir), "PATH="+os.Getenv("PATH"), "TERM=xterm"), env...)
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		t.Fatal(err)
	}
	timer := time.AfterFunc(waitLimit, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() {
		timer.Stop()
		_ = cmd.Process.Kill()
		_ = tty.Close()
	})
	return &screen{t: t, cmd: cmd, tty: tty}
}

func (s *screen) read() bool {
	buffer := make([]byte, 4096)
	n, err := s.tty.Read(buffer)
	s.seen = append(s.seen, buffer[:n]...)
	return err == nil
}

// answer waits for text to appear, and then types.
func (s *screen) answer(text, typed string) {
	s.t.Helper()
	for !bytes.Contains(s.seen, []byte(text)) {
		if !s.read() {
			s.t.Fatalf("%q did not appear in:\n%q", text, s.seen)
		}
	}
	if _, err := s.tty.WriteString(typed); err != nil {
		s.t.Fatal(err)
	}
}

// end checks the exit code and that each of texts appeared, and returns all that did.
func (s *screen) end(code int, texts ...string) string {
	s.t.Helper()
	for s.read() {
	}
	_ = s.cmd.Wait() // the code is checked next
	if got := s.cmd.ProcessState.ExitCode(); got != code {
		s.t.Errorf("the exit code is %d, not %d, after:\n%q", got, code, s.seen)
	}
	for _, text := range texts {
		if !bytes.Contains(s.seen, []byte(text)) {
			s.t.Errorf("%q did not appear in:\n%q", text, s.seen)
		}
	}
	return string(s.seen)
}

func TestProgressNamesAwaitedHostsUntilInterrupted(t *testing.T) {
	t.Parallel()
	s := onTerminal(t, t.TempDir(), []string{"NO_COLOR=1"}, "drover", "run", "all", "-i", "web1,web2,web3,", "-c", "local",
		"--stream", "shell", "test {{ inventory_hostname }} = web1 || { echo started; sleep 600; }")
	s.answer("web2 | started", "")
	s.answer("web3 | started", "")
	s.answer("waiting for web[2-3]", "\x03")
	seen := s.end(130, "web1  changed", "web[2-3] (2)  failed", "drover: interrupted\r\n")
	if strings.Contains(seen, "\x1b[0m") {
		t.Errorf("colour in spite of NO_COLOR:\n%q", seen)
	}
}

func TestInterruptionNamesHostsWhereWorkMayGoOn(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	gate := filepath.Join(dir, "gate")
	if err := syscall.Mkfifo(gate, 0o600); err != nil {
		t.Fatal(err)
	}
	s := onTerminal(t, dir, nil, "drover", "run", "all", "-i", "web1,", "-c", "local", "-B", "60", "-P", "1", "--output", "jsonl", "-a", "cat gate")
	s.answer(`"poll"`, "\x03")
	s.end(130, `"unknown"`, "interrupted; the work may still be running on web1")
	if err := os.WriteFile(gate, nil, 0o600); err != nil { // ends the job
		t.Fatal(err)
	}
}

func TestAliasEndsAsAnsibleWhenInterrupted(t *testing.T) {
	t.Parallel()
	s := onTerminal(t, t.TempDir(), nil, "ansible", "localhost", "--stream", "-m", "shell", "-a", "echo started; sleep 600")
	s.answer("started", "\x03")
	s.end(99, "[ERROR]: User interrupted execution")
}

func TestPlayOnATerminalHasColourAndTheSlowestTasks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	book := "- hosts: localhost\n  gather_facts: false\n  tasks:\n    - name: Dawdle\n      command: sleep 1\n"
	if err := os.WriteFile(filepath.Join(dir, "site.yml"), []byte(book), 0o600); err != nil {
		t.Fatal(err)
	}
	onTerminal(t, dir, nil, "drover", "play", "site.yml").end(0, "\x1b[0;33mchanged: [localhost]\x1b[0m", "SLOWEST TASKS", "s  Dawdle")
}

func TestPasswordsAreAskedForWithoutEcho(t *testing.T) {
	t.Parallel()
	s := onTerminal(t, t.TempDir(), nil, "drover", "run", "localhost", "-kK", "test.echo", "first-secret second-secret")
	s.answer("SSH password: ", "first-secret\n")
	s.answer("BECOME password[defaults to SSH password]: ", "second-secret\n")
	if seen := s.end(0, "******** ********"); strings.Contains(seen, "secret") {
		t.Errorf("a password is on the screen:\n%q", seen)
	}
}

func TestNewVaultPasswordMustBeTypedTwiceAlike(t *testing.T) {
	t.Parallel()
	s := onTerminal(t, t.TempDir(), nil, "drover", "vault", "encrypt_string", "text")
	s.answer("New Vault password: ", "one\n")
	s.answer("Confirm New Vault password: ", "two\n")
	s.end(1, "Passwords do not match")
}

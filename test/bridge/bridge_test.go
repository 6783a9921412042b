//go:build lab

// Package bridge_test runs Python modules and plugins with a real ansible-core,
// and compares the outcome with Ansible's own.
package bridge_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"example.com/drover/test/lab"
)

// site is a copy of testdata/site.txtar.
type site struct {
	testing.TB
	dir string
	env []string
}

func newSite(t testing.TB) *site {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/site.txtar")
	if err != nil {
		t.Fatal(err)
	}
	s, home := &site{TB: t, dir: t.TempDir()}, t.TempDir()
	if err := txtar.Write(archive, s.dir); err != nil {
		t.Fatal(err)
	}
	s.env = append(os.Environ(), "LC_ALL=C.UTF-8", "ANSIBLE_HOME="+home, "XDG_STATE_HOME="+home, "XDG_CACHE_HOME="+home,
		"ANSIBLE_COLLECTIONS_SCAN_SYS_PATH=false", "PATH="+filepath.Dir(lab.Ansible(t, "ansible-playbook"))+":"+os.Getenv("PATH"))
	return s
}

// on returns the site for a subtest.
func (s *site) on(t *testing.T) *site { return &site{t, s.dir, s.env} }

func (s *site) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

func (s *site) drover(args ...string) *exec.Cmd { return s.command(lab.Drover(s), args...) }

func (s *site) write(name, content string) string {
	s.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		s.Fatal(err)
	}
	return path
}

// expect runs Drover, checks its exit code and what it prints, and returns that.
func (s *site) expect(code int, args []string, patterns ...string) string {
	s.Helper()
	result := lab.Run(s, s.drover(args...))
	if result.Code != code {
		s.Fatalf("%v: want exit code %d, got %v", args, code, result)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(result.Stdout + result.Stderr) {
			s.Errorf("%v: nothing matches %s in %v", args, pattern, result)
		}
	}
	return result.Stdout + result.Stderr
}

// interrupt runs Drover, and stops it as Ctrl-C would once the work has started.
func (s *site) interrupt(args []string, started func() bool) {
	s.Helper()
	cmd := s.drover(args...)
	if err := cmd.Start(); err != nil {
		s.Fatal(err)
	}
	defer func() { _ = cmd.Process.Kill() }()
	s.await("the work to start", started)
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		s.Fatal(err)
	}
	_ = cmd.Wait()
	if cmd.ProcessState.ExitCode() != 130 {
		s.Errorf("got %v", cmd.ProcessState)
	}
}

func (s *site) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("timed out waiting for %s", what)
		}
	}
}

// compare runs a playbook with both engines. It saves what it sees as ENGINE.json.
func (s *site) compare(args ...string) map[string]any {
	s.Helper()
	lab.MustRun(s, s.command(lab.Ansible(s, "ansible-playbook"), append([]string{"-e", "engine=ansible"}, args...)...))
	lab.MustRun(s, s.drover(append([]string{"play", "-e", "engine=drover"}, args...)...))
	if diff := cmp.Diff(s.seen("ansible"), s.seen("drover")); diff != "" {
		s.Errorf("-ansible +drover:\n%s", diff)
	}
	return s.seen("drover")
}

func (s *site) seen(engine string) (seen map[string]any) {
	s.Helper()
	data, err := os.ReadFile(filepath.Join(s.dir, engine+".json"))
	if err == nil {
		err = json.Unmarshal(data, &seen)
	}
	if err != nil || len(seen) == 0 {
		s.Fatalf("%s saw nothing: %v", engine, err)
	}
	return seen
}

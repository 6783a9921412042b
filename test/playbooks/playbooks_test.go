// Package playbooks_test holds Drover to what ansible-playbook does.
//
// Each file in testdata is a txtar archive. A line of its comment that begins
// with "$ " is a run: environment variables, then arguments. Its file "want" is
// the transcript of those runs under real Ansible, followed by the files that
// they left in out/. This test compares Drover with that recording, and needs
// only Go; with the tag lab, another compares Ansible with it, or under -update
// records it.
package playbooks_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"example.com/drover/internal/cli"
	"example.com/drover/internal/executor"
	"example.com/drover/internal/lang/words"
)

// defaultInventory is the file "hosts" of a case that has none.
const defaultInventory = "[web]\na\nb\n[db]\nc\n[all:vars]\nansible_connection=local\nansible_python_interpreter={{ansible_playbook_python}}\n"

func TestMain(m *testing.M) {
	executor.RunIfHelper()
	if filepath.Base(os.Args[0]) == "ansible-playbook" {
		os.Exit(cli.Main(os.Args, cli.Stdio{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
	}
	m.Run()
}

// alias returns the path of drover as ansible-playbook.
func alias(t *testing.T) string {
	self, err := os.Executable()
	must(t, err)
	path := filepath.Join(t.TempDir(), "ansible-playbook")
	must(t, os.Symlink(self, path))
	return path
}

func TestDroverMatchesTheRecordings(t *testing.T) {
	eachCase(t, func(t *testing.T, c *testCase) { c.compare(t, alias(t)) })
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type testCase struct {
	*txtar.Archive // without "want"
	path, want     string
	env            []string
}

func eachCase(t *testing.T, test func(*testing.T, *testCase)) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no cases: ", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			test(t, readCase(t, path))
		})
	}
}

func readCase(t *testing.T, path string) *testCase {
	archive, err := txtar.ParseFile(path)
	must(t, err)
	c := &testCase{Archive: archive, path: path}
	if i := slices.IndexFunc(c.Files, func(f txtar.File) bool { return f.Name == "want" }); i >= 0 {
		c.want = string(c.Files[i].Data)
		c.Files = slices.Delete(c.Files, i, i+1)
	}
	return c
}

func (c *testCase) compare(t *testing.T, program string) {
	got, output := c.run(t, program)
	if diff := cmp.Diff(strings.Split(c.want, "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("-recorded +got:\n%s", diff)
		if testing.Verbose() {
			t.Log(output)
		}
	}
}

// run returns the transcript, and all that the program wrote.
func (c *testCase) run(t *testing.T, program string) (got, output string) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.Mkdir(filepath.Join(dir, "out"), 0o755))
	for _, f := range append([]txtar.File{{Name: "hosts", Data: []byte(defaultInventory)}}, c.Files...) {
		path, mode := filepath.Join(dir, f.Name), fs.FileMode(0o644)
		if bytes.HasPrefix(f.Data, []byte("#!")) {
			mode = 0o755
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, f.Data, 0o600))
		must(t, os.Chmod(path, mode))
	}
	for line := range strings.Lines(string(c.Comment)) {
		if typed, isRun := strings.CutPrefix(line, "$ "); isRun {
			stdout, stderr, code := runOnce(t, program, dir, typed, c.env)
			got += fmt.Sprintf("%s%sexit %d\n\n", line, transcript(typed, stdout), code)
			output += line + stdout + stderr
		}
	}
	if got == "" {
		t.Fatal("the case has no run")
	}
	return strings.ReplaceAll(got+filesIn(t, dir), dir, "$DIR"), output
}

func runOnce(t *testing.T, program, dir, typed string, env []string) (stdout, stderr string, code int) {
	args, err := words.Split(typed)
	must(t, err)
	inventory := "hosts"
	if _, err := os.Stat(filepath.Join(dir, inventory)); err != nil {
		inventory = os.DevNull
	}
	env = append(slices.Clip(env), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "LC_ALL=C.UTF-8", "ANSIBLE_INVENTORY="+inventory, "GORACE=atexit_sleep_ms=0")
	for strings.Contains(args[0], "=") {
		env, args = append(env, args[0]), args[1:]
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	var out, errs strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func filesIn(t *testing.T, dir string) string {
	var all strings.Builder
	files := os.DirFS(dir)
	must(t, fs.WalkDir(files, "out", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(files, path)
		fmt.Fprintf(&all, "%s: %q\n", path, data)
		return err
	}))
	return all.String()
}

// Package hosttest builds hosts out of files and stand-in programs, for systems
// that a test cannot have for real.
package hosttest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/sys/process"
)

// Host is a folder that stands for a host's root.
type Host struct {
	Root string
	// Check and Diff apply to the calls that follow.
	Check, Diff bool

	t       *testing.T
	modules []*module.Module
}

// New returns an empty host for some modules.
func New(t *testing.T, modules func(root string) []*module.Module) *Host {
	root := t.TempDir()
	return &Host{Root: root, t: t, modules: modules(root)}
}

// Write creates a file.
func (h *Host) Write(path, content string) {
	h.t.Helper()
	path = filepath.Join(h.Root, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		h.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		h.t.Fatal(err)
	}
}

// Read returns a file's content, or "" if it is missing.
func (h *Host) Read(path string) string {
	content, _ := os.ReadFile(filepath.Join(h.Root, path))
	return string(content)
}

// Program installs a stand-in that records its words and then runs a script, in
// which $ROOT is the host's root. A bare name goes into the host's PATH.
func (h *Host) Program(name, script string) {
	h.t.Helper()
	if !strings.Contains(name, "/") {
		name = "bin/" + name
	}
	h.Write(name, "#!/bin/sh\nPATH=/usr/bin:/bin\necho \"${0##*/} $*\" >>\"$ROOT/log\"\n"+script+"\n")
}

// Run runs a module, with alternating argument names and values.
func (h *Host) Run(name string, args ...any) *value.Dict {
	h.t.Helper()
	h.Write("log", "")
	call := &module.Call{Check: h.Check, Diff: h.Diff, Env: process.Environment{"PATH=" + h.Root + "/bin", "ROOT=" + h.Root}}
	return moduletest.RunCall(h.t, h.modules, name, call, args...)
}

// Commands returns the command lines of the last Run, without the root's path.
func (h *Host) Commands() []string {
	return value.SplitLines(strings.ReplaceAll(h.Read("log"), h.Root, ""))
}

// ExpectCommands checks which of the last Run's command lines begin with prefix.
func (h *Host) ExpectCommands(prefix string, want ...string) {
	h.t.Helper()
	var got []string
	for _, command := range h.Commands() {
		if strings.HasPrefix(command, prefix) {
			got = append(got, command)
		}
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		h.t.Errorf("the commands were\n%s\nwant\n%s", got, want)
	}
}

// ExpectFailure checks that a result failed with a message that holds some text.
func (h *Host) ExpectFailure(result *value.Dict, text string) {
	h.t.Helper()
	if !result.Has("failed") || !strings.Contains(result.Text("msg"), text) {
		h.t.Errorf("want a failure that says %q, got %s", text, value.Repr(result))
	}
}

package python

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"example.com/drover/internal/sys/process"
)

const (
	probeTimeout = 30 * time.Second
	howToInstall = "install ansible-core (`pipx install ansible-core`), or set DROVER_ANSIBLE_PYTHON to a Python that has it"
)

//go:embed probe.py
var probeSource string

// Installation is the user's own ansible-core.
type Installation struct {
	// Python is the interpreter that can import it.
	Python  string `json:"python"`
	Version string `json:"version"`
	// Dir is the folder of the package named ansible.
	Dir string `json:"dir"`
	// Path is Python's search path, whose folders may hold collections.
	Path []string `json:"path"`
}

// Stamp changes whenever a package is installed, upgraded or removed.
func (i *Installation) Stamp() string {
	return Stamp(append([]string{i.Python, filepath.Join(i.Dir, "release.py")}, i.Path...)...)
}

// interpreter chooses the Python in which to look for Ansible, without starting any.
func interpreter(configured string) (string, error) {
	if configured != "" {
		path, err := exec.LookPath(configured)
		if err != nil {
			return "", fmt.Errorf("DROVER_ANSIBLE_PYTHON (ansible_python under [drover]) must name a Python: %w", err)
		}
		return filepath.Abs(path)
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if python := scriptInterpreter(filepath.Join(dir, "ansible-playbook")); python != "" && filepath.IsAbs(dir) {
			return python, nil
		}
	}
	path, err := exec.LookPath("python3")
	if err != nil {
		return "", fmt.Errorf("this machine has no python3: install Python 3, then %s", howToInstall)
	}
	return path, nil
}

// scriptInterpreter returns the Python that runs a script, or "". Our own alias
// is a binary, and so is passed over.
func scriptInterpreter(script string) string {
	file, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer file.Close()
	lines := bufio.NewScanner(io.LimitReader(file, 4096))
	if !lines.Scan() || !strings.HasPrefix(lines.Text(), "#!") {
		return ""
	}
	candidates := strings.Fields(lines.Text()[len("#!"):])
	// For a path that is long or has a space, installers write #!/bin/sh and then this.
	if lines.Scan() && strings.HasPrefix(lines.Text(), "'''exec' ") {
		quoted, _, _ := strings.Cut(lines.Text()[len("'''exec' "):], ` "$0"`)
		candidates = []string{strings.Trim(quoted, `"'`)}
	}
	for _, word := range candidates {
		if path, err := exec.LookPath(word); err == nil && strings.HasPrefix(filepath.Base(word), "python") {
			return path
		}
	}
	return ""
}

// findInstallation asks python where Ansible is, unless its last answer still holds.
func findInstallation(python string) (*Installation, error) {
	key := []string{"installation", python, probeSource}
	for _, name := range []string{"PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "HOME"} {
		key = append(key, os.Getenv(name))
	}
	var known struct {
		Installation
		Stamp string `json:"stamp"`
	}
	if Recall(key, &known) && known.Stamp == known.Installation.Stamp() {
		return &known.Installation, nil
	}
	found, err := probe(python)
	// Do not cache the answer of a version manager's shim: it may choose another interpreter next time.
	if err == nil && found.Python == python && !hasRelativeEntry(os.Getenv("PYTHONPATH")) {
		known.Installation = *found
		known.Stamp = found.Stamp()
		Remember(key, known)
	}
	return found, err
}

func hasRelativeEntry(list string) bool {
	for _, dir := range filepath.SplitList(list) {
		if !filepath.IsAbs(dir) {
			return true
		}
	}
	return false
}

func probe(python string) (*Installation, error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), probeTimeout, fmt.Errorf("no answer within %v", probeTimeout))
	defer cancel()
	output, err := process.Run(ctx, process.Command{Argv: []string{python, "-B", "-c", probeSource}})
	if err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", python, err)
	}
	found := new(Installation)
	if json.Unmarshal([]byte(lastLine(output.Stdout)), found) != nil {
		return nil, fmt.Errorf("%s does not work as Python 3 (%s): %s", python, lastLine(output.Stderr), howToInstall)
	}
	if found.Dir == "" {
		return nil, fmt.Errorf("%s has no ansible-core: %s", python, howToInstall)
	}
	return found, nil
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}

package facts

import (
	"context"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/process"
)

type interpreter struct {
	path, version       string
	major, minor, micro int64
	level               string
	serial              int64
}

// DiscoverPython returns the interpreter that discovered_interpreter_python names, or "".
func DiscoverPython(ctx context.Context, env process.Environment) string {
	if python := newHost("", Options{Env: env}).findPython(ctx); python != nil {
		return python.path
	}
	return ""
}

// findPython returns the first that works, or nil. Python answers -V before it
// sets up an interpreter, in about a millisecond.
func (h *host) findPython(ctx context.Context) *interpreter {
	h.pythonOnce.Do(func() {
		for path := range h.pythons {
			out, err := process.Run(ctx, process.Command{Argv: []string{h.root + path, "-V"}, Env: h.Env, MergeStderr: true})
			h.python = parsePythonVersion(path, out.Stdout)
			if err != nil || h.python != nil {
				return
			}
		}
	})
	return h.python
}

// pythons yields the candidates in Ansible's order of versions, but the
// system's own first: a version manager's shims take a second to answer.
func (h *host) pythons(yield func(string) bool) {
	if h.Python != "" {
		if path := h.chosenPython(); path != "" {
			yield(path)
		}
		return
	}
	for _, dirs := range []string{"/usr/local/bin:/usr/bin", h.getenv("PATH")} {
		for name := range strings.FieldsSeq("python3.14 python3.13 python3.12 python3.11 python3.10 python3.9 python3 python python2") {
			if path := h.programIn(dirs, name); path != "" && !yield(path) {
				return
			}
		}
	}
}

// chosenPython returns the path of the interpreter in a setting such as
// "/opt/bin/python3", "python3 -u" or "/usr/bin/env python3".
func (h *host) chosenPython() string {
	for word := range strings.FieldsSeq(h.Python) {
		switch {
		case filepath.Base(word) == "env", strings.Contains(word, "="):
		case strings.Contains(word, "/"):
			return word
		default:
			return h.programIn(h.getenv("PATH"), word)
		}
	}
	return ""
}

func parsePythonVersion(path, banner string) *interpreter {
	parts := regexp.MustCompile(`^Python ((\d+)\.(\d+)\.(\d+)(a|b|rc)?(\d*)\S*)`).FindStringSubmatch(banner)
	if parts == nil {
		return nil
	}
	level := map[string]string{"": "final", "a": "alpha", "b": "beta", "rc": "candidate"}[parts[5]]
	return &interpreter{path, parts[1], number(parts[2]), number(parts[3]), number(parts[4]), level, number(parts[6])}
}

func probePythonVersion(ctx context.Context, h *host, f *findings) {
	if p := h.findPython(ctx); p != nil {
		f.set("python_version", p.version)
	}
}

func probePython(ctx context.Context, h *host, f *findings) {
	p := h.findPython(ctx)
	if p == nil {
		return
	}
	f.set("python", value.DictOf(
		"version", value.DictOf("major", p.major, "minor", p.minor, "micro", p.micro, "releaselevel", p.level, "serial", p.serial),
		"version_info", []any{p.major, p.minor, p.micro, p.level, p.serial},
		"executable", p.path, "has_sslcontext", p.hasSSL(h.root), "type", "cpython",
	))
	if h.Python == "" {
		f.facts.Set("discovered_interpreter_python", p.path)
	}
}

// hasSSL looks for ssl.py in the library beside the real executable.
func (p *interpreter) hasSSL(root string) bool {
	path, err := filepath.EvalSymlinks(root + p.path)
	if err != nil {
		return false
	}
	prefix := &host{root: filepath.Dir(filepath.Dir(path))}
	file := "/python" + strconv.FormatInt(p.major, 10) + "." + strconv.FormatInt(p.minor, 10) + "/ssl.py"
	return prefix.exists("/lib"+file) || prefix.exists("/lib64"+file)
}

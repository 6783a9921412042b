package facts

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/sys/process"
	"example.com/drover/internal/sys/smallfile"
)

// maxFileSize bounds what is read of a file. The cpuinfo of 4,096 CPUs fits.
const maxFileSize = 16 << 20

// host is the machine as the probes see it, with what several of them need.
type host struct {
	Options
	root   string // goes before every path, so that a test can supply the files
	system string // as runtime.GOOS

	uname        func() kernel
	cpuinfo      func() string
	distribution func() distribution

	pythonOnce sync.Once
	python     *interpreter
}

func newHost(root string, options Options) *host {
	if options.Env == nil {
		options.Env = process.Inherit(nil)
	}
	h := &host{Options: options, root: root, system: runtime.GOOS, uname: sync.OnceValue(uname)}
	h.cpuinfo = sync.OnceValue(func() string { return h.text("/proc/cpuinfo") })
	h.distribution = sync.OnceValue(h.findDistribution)
	return h
}

func (h *host) read(path string) (text string, ok bool) {
	text, err := smallfile.Read(h.root+path, maxFileSize)
	return text, err == nil
}

// text returns a file without the space around it, or "".
func (h *host) text(path string) string {
	text, _ := h.read(path)
	return strings.TrimSpace(text)
}

// textOrNil is text for a fact that is null when unknown.
func (h *host) textOrNil(path string) any {
	if text := h.text(path); text != "" {
		return text
	}
	return nil
}

func (h *host) exists(path string) bool { return unix.Access(h.root+path, unix.F_OK) == nil }

// list returns the sorted names in a folder.
func (h *host) list(dir string) (names []string) {
	entries, _ := os.ReadDir(h.root + dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// linkName returns the last part of what a link points to, or "".
func (h *host) linkName(path string) string {
	target, err := os.Readlink(h.root + path)
	if err != nil {
		return ""
	}
	return filepath.Base(target)
}

func (h *host) getenv(name string) string {
	text, _ := h.Env.Lookup(name)
	return text
}

// program returns where a program is installed, or "".
func (h *host) program(name string) string {
	return h.programIn(h.getenv("PATH")+":/sbin:/usr/sbin:/usr/local/sbin", name)
}

func (h *host) programIn(dirs, name string) string {
	for dir := range strings.SplitSeq(dirs, ":") {
		if path := filepath.Join(dir, name); filepath.IsAbs(path) && unix.Access(h.root+path, unix.X_OK) == nil {
			return path
		}
	}
	return ""
}

// output returns what a program prints, or "" if it is missing or fails.
func (h *host) output(ctx context.Context, name string, args ...string) string {
	path := h.program(name)
	if path == "" {
		return ""
	}
	out, err := process.Run(ctx, process.Command{Argv: append([]string{h.root + path}, args...), Env: h.Env.With("LC_ALL=C")})
	if err != nil || out.ExitCode != 0 {
		return ""
	}
	return strings.TrimSpace(out.Stdout)
}

// pairs reads lines such as KEY="value" or "Key: value".
func pairs(text, separator string) map[string]string {
	found := map[string]string{}
	for line := range strings.Lines(text) {
		if key, v, ok := strings.Cut(line, separator); ok {
			found[strings.TrimSpace(key)] = strings.Trim(strings.TrimSpace(v), `"'`)
		}
	}
	return found
}

// field returns the word of text at index, or "".
func field(text string, index int) string {
	if fields := strings.Fields(text); index < len(fields) {
		return fields[index]
	}
	return ""
}

// number returns the integer that text begins with, or 0.
func number(text string) int64 {
	n, _ := strconv.ParseInt(field(text, 0), 10, 64)
	return n
}

func before(text, separator string) string {
	head, _, _ := strings.Cut(text, separator)
	return head
}

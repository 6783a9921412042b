// Package locate finds, on the controller, the helper for a host's platform.
package locate

import (
	"bytes"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/klauspost/compress/gzip"

	"example.com/drover/internal/executor/helper"
)

// Helpers finds helpers. It is safe for concurrent use.
type Helpers struct {
	// Path is the helper that the operator chose, or a folder of them.
	Path string
	// Self says that the running program is drover, so that helpers may lie
	// beside it and it can stand in for one. A program that embeds Drover is
	// never uploaded.
	Self bool

	found sync.Map // wanted to func() (*helper.Binary, error)
}

// The programs that can be a helper.
const (
	slimProgram = "drover-helper"
	fullProgram = "drover-agent"
)

type wanted struct {
	platform string
	full     bool
}

// For returns the smallest helper for a platform such as linux-amd64.
func (h *Helpers) For(platform string) (*helper.Binary, error) { return h.get(wanted{platform, false}) }

// Full returns the helper that can run states too, which is drover-agent.
func (h *Helpers) Full(platform string) (*helper.Binary, error) { return h.get(wanted{platform, true}) }

// Native returns the smallest helper for this machine.
func (h *Helpers) Native() (*helper.Binary, error) { return h.For(helper.Native) }

func (h *Helpers) get(w wanted) (*helper.Binary, error) {
	find, _ := h.found.LoadOrStore(w, sync.OnceValues(func() (*helper.Binary, error) {
		path, err := h.find(w.platform, w.full)
		if err != nil {
			return nil, err
		}
		binary := helper.NewBinary(path, compress)
		if !w.full {
			return binary, nil
		}
		if smallest, err := h.For(w.platform); err == nil && smallest.Path == path {
			return smallest, nil
		}
		binary.MarkFull()
		return binary, nil
	}))
	return find.(func() (*helper.Binary, error))()
}

func (h *Helpers) find(platform string, full bool) (string, error) {
	system, architecture, _ := strings.Cut(platform, "-")
	if strings.ContainsFunc(system+architecture, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }) {
		return "", fmt.Errorf("there is no helper for the platform %q; raw and script work without one", platform)
	}
	dir, self := h.Path, ""
	if h.Path != "" {
		info, err := os.Stat(h.Path)
		if err != nil {
			return "", fmt.Errorf("the configured helper cannot be used: %w", err)
		}
		isTooSlim := full && strings.HasPrefix(info.Name(), slimProgram)
		if !info.IsDir() && !isTooSlim && builtFor(h.Path, platform) {
			return filepath.Abs(h.Path)
		} else if !info.IsDir() {
			dir = filepath.Dir(h.Path)
		}
	} else if h.Self {
		self = executable()
		dir = filepath.Dir(self)
	}
	if dir == "" {
		return "", fmt.Errorf("this needs drover-agent for %s: give its path as the helper", platform)
	}
	candidates := namesOf(filepath.Join(dir, fullProgram), platform)
	missing := candidates[0]
	if !full {
		candidates = append(namesOf(filepath.Join(dir, slimProgram), platform), candidates...)
	}
	if platform == helper.Native {
		candidates = append(candidates, self)
	}
	for _, path := range candidates {
		if _, err := os.Stat(path); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("there is no helper for this %s host: build one with `CGO_ENABLED=0 GOOS=%s GOARCH=%s go build -o %s ./cmd/drover-agent`",
		platform, system, architecture, missing)
}

// namesOf returns the paths that a program's build for a platform may have.
func namesOf(program, platform string) []string {
	if platform == helper.Native {
		return []string{program + "-" + platform, program}
	}
	return []string{program + "-" + platform}
}

// executable follows links, since drover is also started under Ansible's names.
func executable() string {
	path, _ := os.Executable() // without it, no candidate is found and the error says what to do
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// builtFor reports whether the program at path is for platform. One without Go's build information is
// assumed to be.
func builtFor(path, platform string) bool {
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return true
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	return settings["GOOS"]+"-"+settings["GOARCH"] == platform
}

func compress(content []byte) ([]byte, error) {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	if _, err := w.Write(content); err != nil {
		return nil, err
	}
	err := w.Close()
	return compressed.Bytes(), err
}

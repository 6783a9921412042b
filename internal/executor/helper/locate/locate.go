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

	found sync.Map // platform to func() (*helper.Binary, error)
}

// For returns the helper for a platform such as linux-amd64.
func (h *Helpers) For(platform string) (*helper.Binary, error) {
	find, _ := h.found.LoadOrStore(platform, sync.OnceValues(func() (*helper.Binary, error) {
		path, err := h.find(platform)
		if err != nil {
			return nil, err
		}
		return helper.NewBinary(path, compress), nil
	}))
	return find.(func() (*helper.Binary, error))()
}

// Native returns the helper for this machine.
func (h *Helpers) Native() (*helper.Binary, error) { return h.For(helper.Native) }

func (h *Helpers) find(platform string) (string, error) {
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
		if !info.IsDir() && builtFor(h.Path, platform) {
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
	candidates := []string{filepath.Join(dir, "drover-agent-"+platform)}
	if platform == helper.Native {
		candidates = append(candidates, filepath.Join(dir, "drover-agent"), self)
	}
	for _, path := range candidates {
		if _, err := os.Stat(path); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("there is no helper for this %s host: build one with `CGO_ENABLED=0 GOOS=%s GOARCH=%s go build -o %s ./cmd/drover-agent`",
		platform, system, architecture, candidates[0])
}

// executable follows links, since drover is also started under Ansible's names.
func executable() string {
	path, _ := os.Executable() // without it, no candidate is found and the error says what to do
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// builtFor gives a file that does not say the benefit of the doubt.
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

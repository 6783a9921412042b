package docs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func walkedPages(t *testing.T) []page {
	return readPages(t, "docs/start/getting-started.md", "examples/*/README.md")
}

func TestWalkthroughsRun(t *testing.T) {
	t.Parallel()
	for _, p := range walkedPages(t) {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			walk(t, homeFor(t, p), p)
		})
	}
}

func homeFor(t *testing.T, p page) *home {
	dir := filepath.Join(root, filepath.Dir(p.name))
	if !strings.HasPrefix(p.name, "examples/") {
		return newHome(t, "")
	}
	h := newHome(t, dir)
	if _, err := os.Stat(filepath.Join(dir, "main.go")); err == nil { // it needs its module, and Go's caches
		return &home{dir, append(os.Environ(), "CGO_ENABLED=0", "ANSIBLE_CONFIG="+filepath.Join(h.dir, ".ansible.cfg"))}
	}
	return h
}

func walk(t *testing.T, h *home, p page) {
	const mark = "=== the block at line "
	var script strings.Builder
	for _, b := range p.blocks {
		switch b.language {
		case "sh":
			fmt.Fprintf(&script, "echo '%s%d'\n%s", mark, b.line, b.text)
		case "until":
			fmt.Fprintf(&script, "until { %s; } >/dev/null 2>&1; do sleep 0.1; done\n", b.text)
		}
	}
	printed, err := h.sh(t, script.String())
	if err != nil {
		t.Fatalf("%v, after:\n%s", err, printed)
	}
	last, compared := 0, 0
	for _, b := range p.blocks {
		if b.language == "sh" {
			last = b.line
		}
		if b.language != "text" {
			continue
		}
		_, output, _ := strings.Cut(printed, fmt.Sprint(mark, last, "\n"))
		output, _, _ = strings.Cut(output, mark)
		lines := squeezed(output)
		for _, want := range squeezed(b.text) {
			at := slices.Index(lines, want)
			compared++
			if at < 0 {
				t.Fatalf("%s:%d shows %q, which is missing or out of order in:\n%s", p.name, b.line, want, output)
			}
			lines = lines[at+1:]
		}
	}
	if compared == 0 {
		t.Errorf("%s shows no output, so nothing says that it works", p.name)
	}
}

// squeezed returns the lines that are not blank, with single spaces.
func squeezed(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 0 {
			lines = append(lines, strings.Join(fields, " "))
		}
	}
	return lines
}

package docs

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// page is a Markdown file, whose name is its path from the root.
type page struct {
	name   string
	prose  string
	blocks []block
}

// block is fenced or indented code. A comment <!-- until: COMMAND --> is one too, of the language "until":
// it stands for the moment that a reader takes before typing on.
type block struct {
	language, text string
	line           int
}

var until = regexp.MustCompile(`^<!-- until: (.*) -->$`)

func readPage(t *testing.T, name string) page {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(root, name))
	check(t, err)
	p := page{name: name}
	var prose strings.Builder
	fenced, indented, afterBlank := false, false, false
	for i, line := range strings.Split(string(data), "\n") {
		trimmed := strings.TrimSpace(line)
		language, isFence := strings.CutPrefix(trimmed, "```")
		opens := !fenced && !indented && afterBlank && strings.HasPrefix(line, "    ")
		indented = opens || indented && strings.HasPrefix(line, "    ")
		if opens {
			p.blocks = append(p.blocks, block{line: i + 1})
		}
		switch {
		case isFence:
			if fenced = !fenced; fenced {
				p.blocks = append(p.blocks, block{language: language, line: i + 2})
			}
		case fenced || indented:
			p.blocks[len(p.blocks)-1].text += line + "\n"
		case until.MatchString(line):
			p.blocks = append(p.blocks, block{"until", until.FindStringSubmatch(line)[1], i + 1})
		default:
			prose.WriteString(line + "\n")
		}
		afterBlank = trimmed == ""
	}
	p.prose = prose.String()
	return p
}

func readPages(t *testing.T, patterns ...string) (pages []page) {
	t.Helper()
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		for _, path := range paths {
			pages = append(pages, readPage(t, strings.TrimPrefix(path, root+"/")))
		}
	}
	return pages
}

func allPages(t *testing.T) []page {
	return readPages(t, "README.md", "CONTRIBUTING.md", "SECURITY.md", "docs/*/*.md", "examples/*.md", "examples/*/README.md")
}

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func (p page) links() (targets []string) {
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(p.prose, ""), -1) {
		targets = append(targets, match[1])
	}
	return targets
}

// anchors are made as GitHub makes them.
func (p page) anchors() (anchors []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
		anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		seen[anchor]++
		if seen[anchor] > 1 {
			anchor = fmt.Sprint(anchor, "-", seen[anchor]-1)
		}
		anchors = append(anchors, anchor)
	}
	return anchors
}

func TestLinksResolve(t *testing.T) {
	pages, anchors := allPages(t), map[string][]string{}
	for _, p := range pages {
		anchors[p.name] = p.anchors()
	}
	for _, p := range pages {
		for _, target := range p.links() {
			if strings.Contains(target, "://") {
				continue
			}
			path, anchor, _ := strings.Cut(target, "#")
			name := p.name
			if path != "" {
				name = filepath.Join(filepath.Dir(p.name), path)
			}
			if _, err := os.Stat(filepath.Join(root, name)); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.name, target)
			} else if anchor != "" && !slices.Contains(anchors[name], anchor) {
				t.Errorf("%s links to %s, but no heading there has that anchor", p.name, target)
			}
		}
	}
}

func TestEveryPageIsListed(t *testing.T) {
	_, table, _ := strings.Cut(readPage(t, "README.md").prose, "\n## Manual\n")
	for _, p := range readPages(t, "docs/*/*.md", "examples/README.md", "CONTRIBUTING.md", "SECURITY.md") {
		if !slices.Contains(page{prose: table}.links(), p.name) {
			t.Errorf("add %s to the README's table of pages", p.name)
		}
	}
	examples := readPage(t, "examples/README.md").links()
	for _, p := range readPages(t, "examples/*/README.md") {
		if !slices.Contains(examples, strings.TrimPrefix(p.name, "examples/")) {
			t.Errorf("add %s to examples/README.md", p.name)
		}
	}
}

var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|\|{7}|>{7})( |$)|^={7}$`)

func TestNoPageHoldsAConflictMarker(t *testing.T) {
	check(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".md" {
			return err
		}
		data, err := os.ReadFile(path)
		if at := conflictMarker.FindIndex(data); at != nil {
			t.Errorf("%s:%d: a merge has left a conflict marker", path, 1+bytes.Count(data[:at[0]], []byte("\n")))
		}
		return err
	}))
}

package survey

import (
	"regexp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/yaml"
	"example.com/drover/internal/module"
)

// computed stands for what a template prints.
const computed = "COMPUTED"

var (
	// dataBlock matches the blocks whose text is not part of the file's own.
	dataBlock = regexp.MustCompile(`(?s)\{%-?\s*load_\w+\s.*?endload\s*-?%\}`)
	// entry takes a line apart: its indentation, dash, key, colon with value, and value.
	entry = regexp.MustCompile(`^( *)(- +)?(.*?)(:(?: +(.*?))?)? *$`)
	// dotted matches the name of a state or function.
	dotted = regexp.MustCompile(`^[a-z]\w*\.[a-z]\w*$`)
	word   = regexp.MustCompile(`^[a-z]\w*$`)
)

// withoutJinja keeps every line in its place.
func withoutJinja(text string) string {
	lineEnds := func(part string) string { return strings.Repeat("\n", strings.Count(part, "\n")) }
	return tag.ReplaceAllStringFunc(dataBlock.ReplaceAllStringFunc(text, lineEnds), func(code string) string {
		if strings.HasPrefix(code, "{{") {
			return computed + lineEnds(code)
		}
		return lineEnds(code)
	})
}

// node is a line that others may stand under.
type node struct {
	indent int
	key    string
	// isItem says that it begins with a dash, and isKey that it has a colon. written follows that.
	isItem, isKey bool
	written       string
	// state is set once the line is known to declare one that Drover has.
	state *module.Module
}

// declarations reads an sls file by its indentation, which unlike its YAML holds whichever branches are taken.
func (s *Survey) declarations(path, text string) {
	var parents []*node
	for i, line := range strings.Split(withoutJinja(text), "\n") {
		line, _, _ = strings.Cut(line, " #")
		parts := entry.FindStringSubmatch(line)
		if parts == nil || parts[3] == "" || strings.HasPrefix(parts[3], "#") || strings.TrimSpace(line) == computed {
			continue
		}
		n := &node{indent: len(parts[1]), key: parts[3], isItem: parts[2] != "", isKey: parts[4] != "", written: parts[5]}
		if n.isItem {
			n.indent++ // a list may stand level with its key
		}
		parents = slices.DeleteFunc(parents, func(parent *node) bool { return parent.indent >= n.indent })
		s.line(value.Position{File: path, Line: i + 1}, parents, n)
		parents = append(parents, n)
	}
}

// pillarFolder matches where trees keep their pillar, and formulas that of their tests.
var pillarFolder = regexp.MustCompile(`(^|/)_?pillars?/`)

// dropIfPillar takes back the findings from first on if their file is pillar, whose lists of words read like states.
// A tree may have states in a folder of that name too, so a file with one that Drover knows is not pillar.
func (s *Survey) dropIfPillar(path string, first int) {
	hasStates := slices.ContainsFunc(s.findings[first:], func(f Finding) bool { return f.Kind == Native })
	if pillarFolder.MatchString(path) && !hasStates {
		s.findings = s.findings[:first]
	}
}

// line looks at one line, with those that it stands under.
func (s *Survey) line(at value.Position, parents []*node, n *node) {
	if len(parents) > 0 && parents[0].key == "extend" {
		parents = parents[1:]
	}
	switch {
	case len(parents) == 0 && dotted.MatchString(n.written):
		s.state(at, n.written)
	case len(parents) == 1 && !n.isItem && dotted.MatchString(n.key):
		n.state = s.state(at, n.key)
	case len(parents) != 2 || !n.isItem:
	case parents[1].state != nil:
		s.argument(at, parents[1].state, n.key, n.written)
	case word.MatchString(parents[1].key) && word.MatchString(n.key) && !n.isKey:
		parents[1].state = s.state(at, parents[1].key+"."+n.key)
	}
}

func (s *Survey) state(at value.Position, name string) *module.Module {
	if strings.Contains(name, computed) {
		return nil
	}
	m := s.States.Find(name)
	if m == nil {
		s.lacking(at, "state", name)
	} else {
		s.findings = append(s.findings, Finding{At: at, Kind: Native, Text: name + " is native"})
	}
	return m
}

func (s *Survey) argument(at value.Position, m *module.Module, name, written string) {
	callsFunctions := strings.HasPrefix(m.Name, "module.")
	switch {
	case callsFunctions && dotted.MatchString(name):
		s.function(at, name)
	case callsFunctions && name == "name" && dotted.MatchString(written):
		s.function(at, written)
	case name == "template" && m.Name == "postgres_database.present": // it names a database
	case name == "template" && word.MatchString(written) && written != "jinja" && value.Truthy(yaml.Implicit(written)):
		s.block(at, "renderer", "Drover does not have the template engine %s", written)
	case slices.Contains(m.Lacks, name) && (written == "" || value.Truthy(yaml.Implicit(written))):
		s.block(at, "argument", "Drover's %s does not have the argument %s", m.Name, name)
	}
}

package rpm

import (
	"strings"

	"example.com/drover/internal/lang/textfile"
)

// Section is one repository or module in a file of dnf. The first has no ID, and holds what comes before the others.
type Section struct{ ID, Text string }

// ParseSections splits a file. The sections' texts add up to the whole.
func ParseSections(text string) []Section {
	sections, start, at := []Section{{}}, 0, 0
	for line := range strings.Lines(text) {
		if id, _, ok := strings.Cut(textfile.TrimBOM(line), "]"); ok && strings.HasPrefix(id, "[") {
			sections = append(sections, Section{ID: id[1:]})
			start = at
		}
		at += len(line)
		sections[len(sections)-1].Text = text[start:at]
	}
	return sections
}

// Settings reads a section's keys. An indented line continues the one before.
func (s Section) Settings() map[string]string {
	settings, key := map[string]string{}, ""
	_, body, _ := strings.Cut(s.Text, "\n")
	for line := range strings.Lines(body) {
		switch text := strings.TrimSpace(line); {
		case text == "" || text[0] == '#' || text[0] == ';':
		case key != "" && (line[0] == ' ' || line[0] == '\t'):
			settings[key] += "\n" + text
		default:
			name, content, _ := strings.Cut(text, "=")
			key = strings.ToLower(strings.TrimSpace(name))
			settings[key] = strings.TrimSpace(content)
		}
	}
	return settings
}

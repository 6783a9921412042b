package config

import (
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
)

// defaultSection holds the keys that every other section inherits.
const defaultSection = "DEFAULT"

type entry struct {
	section, key, text string
	at                 value.Position
}

// iniFile is an ansible.cfg, read as Python's configparser reads it.
type iniFile struct {
	entries  []*entry
	byName   map[string]*entry // by SECTION.KEY
	sections map[string]bool
}

func (f *iniFile) lookup(name string) *entry {
	if e := f.byName[name]; e != nil {
		return e
	}
	if section, key, _ := strings.Cut(name, "."); f.sections[section] {
		return f.byName[defaultSection+"."+key]
	}
	return nil
}

func parseINI(text, file string) (*iniFile, error) {
	f := &iniFile{byName: map[string]*entry{}, sections: map[string]bool{}}
	var (
		section    string
		open       *entry // takes the lines indented deeper than openIndent
		openIndent int
		lines      = map[*entry][]string{}
	)
	for i, raw := range strings.Split(text, "\n") {
		at := value.Position{File: file, Line: i + 1}
		line := strings.TrimSpace(withoutComment(raw))
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		switch end := strings.LastIndexByte(line, ']'); {
		case line == "" && (open == nil || strings.TrimSpace(raw) != ""):
		case open != nil && (line == "" || indent > openIndent):
			lines[open] = append(lines[open], line)
		case line[0] == '[' && end > 1:
			section, open = line[1:end], nil
			f.sections[section] = true
		default:
			e, err := f.add(section, line, at)
			if err != nil {
				return nil, err
			}
			open, openIndent = e, indent
		}
	}
	for e, more := range lines {
		e.text = strings.TrimSpace(e.text + "\n" + strings.Join(more, "\n"))
	}
	return f, nil
}

func (f *iniFile) add(section, line string, at value.Position) (*entry, error) {
	cut := strings.IndexAny(line, "=:")
	if cut <= 0 {
		return nil, at.Errorf("expected KEY = VALUE or [SECTION]")
	}
	key := strings.ToLower(strings.TrimSpace(line[:cut]))
	if section == "" {
		return nil, at.Errorf("%s comes before any section: put [defaults] above it", key)
	}
	if first := f.byName[section+"."+key]; first != nil {
		return nil, at.Errorf("%s is already set on line %d: keep one of them", key, first.at.Line)
	}
	e := &entry{section, key, strings.TrimSpace(line[cut+1:]), at}
	f.entries = append(f.entries, e)
	f.byName[section+"."+key] = e
	return e, nil
}

// withoutComment drops a comment. After a value only " ;" starts one: a "#"
// there is part of the value.
func withoutComment(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "#") {
		return ""
	}
	for i := range len(line) {
		if line[i] == ';' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
			return line[:i]
		}
	}
	return line
}

func splitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		item = words.Unquote(strings.TrimSpace(item))
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

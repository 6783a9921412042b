package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
)

const iniOptions = "type file section re encoding default case_sensitive allow_no_value allow_none interpolation"

// maxInterpolationDepth is Python's limit on %(name)s within %(name)s.
const maxInterpolationDepth = 10

func ini(c *call) ([]any, error) {
	return c.eachText(func(term string) ([]any, error) {
		key, o := term, c.options()
		if strings.Contains(term, "=") {
			var err error
			if key, o, err = c.withInline(term, iniOptions); err != nil {
				return nil, err
			}
		}
		section, err := c.iniSection(o)
		isPattern := o.bool("re", false)
		switch err := cmp.Or(o.err, err); {
		case err != nil:
			return nil, err
		case isPattern:
			return section.matching(key)
		case section.entries.Has(section.fold(key)):
			v, err := section.get(key, 0)
			if v == nil {
				return nil, err
			}
			return []any{v}, err
		case o.any("default", "") == nil:
			return nil, nil
		}
		return value.AsList(o.any("default", "")), nil
	})
}

// iniSection is a section of a file as Python's configparser reads it.
type iniSection struct {
	entries *value.Dict

	caseSensitive, allowNoValue, interpolates bool
}

func (c *call) iniSection(o *options) (*iniSection, error) {
	file, name := o.text("file", "ansible.ini"), o.text("section", "global")
	text, err := c.readText(file, o.text("encoding", "utf-8"))
	if err != nil {
		return nil, err
	}
	s := &iniSection{
		caseSensitive: o.bool("case_sensitive", false),
		allowNoValue:  o.bool("allow_no_value", o.bool("allow_none", false)),
		interpolates:  o.bool("interpolation", true),
	}
	sections := map[string]*value.Dict{}
	switch kind := o.text("type", "ini"); kind {
	case "properties":
		name = "java_properties"
		sections[name] = value.NewDict(0)
	case "ini":
	default:
		return nil, fmt.Errorf("type must be ini or properties, not %s", kind)
	}
	if err := s.parse(text, file, sections, sections[name]); err != nil {
		return nil, err
	}
	if sections[name] == nil && name != "DEFAULT" {
		return nil, fmt.Errorf("No section '%s' in '%s'", name, file)
	}
	s.entries = sections["DEFAULT"].Clone()
	s.entries.Update(sections[name])
	return s, nil
}

func (s *iniSection) fold(key string) string {
	if s.caseSensitive {
		return key
	}
	return strings.ToLower(key)
}

// parse fills sections. Each value is a list of its lines, or nil if it has none.
func (s *iniSection) parse(text, file string, sections map[string]*value.Dict, current *value.Dict) error {
	var open *value.List // the value that an indented line would continue
	openIndent := 0
	for i, raw := range strings.Split(text, "\n") {
		at := value.Position{File: file, Line: i + 1}
		line := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		switch end := strings.LastIndexByte(line, ']'); {
		case strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";"):
		case open != nil && (line == "" || indent > openIndent):
			open.Append(line)
		case line == "":
		case line[0] == '[' && end > 1:
			if sections[line[1:end]] != nil && line[1:end] != "DEFAULT" {
				return at.Errorf("section '%s' already exists", line[1:end])
			}
			current, open = sections[line[1:end]].Clone(), nil
			sections[line[1:end]] = current
		case current == nil:
			return at.Errorf("a [section] must come before the first setting")
		default:
			var err error
			if open, err = s.addEntry(current, line); err != nil {
				return at.Errorf("%w", err)
			}
			openIndent = indent
		}
	}
	return nil
}

func (s *iniSection) addEntry(section *value.Dict, line string) (*value.List, error) {
	end := strings.IndexAny(line+"=", "=:")
	key := s.fold(strings.TrimSpace(line[:end]))
	switch {
	case section.Has(key):
		return nil, fmt.Errorf("Duplicate option in this section: '%s'", key)
	case key == "" || end == len(line) && !s.allowNoValue:
		return nil, errors.New("expected key = value")
	case end == len(line):
		section.Set(key, nil)
		return nil, nil
	}
	lines := value.NewList(strings.TrimSpace(line[end+1:]))
	section.Set(key, lines)
	return lines, nil
}

func (s *iniSection) get(key string, depth int) (any, error) {
	lines := s.entries.Get(s.fold(key))
	if lines == nil {
		return nil, nil
	}
	var text strings.Builder
	for _, line := range value.AsList(lines) {
		text.WriteString(value.Str(line) + "\n")
	}
	if !s.interpolates {
		return strings.TrimRight(text.String(), "\n"), nil
	}
	return s.interpolate(strings.TrimRight(text.String(), "\n"), depth)
}

func (s *iniSection) interpolate(text string, depth int) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "%")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		if rest, escaped := strings.CutPrefix(after, "%"); escaped {
			out.WriteByte('%')
			text = rest
			continue
		}
		name, rest, closed := strings.Cut(strings.TrimPrefix(after, "("), ")s")
		if !closed || after[0] != '(' || !s.entries.Has(s.fold(name)) {
			return "", errors.New("'%' must be followed by '%' or by '(key)s' for a key of the section; or set interpolation=false")
		}
		if depth == maxInterpolationDepth || out.Len() > jinja.MaxOutput {
			const format = "%%(%s)s refers to itself, or expands past the limits of %d levels and %d MiB"
			return "", fmt.Errorf(format, name, maxInterpolationDepth, jinja.MaxOutput>>20)
		}
		v, err := s.get(name, depth+1)
		if err != nil {
			return "", err
		}
		out.WriteString(value.Str(v))
		text = rest
	}
}

func (s *iniSection) matching(pattern string) (values []any, _ error) {
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return nil, err
	}
	for key := range s.entries.Fields() {
		match, err := re.Match(key)
		if match != nil {
			var v any
			v, err = s.get(key, 0)
			values = append(values, v)
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

package inventory

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
)

type iniParser struct {
	*source
	found func(v any) // is called with each value: see loader.Loader.Scan
	at    value.Position
	group *group
	kind  string      // of the open section: hosts, vars or children
	vars  *value.Dict // of the open :vars section

	// A file may use a group before the section that declares it.
	undeclared map[string]*forwardUse
}

type forwardUse struct {
	line    int
	parents []*group
}

func (s *source) parseINI(text string, found func(v any)) error {
	start := value.Position{File: s.path}
	p := &iniParser{source: s, found: found, at: start, group: s.inv.ungrouped, kind: "hosts", undeclared: map[string]*forwardUse{}}
	for line := range strings.Lines(text) {
		p.at.Line++
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		name, kind, isHeader := parseHeader(line)
		if isHeader {
			if err := p.closeSection(); err != nil {
				return err
			}
		}
		var err error
		if isHeader {
			err = p.openSection(name, kind)
		} else {
			err = p.entry(line)
		}
		if err != nil {
			return p.at.Errorf("%w", err)
		}
	}
	return errors.Join(p.closeSection(), p.checkDeclared())
}

func parseHeader(line string) (name, kind string, ok bool) {
	if line[0] != '[' {
		return "", "", false
	}
	inside, after, closed := strings.Cut(line[1:], "]")
	name, kind, hasKind := strings.Cut(inside, ":")
	if !hasKind {
		kind = "hosts"
	}
	return name, kind, closed && name != "" && isBlank(after) && !strings.ContainsFunc(inside, unicode.IsSpace)
}

func isBlank(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || text[0] == '#' || text[0] == ';'
}

func (p *iniParser) openSection(name, kind string) error {
	if kind != "hosts" && kind != "vars" && kind != "children" {
		return fmt.Errorf("Section [%s:%s] has unknown type: %s. Use vars or children", name, kind, kind)
	}
	if kind == "vars" && p.inv.findGroup(name) == nil && p.undeclared[name] == nil {
		p.undeclared[name] = &forwardUse{line: p.at.Line}
	}
	p.group = p.inv.ensureGroup(name)
	p.kind = kind
	p.vars = value.NewDict(0)
	if use := p.undeclared[name]; use != nil && kind != "vars" {
		delete(p.undeclared, name)
		for _, parent := range use.parents {
			if err := p.inv.link(parent, p.group); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *iniParser) closeSection() error { return p.group.addVars(p.vars) }

func (p *iniParser) checkDeclared() error {
	var name string
	var first *forwardUse
	for other, use := range p.undeclared {
		if first == nil || use.line < first.line {
			name, first = other, use
		}
	}
	if first == nil {
		return nil
	}
	at := value.Position{File: p.path, Line: first.line}
	if first.parents == nil {
		return at.Errorf("Section [%s:vars] not valid for undefined group '%s': add a line [%s]", name, name, name)
	}
	return at.Errorf("Section [%s:children] includes undefined group '%s': add a line [%s]", first.parents[0].name, name, name)
}

func (p *iniParser) entry(line string) error {
	switch {
	case line[0] == '[' && line[len(line)-1] == ']':
		return fmt.Errorf("Invalid section entry: '%s'. A group's name has no spaces or colons", line)
	case p.kind == "hosts":
		return p.hostLine(line)
	case p.kind == "children":
		return p.childLine(line)
	}
	name, text, ok := strings.Cut(line, "=")
	if !ok {
		return errors.New("Expected key=value in a :vars section")
	}
	p.setVar(p.vars, strings.TrimSpace(name), strings.TrimSpace(text))
	return nil
}

func (p *iniParser) setVar(vars *value.Dict, name, text string) {
	v := parseLiteral(text, func(text string) any {
		if !strings.HasPrefix(name, "ansible_") { // addresses and passwords are never conditions
			p.inv.options.Files.Vouch(text)
		}
		return value.Authored(text, p.at)
	})
	p.found(v)
	vars.SetAt(name, v, p.at)
}

func (p *iniParser) childLine(line string) error {
	name := strings.Fields(line)[0]
	if strings.ContainsAny(name, ":]") || !isBlank(line[len(name):]) {
		return fmt.Errorf("Expected group name, got: %s", line)
	}
	if child := p.inv.findGroup(name); child != nil {
		return p.inv.link(p.group, child)
	}
	if p.undeclared[name] == nil {
		p.undeclared[name] = &forwardUse{line: p.at.Line}
	}
	p.undeclared[name].parents = append(p.undeclared[name].parents, p.group)
	return nil
}

func (p *iniParser) hostLine(line string) error {
	fields, err := splitHostLine(line)
	if err != nil {
		return err
	}
	pattern := fields[0]
	if pattern == "---" || strings.HasSuffix(pattern, ":") && !isIP(pattern) {
		return fmt.Errorf("Invalid host pattern '%s': this looks like YAML, which needs a name that ends in .yml", pattern)
	}
	var vars *value.Dict
	if len(fields) > 1 {
		vars = value.NewDict(len(fields) - 1)
	}
	for i, field := range fields[1:] {
		name, text, ok := strings.Cut(field, "=")
		if !ok {
			// The word is not shown: it may be the rest of a password.
			return fmt.Errorf("Expected key=value host variable assignment in word %d. Quote a value that has spaces", i+2)
		}
		p.setVar(vars, name, text)
	}
	return p.addHosts(p.group, pattern, vars, p.at)
}

// splitHostLine splits as a shell does, except that a comment may start in the
// middle of a word.
func splitHostLine(line string) ([]string, error) {
	if !strings.ContainsAny(line, `"'\#`) {
		return strings.Fields(line), nil
	}
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && quote != '\'':
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote == 0 && c == '#':
			line = line[:i]
		}
	}
	return words.Split(line)
}

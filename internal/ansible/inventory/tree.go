package inventory

import (
	"fmt"

	"example.com/drover/internal/lang/value"
)

// FromData builds an inventory from a dict shaped like a YAML inventory: each
// group's name leads to a dict of hosts, vars and children.
func FromData(groups *value.Dict, options Options) (*Inventory, error) {
	inv := New(options)
	s := &source{inv: inv, origin: originVars(nil, nil)}
	if err := s.parseTree(groups, nil); err != nil {
		return nil, err
	}
	return inv, inv.reconcile()
}

// parseTree adds groups, as children of parent unless that is nil.
func (s *source) parseTree(groups *value.Dict, parent *group) error {
	for key, body := range groups.All() {
		name := value.Str(key)
		at := groups.PositionOf(name)
		sections, isDict := body.(*value.Dict)
		if !isDict && body != nil {
			return at.Errorf("the group %s must be a dictionary of hosts, vars and children, not a %s", name, value.TypeName(body))
		}
		if name == "" || key == nil {
			return at.Errorf("%w", errNoGroupName)
		}
		g := s.inv.ensureGroup(name)
		if parent != nil {
			if err := s.inv.link(parent, g); err != nil {
				return at.Errorf("%w", err)
			}
		}
		for section, v := range sections.Fields() {
			if err := s.parseSection(g, section, v, sections.PositionOf(section)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *source) parseSection(g *group, section string, v any, at value.Position) error {
	if section != "hosts" && section != "vars" && section != "children" {
		return at.Errorf("the group %s has the unexpected key %s: put it under hosts, vars or children", g.name, section)
	}
	entries, isDict := v.(*value.Dict)
	if name, isText := asName(v); isText {
		entries = value.NewDict(1)
		entries.SetAt(name, nil, at)
	} else if !isDict && v != nil {
		return at.Errorf("Invalid %q entry for %q group, requires a dictionary, found a %s. Write each entry as NAME:", section, g.name, value.TypeName(v))
	}
	switch section {
	case "vars":
		return g.addVars(entries)
	case "children":
		return s.parseTree(entries, g)
	}
	for key, body := range entries.All() {
		at := entries.PositionOf(value.Str(key))
		if err := s.parseHost(g, key, body, at); err != nil {
			return at.Errorf("%w", err)
		}
	}
	return nil
}

// asName returns the text of a name. Names are never templates, so braces in one are literal.
func asName(v any) (name string, isText bool) {
	if template, ok := v.(*value.Template); ok {
		return template.Text, true
	}
	name, isText = v.(string)
	return name, isText
}

func (s *source) parseHost(g *group, key, body any, at value.Position) error {
	pattern, isText := asName(key)
	if !isText {
		return fmt.Errorf("Host pattern %s must be a string: put it in quotes", value.Str(key))
	}
	vars, isDict := body.(*value.Dict)
	if !isDict && value.Truthy(body) {
		return fmt.Errorf("the variables of %s must be a dictionary, not a %s", pattern, value.TypeName(body))
	}
	return s.addHosts(g, pattern, vars, at)
}

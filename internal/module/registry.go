package module

import (
	"maps"
	"slices"
	"strings"
)

// Registry finds modules by name. It is not changed once it is in use.
type Registry struct {
	byName   map[string]*Module
	families map[string]bool
}

// NewRegistry returns a registry of the given modules.
func NewRegistry(modules ...*Module) *Registry {
	r := &Registry{byName: map[string]*Module{}, families: map[string]bool{}}
	r.Add(modules...)
	return r
}

// Add registers modules, replacing any of the same name.
func (r *Registry) Add(modules ...*Module) {
	for _, m := range modules {
		r.byName[m.Name] = m
		if family, _, found := strings.Cut(m.Name, "."); found {
			r.families[family] = true
		}
		for _, alias := range m.Aliases {
			r.byName[alias] = m
		}
	}
}

// With returns a registry that has some more modules. r stays as it is.
func (r *Registry) With(modules ...*Module) *Registry {
	if len(modules) == 0 {
		return r
	}
	wider := &Registry{byName: maps.Clone(r.byName), families: maps.Clone(r.families)}
	wider.Add(modules...)
	return wider
}

// Find returns the module with a short or fully qualified name, or nil.
func (r *Registry) Find(name string) *Module { return r.byName[ShortName(name)] }

// HasFamily reports whether there is a function or state whose name begins with family and a dot.
func (r *Registry) HasFamily(family string) bool { return r.families[family] }

// All returns the modules that users call, sorted by name. It leaves out those whose names begin with
// "_", which only the controller calls.
func (r *Registry) All() []*Module {
	var all []*Module
	for _, name := range slices.Sorted(maps.Keys(r.byName)) {
		if m := r.byName[name]; name == m.Name && !strings.HasPrefix(name, "_") {
			all = append(all, m)
		}
	}
	return all
}

// ShortName drops the collection from the name of one of Ansible's own modules.
func ShortName(name string) string {
	if short, ok := strings.CutPrefix(name, "ansible.builtin."); ok {
		return short
	}
	return strings.TrimPrefix(name, "ansible.legacy.")
}

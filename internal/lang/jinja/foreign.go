package jinja

import (
	"fmt"
	"strings"
)

// Foreign supplies filters and tests from outside the environment. kind is
// "filter" or "test". It must be safe for concurrent use.
type Foreign interface {
	// Overrides reports whether a plugin replaces the built-in one of that name. It is called for
	// every name in every template, so it must be quick.
	Overrides(kind, name string) bool
	// Version returns a comparable value that changes whenever the answers of Overrides may.
	Version() any
	// Find is called only for a plugin that is about to be used or checked. If there is none, its
	// error wraps notFound.
	Find(kind, name string, notFound error) (*Filter, error)
}

// unqualified drops the collection from the name of a built-in plugin.
func unqualified(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, "ansible.builtin."), "ansible.legacy.")
}

func (e *Environment) filter(name string) (*Filter, error) { return e.plugin("filter", name) }
func (e *Environment) test(name string) (*Filter, error)   { return e.plugin("test", name) }

// own returns a built-in filter or test, or nil. The compiler binds only these; others are found when they run.
func (e *Environment) own(kind, name string) *Filter {
	plugins := e.filters
	if kind == "test" {
		plugins = e.tests
	}
	plugin := plugins[unqualified(name)]
	if plugin != nil && e.options.Foreign != nil && e.options.Foreign.Overrides(kind, name) {
		return nil
	}
	return plugin
}

func (e *Environment) plugin(kind, name string) (*Filter, error) {
	if plugin := e.own(kind, name); plugin != nil {
		return plugin, nil
	}
	notFound := fmt.Errorf("No %s named '%s'", kind, name)
	if e.options.Foreign == nil {
		return nil, notFound
	}
	return e.options.Foreign.Find(kind, name, notFound)
}

func (e *Environment) foreignVersion() any {
	if e.options.Foreign == nil {
		return nil
	}
	return e.options.Foreign.Version()
}

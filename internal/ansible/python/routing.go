package python

import (
	"path/filepath"
	"strings"
	"sync"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/value"
)

// Runtime returns a collection's meta/runtime.yml, or nil.
func (l *Library) Runtime(playbookDir, collection string) *value.Dict {
	var path string
	if collection != Builtin {
		if dir := l.CollectionDir(playbookDir, collection); dir != "" {
			path = filepath.Join(dir, "meta", "runtime.yml")
		}
	} else if ansible, err := l.Ansible(); err == nil {
		path = filepath.Join(ansible.Dir, "config", "ansible_builtin_runtime.yml")
	}
	if path == "" {
		return nil
	}
	load, _ := l.runtimes.LoadOrStore(path, sync.OnceValue(func() *value.Dict {
		data, _ := loader.NewLoader(nil, nil).LoadVars(path) // it is optional
		return data
	}))
	return load.(func() *value.Dict)()
}

// Route is a plugin's entry in its collection's plugin_routing.
type Route struct {
	// Redirect is the full name of the plugin that stands in for it.
	Redirect string
	// ActionPlugin is the action plugin that a module needs.
	ActionPlugin string
	// Removed and Deprecated are messages for the user, or empty.
	Removed, Deprecated string
}

// Route returns what a collection says of a plugin. kind is the name of its
// folder, such as modules or module_utils.
func (l *Library) Route(playbookDir, collection, kind, name string) Route {
	entry := l.Runtime(playbookDir, collection).Dict("plugin_routing").Dict(kind).Dict(name)
	notice := func(key, state string) string {
		if entry.Dict(key) == nil {
			return ""
		}
		return strings.TrimSpace(collection + "." + name + " has been " + state + ". " + entry.Dict(key).Text("warning_text"))
	}
	return Route{
		Redirect: entry.Text("redirect"), ActionPlugin: entry.Text("action_plugin"),
		Removed: notice("tombstone", "removed"), Deprecated: notice("deprecation", "deprecated"),
	}
}

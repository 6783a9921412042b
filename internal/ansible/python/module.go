package python

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/python/payload"
)

// commonMarker is how the oldest modules ask for Ansible's library.
var commonMarker = regexp.MustCompile(`(?m)^# ?<<INCLUDE_ANSIBLE_MODULE_COMMON>>`)

// NeedsAnsible reports whether a module's source is written with Ansible's Python library.
func NeedsAnsible(source []byte) bool {
	return payload.UsesAnsible(source) || bytes.Contains(source, []byte("<<INCLUDE_ANSIBLE_MODULE_COMMON>>"))
}

// Pack returns what a host needs to run the module in file, whose content is source.
func (l *Library) Pack(playbookDir, file string, source []byte) (*payload.Payload, error) {
	ansible, err := l.Ansible()
	if err != nil {
		return nil, fmt.Errorf("%s is written with Ansible's Python library, and %w", file, err)
	}
	utils := slices.Concat(
		[]string{filepath.Join(playbookDir, "module_utils")},
		l.Places().Folders("module_utils", l.Config.ModuleUtils),
		[]string{filepath.Join(ansible.Dir, "module_utils")},
	)
	packed, err := payload.Build(payload.Sources{
		Version: ansible.Version, Utils: utils,
		Collection: func(name string) string { return l.CollectionDir(playbookDir, name) },
		Redirect: func(collection, name string) string {
			return l.Route(playbookDir, collection, "module_utils", name).Redirect
		},
	}, importName(file, ansible.Dir), commonMarker.ReplaceAllLiteral(source, []byte("from ansible.module_utils.basic import *")))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return packed, nil
}

var inCollection = regexp.MustCompile(`/(ansible_collections/\w+/\w+/plugins/modules/[^.]+)\.py$`)

// importName returns the name that makes a module's relative imports work.
func importName(file, ansibleDir string) string {
	if match := inCollection.FindStringSubmatch(file); match != nil {
		return strings.ReplaceAll(match[1], "/", ".")
	}
	name := strings.ReplaceAll(strings.TrimSuffix(filepath.Base(file), ".py"), ".", "_")
	if filepath.Dir(file) == filepath.Join(ansibleDir, "modules") {
		return "ansible.modules." + name
	}
	return "ansible.legacy." + name
}

// Module is what one collection has under a module's name. It may be nothing.
type Module struct {
	Route
	// Path is the module's file.
	Path string
}

// Module looks a module up in a collection, which may be Builtin.
func (l *Library) Module(playbookDir, collection, name string) Module {
	modules, actions := l.moduleDirs(playbookDir, collection)
	relative := strings.ReplaceAll(name, ".", "/")
	if modules == "" || strings.Contains(name, "/") || !filepath.IsLocal(relative) {
		return Module{}
	}
	var found Module
	found.Path = moduleFile(filepath.Join(modules, relative))
	if found.Path == "" || collection != Builtin {
		found.Route = l.Route(playbookDir, collection, "modules", name)
	}
	if action := filepath.Join(actions, relative+".py"); loader.Exists(action) {
		found.ActionPlugin = action
	} else if found.ActionPlugin == "" && collection != Builtin {
		found.ActionPlugin = l.Route(playbookDir, collection, "action", name).Redirect
	}
	return found
}

func (l *Library) moduleDirs(playbookDir, collection string) (modules, actions string) {
	if collection != Builtin {
		if dir := l.CollectionDir(playbookDir, collection); dir != "" {
			return filepath.Join(dir, "plugins", "modules"), filepath.Join(dir, "plugins", "action")
		}
	} else if ansible, err := l.Ansible(); err == nil {
		return filepath.Join(ansible.Dir, "modules"), filepath.Join(ansible.Dir, "plugins", "action")
	}
	return "", ""
}

// moduleFile returns the file whose path is stem with any extension that a module may have, or "".
func moduleFile(stem string) string {
	if loader.Exists(stem + ".py") {
		return stem + ".py"
	}
	return ListModules(filepath.Dir(stem), 1)[filepath.Base(stem)]
}

// Lacking takes a "not found" error for name. If name's collection is not installed, it adds how to install it.
func (l *Library) Lacking(err error, name string) error {
	collection, _, ok := playbook.SplitCollection(name)
	if ok && collection != Builtin && collection != "ansible.legacy" && l.CollectionDir("", collection) == "" {
		return fmt.Errorf("%w: the collection %s is not installed (`ansible-galaxy collection install %s`)", err, collection, collection)
	}
	return err
}

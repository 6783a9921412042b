// Package payload packs a Python module for a host: the module, the
// module_utils that it imports, and a launcher. It reads imports from the
// source, and so starts no Python.
package payload

import (
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/protocol/wire"
)

//go:embed launch.py
var launcher []byte

const (
	coreUtils   = "ansible.module_utils"
	collections = "ansible_collections"
)

// implied is what Ansible's library loads by computed names, in the versions that have it.
var implied = []string{
	coreUtils + ".basic",
	coreUtils + "._internal._ansiballz._loader",
	coreUtils + "._internal._json._profiles._module_legacy_c2m",
	coreUtils + "._internal._json._profiles._module_legacy_m2c",
}

// Sources says where imports are found.
type Sources struct {
	// Version is ansible-core's.
	Version string
	// Utils are the folders that make up ansible.module_utils. The first to have a name wins.
	Utils []string
	// Collection returns the folder of a collection, or "".
	Collection func(name string) string
	// Redirect returns the new name, as namespace.collection.name, of module_utils that a collection
	// has moved, or "".
	Redirect func(collection, name string) string
}

// Payload is a tree of files that Python can run as a folder.
type Payload struct {
	// Module is the name under which the module is imported.
	Module string
	// Files has the content for each relative path.
	Files map[string][]byte
}

// Paths returns the paths of the files, sorted.
func (p *Payload) Paths() []string { return slices.Sorted(maps.Keys(p.Files)) }

// Declares reports whether the module seems to have an option, of its own or
// among those that it shares with others.
func (p *Payload) Declares(option string) bool {
	name := regexp.QuoteMeta(option)
	declaration := regexp.MustCompile(`\b` + name + `['"]?\s*[=:]\s*(dict\(|\{)|aliases['"]?\s*[=:]\s*[\[(][^\])]*['"]` + name + `['"]`)
	for _, content := range p.Files {
		if declaration.Match(content) {
			return true
		}
	}
	return false
}

// UsesAnsible reports whether a module's source needs Ansible's Python library.
func UsesAnsible(source []byte) bool {
	const pkg = collections + ".namespace.name.plugins.modules" // for relative imports
	return slices.ContainsFunc(imports(string(source), pkg), func(name string) bool {
		return strings.HasPrefix(name, coreUtils) || strings.HasPrefix(name, collections+".")
	})
}

// Build packs the module whose source is given, to be imported as name. An import
// that is found nowhere is left for the host to report, since it may be optional.
func Build(sources Sources, name string, source []byte) (*Payload, error) {
	b := &builder{Sources: sources, seen: map[string]bool{}, pending: slices.Clone(implied), files: map[string][]byte{
		"__main__.py":         launcher,
		"ansible/__init__.py": fmt.Appendf(nil, "__version__ = %q\n", sources.Version),
	}}
	b.add(name, false, source)
	for len(b.pending) > 0 {
		next := b.pending[0]
		b.pending = b.pending[1:]
		if err := b.visit(next); err != nil {
			return nil, err
		}
		if len(b.files) > wire.MaxPythonFiles || b.size > wire.MaxPythonBytes {
			return nil, fmt.Errorf("the module and its imports pass the limit of %d files or %d MiB", wire.MaxPythonFiles, wire.MaxPythonBytes>>20)
		}
	}
	b.fillPackages()
	return &Payload{Module: name, Files: b.files}, nil
}

type builder struct {
	Sources
	files   map[string][]byte
	size    int
	seen    map[string]bool
	pending []string
}

func (b *builder) add(name string, isPackage bool, source []byte) {
	path := strings.ReplaceAll(name, ".", "/") + ".py"
	pkg := parent(name)
	if isPackage {
		path, pkg = strings.TrimSuffix(path, ".py")+"/__init__.py", name
	}
	b.files[path] = source
	b.size += len(source)
	b.pending = append(b.pending, imports(string(source), pkg)...)
}

// visit adds the module_utils of that name, and the packages around them.
func (b *builder) visit(name string) error {
	collection, relative, roots := b.locate(name)
	if b.seen[name] || relative == "" {
		return nil
	}
	b.seen[name] = true
	b.pending = append(b.pending, parent(name))
	isFolder := false
	for _, root := range roots {
		path := filepath.Join(root, strings.ReplaceAll(relative, ".", "/"))
		for _, file := range []string{filepath.Join(path, "__init__.py"), path + ".py"} {
			if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
				source, err := os.ReadFile(file)
				b.add(name, file != path+".py", source)
				return err
			}
		}
		isFolder = isFolder || loader.Exists(path)
	}
	switch {
	case isFolder:
		b.add(name, true, nil)
	case !b.isAttribute(name):
		b.redirect(name, collection, relative)
	}
	return nil
}

// isAttribute reports whether name must be an attribute of a module, or of one of Ansible's own
// packages. Such a name has no redirect, which saves reading the redirects.
func (b *builder) isAttribute(name string) bool {
	for outer := parent(name); ; outer = parent(outer) {
		collection, relative, roots := b.locate(outer)
		if relative == "" {
			return false
		}
		for _, root := range roots {
			path := filepath.Join(root, strings.ReplaceAll(relative, ".", "/"))
			if loader.Exists(path+".py") || collection == "ansible.builtin" && loader.Exists(filepath.Join(path, "__init__.py")) {
				return true
			}
		}
	}
}

// redirect adds a stub package under name that imports its replacement.
func (b *builder) redirect(name, collection, relative string) {
	target := b.Redirect(collection, relative)
	parts := strings.SplitN(target, ".", 3)
	switch {
	case len(parts) < 3:
		return
	case parts[0]+"."+parts[1] == "ansible.builtin":
		target = coreUtils + "." + parts[2]
	case parts[0] != collections:
		target = strings.Join([]string{collections, parts[0], parts[1], "plugins.module_utils", parts[2]}, ".")
	}
	b.add(name, true, fmt.Appendf(nil, "import sys\nimport %s as moved\nsys.modules[__name__] = moved\n", target))
}

// locate returns the collection whose module_utils name is among, its name within
// them, and the folders that hold them. relative is "" for any other name.
func (b *builder) locate(name string) (collection, relative string, roots []string) {
	if relative, ok := strings.CutPrefix(name, coreUtils+"."); ok {
		return "ansible.builtin", relative, b.Utils
	}
	parts := strings.SplitN(name, ".", 6)
	if len(parts) < 6 || parts[0] != collections || parts[3] != "plugins" || parts[4] != "module_utils" {
		return "", "", nil
	}
	collection = parts[1] + "." + parts[2]
	if dir := b.Collection(collection); dir != "" {
		roots = []string{filepath.Join(dir, "plugins", "module_utils")}
	}
	return collection, parts[5], roots
}

// fillPackages makes every folder a regular package, so that an Ansible which
// is installed on the host cannot take its place.
func (b *builder) fillPackages() {
	for _, path := range slices.Collect(maps.Keys(b.files)) {
		for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
			if _, found := b.files[dir+"/__init__.py"]; !found {
				b.files[dir+"/__init__.py"] = nil
			}
		}
	}
}

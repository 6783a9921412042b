package taskexec

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/ansible/action"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/python"
	"example.com/drover/internal/module"
)

// Catalogue finds what a module's name stands for. It is safe for concurrent use.
type Catalogue struct {
	// Modules describes everything that is built in.
	Modules *module.Registry
	// Library has everything else.
	Library *python.Library

	actions   map[*module.Module]*action.Action
	folders   sync.Map // path to func() map[string]string
	found     sync.Map // search to Found
	originals sync.Map // originalKey to func() Found
}

// NewCatalogue returns a catalogue that adds the controller's actions to the
// modules of hosts.
func NewCatalogue(onHosts *module.Registry, library *python.Library) *Catalogue {
	c := &Catalogue{Modules: onHosts, Library: library, actions: map[*module.Module]*action.Action{}}
	for _, a := range slices.Concat(action.Actions(), directives()) {
		c.Modules.Add(a.Module)
		c.actions[a.Module] = a
	}
	return c
}

// gives returns what a run takes from the results of a module.
func (c *Catalogue) gives(name string) action.Output {
	if a := c.actions[c.Modules.Find(name)]; a != nil {
		return a.Gives
	}
	return action.Facts
}

// Found is a module. Either Builtin or Program is set.
type Found struct {
	Builtin *module.Module
	// Action is Builtin's half on the controller, if it has one.
	Action *action.Action
	// Program is the path of a module that is not built in.
	Program string
	// Deprecated is what its collection has to say against using it.
	Deprecated string
}

func (f Found) exists() bool { return f.Builtin != nil || f.Program != "" }

// search is all that decides what a name means.
type search struct {
	name        string
	collections string // separated by spaces
	baseDir     string
	places      *python.Places
	// noBuiltin looks for the Python original of a module that is built in.
	noBuiltin bool
}

func (c *Catalogue) search(name string, frame *playbook.Frame, baseDir string) search {
	return search{name: name, collections: strings.Join(frame.Collections, " "), baseDir: baseDir, places: c.Library.Places()}
}

// Find returns the module that name means in frame. As in Ansible, one in a
// library hides a built-in one, unless that is named with its collection.
func (c *Catalogue) Find(name string, frame *playbook.Frame, baseDir string) (Found, error) {
	s := c.search(name, frame, baseDir)
	if found, ok := c.found.Load(s); ok {
		return found.(Found), nil
	}
	found, err := c.find(s)
	if err != nil {
		return Found{}, err
	}
	if !found.exists() {
		return found, c.unresolved(name)
	}
	c.found.Store(s, found)
	return found, nil
}

func (c *Catalogue) unresolved(name string) error {
	err := fmt.Errorf("couldn't resolve module/action '%s': it is not built in (`drover doc` lists those that are), nor in a library folder", name)
	if _, noAnsible := c.Library.Ansible(); noAnsible != nil {
		err = fmt.Errorf("%w (one in Python needs Ansible, and %w)", err, noAnsible)
	} else {
		err = c.Library.Lacking(err, name)
	}
	short := strings.TrimPrefix(name, python.Builtin+".")
	for _, m := range c.Modules.All() {
		if oneTypoApart(short, m.Name) {
			return fmt.Errorf("%w; did you mean '%s'?", err, m.Name)
		}
	}
	return err
}

// oneTypoApart reports whether a letter was added, left out, mistyped, or swapped with the next.
func oneTypoApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) == 1
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
	return swapped || a[1:] == b || a == b[1:] || a[1:] == b[1:]
}

func (c *Catalogue) builtin(s search, name string) Found {
	if s.noBuiltin {
		return Found{}
	}
	m := c.Modules.Find(name)
	return Found{Builtin: m, Action: c.actions[m]}
}

// find returns nothing, and no error, for a name that it does not know.
func (c *Catalogue) find(s search) (Found, error) {
	name, isLegacy := strings.CutPrefix(s.name, "ansible.legacy.")
	if _, _, isFull := playbook.SplitCollection(name); isFull {
		return c.follow(s, name, nil)
	}
	if path := c.own(s, "action_plugins", c.Library.Config.ActionPlugins, name+".py"); path != "" {
		return Found{}, needsAction(s.name, path)
	}
	builtin := c.builtin(s, name)
	if builtin.Action != nil || builtin.Builtin.IsFunction() {
		return builtin, nil
	}
	for collection := range strings.FieldsSeq(s.collections) {
		if isLegacy || collection == python.Builtin || collection == "ansible.legacy" {
			break
		}
		if found, err := c.follow(s, collection+"."+name, nil); found.exists() || err != nil {
			return found, err
		}
	}
	if path := c.own(s, "library", c.Library.Config.Library, name); path != "" {
		return Found{Program: path}, nil
	}
	return c.follow(s, python.Builtin+"."+name, nil)
}

// follow finds a module by its full name, through the redirects of collections.
func (c *Catalogue) follow(s search, name string, trail []string) (Found, error) {
	if builtin := c.builtin(s, name); builtin.exists() {
		return builtin, nil
	}
	collection, short, _ := playbook.SplitCollection(name)
	m := c.Library.Module(s.baseDir, collection, short)
	_, _, isRedirected := playbook.SplitCollection(m.Redirect)
	switch {
	case m.Removed != "":
		return Found{}, fmt.Errorf("couldn't resolve module/action '%s': %s", s.name, m.Removed)
	case slices.Contains(trail, name):
		return Found{}, fmt.Errorf("couldn't resolve module/action '%s': its redirects go round in a circle: %s", s.name, strings.Join(trail, ", "))
	case isRedirected:
		found, err := c.follow(s, m.Redirect, append(trail, name))
		if !found.exists() && err == nil {
			err = c.Library.Lacking(fmt.Errorf("couldn't resolve module/action '%s', which is now %s", s.name, m.Redirect), m.Redirect)
		}
		if m.Deprecated != "" {
			found.Deprecated = m.Deprecated
		}
		return found, err
	case m.ActionPlugin != "":
		return Found{}, needsAction(s.name, m.ActionPlugin)
	}
	return Found{Program: m.Path, Deprecated: m.Deprecated}, nil
}

func needsAction(name, plugin string) error {
	const hint = "use another module, or run this task with Ansible"
	return fmt.Errorf("%s does part of its work in an action plugin (%s), and Drover runs none: %s", name, plugin, hint)
}

// own returns the file called name in the user's own folders of one kind, or "".
func (c *Catalogue) own(s search, folder string, configured []string, name string) string {
	for _, dir := range slices.Insert(s.places.Folders(folder, configured), 0, filepath.Join(s.baseDir, folder)) {
		list, _ := c.folders.LoadOrStore(dir, sync.OnceValue(func() map[string]string { return python.ListModules(dir, 2) }))
		if path := list.(func() map[string]string)()[name]; path != "" {
			return path
		}
	}
	return ""
}

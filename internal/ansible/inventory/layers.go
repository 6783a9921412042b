package inventory

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"example.com/drover/internal/lang/value"
)

// Layer is a set of variables from one place. Source names the kind of place,
// such as "inventory group web"; Vars knows the file and lines.
type Layer struct {
	Source string
	Vars   *value.Dict
}

// Layers returns the variables of host, lowest precedence first, with those in
// group_vars and host_vars beside each source and in each of playbookDirs.
// They include inventory_file and inventory_dir.
func (inv *Inventory) Layers(host *Host, playbookDirs []string) ([]Layer, error) {
	dirs, err := inv.openVarsDirs(playbookDirs)
	if err != nil {
		return nil, err
	}
	return inv.appendLayers(make([]Layer, 0, 8), host, dirs)
}

func (inv *Inventory) appendLayers(layers []Layer, host *Host, dirs []*varsDir) (_ []Layer, err error) {
	inv.mu.RLock()
	groups := inv.groupsOf(host)
	inv.mu.RUnlock()

	// Only loading changes a group's variables, so they need no lock.
	layers = append(layers, inv.all.vars...)
	for _, g := range groups {
		layers = append(layers, g.vars...)
	}
	for _, tier := range [][]*group{{inv.all}, groups} {
		for _, dir := range dirs {
			for _, g := range tier {
				if layers, err = dir.groups.appendTo(layers, g.name); err != nil {
					return nil, err
				}
			}
		}
	}
	return inv.appendHostLayers(layers, host, dirs)
}

func (inv *Inventory) appendHostLayers(layers []Layer, host *Host, dirs []*varsDir) (_ []Layer, err error) {
	inv.mu.RLock()
	layers = host.appendOwnLayers(layers)
	inv.mu.RUnlock()
	for _, dir := range dirs {
		if layers, err = dir.hosts.appendTo(layers, host.Name); err != nil {
			return nil, err
		}
	}
	return layers, nil
}

func (h *Host) appendOwnLayers(layers []Layer) []Layer {
	if h.origin != nil {
		layers = append(layers, Layer{"inventory source", h.origin})
	}
	layers = append(layers, h.vars...)
	if h.added != nil {
		layers = append(layers, Layer{"add_host", h.added})
	}
	return layers
}

// varsDir is the group_vars and host_vars of one folder. Each is listed once,
// and a file in it is read when a host first needs it.
type varsDir struct{ groups, hosts varsIndex }

type varsIndex map[string]func() ([]Layer, error)

func (index varsIndex) appendTo(layers []Layer, name string) ([]Layer, error) {
	load := index[name]
	if load == nil {
		return layers, nil
	}
	more, err := load()
	return append(layers, more...), err
}

func (inv *Inventory) openVarsDirs(playbookDirs []string) ([]*varsDir, error) {
	dirs := make([]*varsDir, 0, len(inv.sourceDirs)+len(playbookDirs))
	for _, bases := range [][]string{inv.sourceDirs, playbookDirs} {
		for _, base := range bases {
			open, ok := inv.varsDirs.Load(base)
			if !ok {
				open, _ = inv.varsDirs.LoadOrStore(base, sync.OnceValues(func() (*varsDir, error) {
					groups, groupsErr := inv.indexVars(base, "group_vars")
					hosts, hostsErr := inv.indexVars(base, "host_vars")
					return &varsDir{groups, hosts}, errors.Join(groupsErr, hostsErr)
				}))
			}
			dir, err := open.(func() (*varsDir, error))()
			if err != nil {
				return nil, err
			}
			// A playbook beside its inventory would list every file twice.
			dirs = append(slices.DeleteFunc(dirs, func(d *varsDir) bool { return d == dir }), dir)
		}
	}
	return dirs, nil
}

// indexVars finds each name's entry. Only the first of NAME, NAME.yml,
// NAME.yaml and NAME.json counts.
func (inv *Inventory) indexVars(base, kind string) (varsIndex, error) {
	dir := filepath.Join(base, kind)
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	index := varsIndex{}
	for _, ext := range append([]string{""}, inv.Config().YAMLExtensions...) {
		for _, entry := range entries {
			if name, ok := strings.CutSuffix(entry.Name(), ext); ok && index[name] == nil {
				index[name] = sync.OnceValues(func() ([]Layer, error) {
					return inv.readVars(filepath.Join(dir, entry.Name()), kind+"/"+name)
				})
			}
		}
	}
	return index, err
}

func (inv *Inventory) readVars(path, label string) (layers []Layer, err error) {
	files, err := inv.options.Files.LoadVarsTree(path, inv.Config().YAMLExtensions)
	for _, vars := range files {
		layers = append(layers, Layer{label, vars})
	}
	return layers, err
}

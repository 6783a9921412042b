package inventory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/sys/passwd"
)

// Load reads sources in order: files, programs, folders and lists such as
// "a,b,". With none it reads those of the configuration.
//
// A source that is missing or has a fault is an error, in a folder too: without
// the file that defines frozen, web:!frozen would be all of web. Only the default
// source, which nobody named, may be absent.
func Load(ctx context.Context, sources []string, options Options) (*Inventory, error) {
	inv := New(options)
	cfg := inv.Config()
	namedBy := ""
	if len(sources) == 0 {
		sources, namedBy = cfg.Inventory, cfg.Origin("DEFAULT_HOST_LIST")
		if namedBy == "" && !cfg.AnyUnparsedIsFailed {
			sources = slices.DeleteFunc(slices.Clone(sources), isAbsent)
		}
	}
	for _, name := range sources {
		err := inv.loadSource(ctx, name)
		if errors.Is(err, errMissing) && namedBy != "" {
			return nil, fmt.Errorf("%s: %w", namedBy, err)
		}
		if err != nil {
			return nil, err
		}
	}
	switch {
	case !inv.parsed && cfg.UnparsedIsFailed:
		return nil, errors.New("No inventory was parsed: check -i and the inventory setting")
	case !inv.parsed && cfg.UnparsedWarning:
		inv.warnf("No inventory was parsed, only implicit localhost is available")
	}
	return inv, inv.reconcile()
}

var errMissing = errors.New("it does not exist. Correct its name, or leave it out")

func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (inv *Inventory) loadSource(ctx context.Context, name string) error {
	if name == "" {
		return errors.New("an inventory source has an empty name: give a file, a folder, or hosts with commas")
	}
	path, err := filepath.Abs(passwd.ExpandHome(name))
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	switch {
	case err != nil && strings.Contains(name, ","):
		return inv.loadHostList(name)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("Unable to parse %s as an inventory source: %w", path, errMissing)
	case err != nil:
		return err
	}
	dir := path
	if !info.IsDir() {
		dir = filepath.Dir(path)
	}
	inv.sourceDirs = append(slices.DeleteFunc(inv.sourceDirs, func(d string) bool { return d == dir }), dir)
	return inv.loadPath(ctx, path, nil)
}

func (inv *Inventory) loadHostList(list string) error {
	ranges := inv.listsHaveRanges()
	if err := inv.require("host_list", list); err != nil && !ranges {
		return err
	}
	inv.parsed = true
	// Ansible has this text, not null, for the folder of a list.
	s := &source{inv: inv, origin: originVars(list, "None")}
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if item == "" {
			continue
		}
		var err error
		if ranges {
			err = s.addHosts(inv.ungrouped, item, nil, s.start())
		} else {
			name, port := SplitPort(item)
			err = s.addNamed(inv.ungrouped, []string{name}, portVars(port, s.start()), nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// loadPath reads a file or folder that lies within the folders above.
func (inv *Inventory) loadPath(ctx context.Context, path string, above []fs.FileInfo) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.IsDir():
		inv.parsed = true
		s := &source{inv: inv, path: path, origin: originVars(path, filepath.Dir(path))}
		return s.parseFile(ctx, info.Mode())
	}
	if err := loader.CheckNesting(path, info, above); err != nil {
		return err
	}
	return inv.loadFolder(ctx, path, append(above, info))
}

func (inv *Inventory) loadFolder(ctx context.Context, dir string, above []fs.FileInfo) error {
	names, err := inv.sourcesIn(dir)
	if err != nil {
		return err
	}
	if len(names) == 0 && len(above) == 1 && inv.Config().AnyUnparsedIsFailed {
		return fmt.Errorf("Unable to parse %s as an inventory source: the folder has none in it", dir)
	}
	for _, name := range names {
		if err := inv.loadPath(ctx, filepath.Join(dir, name), above); err != nil {
			return err
		}
	}
	return nil
}

func (inv *Inventory) sourcesIn(dir string) (names []string, err error) {
	var patterns []*pyre.Regexp
	for _, text := range inv.Config().InventoryIgnorePatterns {
		pattern, err := pyre.Compile(text, 0)
		if err != nil {
			return nil, fmt.Errorf("the inventory's ignore_patterns: %w", err)
		}
		patterns = append(patterns, pattern)
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		ignored := name[0] == '.' || name == "group_vars" || name == "host_vars" || name == "vars_plugins" ||
			slices.ContainsFunc(inv.Config().InventoryIgnoreExtensions, func(end string) bool { return strings.HasSuffix(name, end) })
		for _, pattern := range patterns {
			match, err := pattern.Search(name)
			if err != nil {
				return nil, err
			}
			ignored = ignored || match != nil
		}
		if !ignored {
			names = append(names, name)
		}
	}
	return names, err
}

// reconcile puts hosts without a group into ungrouped, and groups without a parent under all.
func (inv *Inventory) reconcile() error {
	for _, host := range inv.hosts {
		inv.join(inv.ungrouped, host)
	}
	for _, g := range inv.groups {
		if inv.hostByName[g.name] != nil {
			inv.warnf("Found both group and host with same name: %s", g.name)
		}
	}
	return inv.adoptOrphans(inv.groups)
}

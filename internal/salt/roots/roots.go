// Package roots reads files from Salt's file_roots and pillar_roots. Names come from peers, so
// no path can lead out of a folder. Nor can a link, except in the file_roots that are Served.
package roots

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
)

// Base is the environment that "" stands for.
const Base = "base"

// Roots gives each environment's folders, the first of which hides the others.
type Roots map[string][]string

// Environments returns their names, with Base first whether it has folders or not.
func (r Roots) Environments() []string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(r)), func(name string) bool { return name == Base })
	return append([]string{Base}, others...)
}

// Open opens the first regular file of that name in env's folders. The name may
// be salt://name, whose ?saltenv= overrides env. If there is no such file the
// error matches fs.ErrNotExist.
func (r Roots) Open(env, name string) (*os.File, error) {
	at, err := r.locate(env, name)
	if err != nil {
		return nil, err
	}
	for _, folder := range r[at.env] {
		file, err := openRegular(folder, at.name)
		if err == nil {
			return file, nil
		}
		if !isMissing(err) {
			return nil, at.fail(err)
		}
	}
	return nil, at.fail(fs.ErrNotExist)
}

// List returns the names of the regular files directly in dir, from all of
// env's folders, sorted. A dir that does not exist is empty.
func (r Roots) List(env, dir string) ([]string, error) { return r.collect(env, dir, false) }

// Walk is List for the files at any depth, named from dir. It does not enter a
// link to a folder.
func (r Roots) Walk(env, dir string) ([]string, error) { return r.collect(env, dir, true) }

func (r Roots) collect(env, dir string, deep bool) ([]string, error) {
	at, err := r.locate(env, dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, folder := range r[at.env] {
		root, err := openRoot(folder)
		if err == nil {
			err = visit(root, at.name, "", deep, func(name string) { names = append(names, name) })
			_ = root.Close()
		}
		if err != nil && !isMissing(err) {
			return nil, at.fail(err)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func visit(root *os.Root, top, below string, deep bool, found func(string)) error {
	entries, err := listOpened(root.OpenFile(path.Join(top, below), readWithoutWaiting, 0))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(below, entry.Name())
		switch {
		case entry.Type().IsRegular():
			found(name)
		case entry.Type() == fs.ModeSymlink:
			if info, err := root.Stat(path.Join(top, name)); err == nil && info.Mode().IsRegular() {
				found(name)
			}
		case entry.IsDir() && deep:
			if err := visit(root, top, name, deep, found); err != nil && !isMissing(err) {
				return err
			}
		}
	}
	return nil
}

// Opening a FIFO would otherwise wait for a writer.
const readWithoutWaiting = os.O_RDONLY | syscall.O_NONBLOCK

// openRoot insists on a folder, for the same reason.
func openRoot(folder string) (*os.Root, error) {
	if folder == "" {
		return nil, fs.ErrNotExist
	}
	return os.OpenRoot(folder + "/")
}

func openRegular(folder, name string) (*os.File, error) {
	root, err := openRoot(folder)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	return regular(root.OpenFile(name, readWithoutWaiting, 0))
}

// regular passes on a file that was just opened, if it is a regular one.
func regular(file *os.File, err error) (*os.File, error) {
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, cmp.Or(err, fs.ErrNotExist)
	}
	return file, nil
}

// listOpened reads a folder that was just opened, and closes it.
func listOpened(dir *os.File, err error) ([]fs.DirEntry, error) {
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	return dir.ReadDir(-1)
}

// isMissing counts a path through a file, and a socket, as not there.
func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENXIO)
}

type location struct{ env, name string }

func (l location) fail(err error) error {
	return fmt.Errorf("%q in the environment %s: %w", l.name, l.env, err)
}

func (r Roots) locate(env, name string) (location, error) {
	if rest, isURL := strings.CutPrefix(name, "salt://"); isURL {
		file, query, _ := strings.Cut(rest, "?")
		options, err := url.ParseQuery(query)
		env = cmp.Or(options.Get("saltenv"), env)
		options.Del("saltenv")
		if err != nil || len(options) > 0 {
			return location{}, fmt.Errorf("%q: only saltenv=NAME may follow the ?", name)
		}
		name = file
	}
	at := location{cmp.Or(env, Base), path.Clean(name)}
	if _, known := r[at.env]; !known && at.env != Base {
		return at, r.NoEnvironment(at.env)
	}
	if path.IsAbs(at.name) || at.name == ".." || strings.HasPrefix(at.name, "../") {
		return at, at.fail(errors.New("the path must stay within the roots"))
	}
	return at, nil
}

// NoEnvironment is the error for a name that is not one of the environments.
func (r Roots) NoEnvironment(env string) error {
	return fmt.Errorf("there is no environment %q; the roots have %q", env, slices.Sorted(maps.Keys(r)))
}

// Folders returns those of every environment.
func (r Roots) Folders() []string { return slices.Concat(slices.Collect(maps.Values(r))...) }

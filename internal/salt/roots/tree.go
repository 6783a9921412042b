package roots

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/protocol/wire"
)

// MaxEntries bounds the files and folders of one listing. Links can make a small tree endless without any loop.
const MaxEntries = 200_000

var (
	errTooMany = fmt.Errorf("it has more than the limit of %d files and folders", MaxEntries)
	errBarred  = errors.New("it leads to the pillar or to the server's own files, which no host may read")
)

// Served is file_roots as hosts see them. As in Salt, a symbolic link is followed wherever it leads,
// since that is how formulas are added to a tree. The name that a host sends still cannot leave the roots.
type Served struct {
	Roots Roots
	// Barred are files and folders that are never served, unless one of the roots lies within them.
	Barred []string
}

// Entry is a file, folder or link of a listing. A link to a folder is a folder with a Target.
type Entry struct {
	wire.File
	// Info is that of a regular file, or of the one that a link leads to. Otherwise it is nil.
	Info fs.FileInfo
	// Unlisted marks a folder whose content is left out.
	Unlisted bool
}

// Open is Roots.Open, but follows every link.
func (s Served) Open(env, name string) (*os.File, error) {
	at, err := s.Roots.locate(env, name)
	if err != nil {
		return nil, err
	}
	for _, folder := range s.Roots[at.env] {
		if folder == "" {
			continue
		}
		file, err := regular(os.OpenFile(filepath.Join(folder, at.name), readWithoutWaiting, 0))
		if isMissing(err) {
			continue
		}
		if err == nil {
			err = s.admit(file)
		}
		if err != nil {
			return nil, at.fail(err)
		}
		return file, nil
	}
	return nil, at.fail(fs.ErrNotExist)
}

// admit closes a file that is barred. It looks at what was opened, so that no link can be swapped after the check.
func (s Served) admit(file *os.File) error {
	if len(s.Barred) == 0 {
		return nil
	}
	opened, err := realPath(file)
	if err == nil && withinAny(opened, s.barred()) {
		err = errBarred
	}
	if err != nil {
		_ = file.Close()
	}
	return err
}

// barred returns the real paths of those that are in force.
func (s Served) barred() []string {
	folders := resolveAll(s.Roots.Folders())
	return slices.DeleteFunc(resolveAll(s.Barred), func(barred string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return withinAny(folder, []string{barred}) })
	})
}

// resolveAll leaves out what does not exist.
func resolveAll(paths []string) (resolved []string) {
	for _, name := range paths {
		if absolute, err := resolve(name); err == nil {
			resolved = append(resolved, absolute)
		}
	}
	return resolved
}

func resolve(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func withinAny(name string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") })
}

// Tree describes what is below dir, at any depth and from all of env's folders, sorted by name within the roots.
// A link that leads back to a folder above it is not entered.
func (s Served) Tree(env, dir string) ([]Entry, error) { return s.walk(env, dir, false) }

// Outline is Tree for a whole environment. It leaves git's folders, and those that cannot be read, unlisted.
func (s Served) Outline(env string) ([]Entry, error) { return s.walk(env, "", true) }

func (s Served) walk(env, dir string, outline bool) ([]Entry, error) {
	at, err := s.Roots.locate(env, dir)
	if err != nil {
		return nil, err
	}
	w := &walker{found: map[string]Entry{}, barred: s.barred(), outline: outline}
	for _, folder := range slices.Backward(s.Roots[at.env]) {
		if folder == "" {
			continue
		}
		top, err := resolve(filepath.Join(folder, at.name))
		if err == nil && withinAny(top, w.barred) {
			err = errBarred
		}
		if err == nil {
			err = w.enter(at.name, []string{top})
		}
		if err != nil && !isMissing(err) {
			return nil, at.fail(err)
		}
	}
	return slices.SortedFunc(maps.Values(w.found), func(a, b Entry) int { return strings.Compare(a.Name, b.Name) }), nil
}

type walker struct {
	found   map[string]Entry
	barred  []string
	outline bool
}

// enter lists the folder called dir. trail has the real paths of the folders that led to it, and its own last.
func (w *walker) enter(dir string, trail []string) error {
	folder := trail[len(trail)-1]
	children, err := listOpened(os.OpenFile(folder, readWithoutWaiting, 0))
	if err != nil {
		return err
	}
	for _, child := range children {
		if len(w.found) >= MaxEntries {
			return errTooMany
		}
		err := w.add(path.Join(dir, child.Name()), filepath.Join(folder, child.Name()), child.Type() == fs.ModeSymlink, trail)
		if err != nil && !isMissing(err) {
			return err
		}
	}
	return nil
}

func (w *walker) add(name, location string, isLink bool, trail []string) (err error) {
	entry := Entry{File: wire.File{Name: name}}
	if isLink {
		entry.Kind = wire.Link
		if entry.Target, err = os.Readlink(location); err != nil {
			return err
		}
		if resolved, err := filepath.EvalSymlinks(location); err == nil {
			location = resolved
		}
	}
	if withinAny(location, w.barred) {
		return nil
	}
	switch info, err := os.Stat(location); {
	case err != nil && !isLink && !w.outline:
		return err
	case err != nil:
		if _, isShadowing := w.found[name]; isShadowing { // Open passes over it too
			return nil
		}
	case info.Mode().IsRegular():
		entry.Size, entry.Mode, entry.Info = info.Size(), uint32(info.Mode().Perm()), info
	case !info.IsDir():
		return nil
	case slices.ContainsFunc(trail, func(above string) bool { return location == "/" || withinAny(above, []string{location}) }):
		entry.Unlisted = true
	default:
		entry.Kind = wire.Folder
		entry.Unlisted = w.found[name].Unlisted || w.outline && path.Base(name) == ".git"
		if entry.Unlisted {
			break
		}
		err := w.enter(name, append(trail, location))
		entry.Unlisted = w.outline && errors.Is(err, fs.ErrPermission)
		if err != nil && !entry.Unlisted {
			return err
		}
	}
	w.found[name] = entry
	return nil
}

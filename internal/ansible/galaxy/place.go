package galaxy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/draft"
)

// fetched is the whole of a source, of which a role or collection may be a part.
type fetched struct {
	root string
	// isOwn is set for the operator's own folder, whose links may lead anywhere.
	isOwn bool
}

// place copies tree to dest, so that dest never holds a partial copy. finish may add to the copy
// before it is moved into place.
func (in *Installer) place(from fetched, tree, dest string, finish func(dir string) error) error {
	if err := os.MkdirAll(filepath.Dir(dest), 0o755); err != nil {
		return err
	}
	if isWithin(tree, filepath.Dir(dest)) {
		return fmt.Errorf("it cannot be installed inside itself, in %s", dest)
	}
	staging, err := draft.Folder(filepath.Dir(dest), "install")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	fresh := filepath.Join(staging, "new")
	old := filepath.Join(staging, "old")
	if err := os.CopyFS(fresh, os.DirFS(tree)); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(filepath.Join(fresh, ".git")), in.replaceOuterLinks(from, tree, fresh), finish(fresh)); err != nil {
		return err
	}
	if err := os.Rename(dest, old); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := os.Rename(fresh, dest); err != nil {
		_ = os.Rename(old, dest) // there may be none
		return err
	}
	return nil
}

// replaceOuterLinks handles the links that lead out of tree, which in the copy would dangle or point
// at the controller's own files. As with ansible-galaxy, a link to a file becomes that file, and a
// link to a folder is left out.
func (in *Installer) replaceOuterLinks(from fetched, tree, copied string) error {
	return fs.WalkDir(os.DirFS(copied), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() != fs.ModeSymlink {
			return err
		}
		original, link := filepath.Join(tree, name), filepath.Join(copied, name)
		target, err := os.Readlink(link)
		if err != nil || filepath.IsLocal(filepath.Join(filepath.Dir(name), target)) && !filepath.IsAbs(target) && isWithin(tree, original) {
			return err
		}
		if err := os.Remove(link); err != nil {
			return err
		}
		info, err := os.Stat(original)
		if err != nil || !info.Mode().IsRegular() || !from.isOwn && !isWithin(from.root, original) {
			in.Warn(fmt.Sprintf("%s is left out: it is a link to %s, outside what is installed", name, target))
			return nil
		}
		content, err := os.ReadFile(original)
		if err != nil {
			return err
		}
		return os.WriteFile(link, content, info.Mode().Perm())
	})
}

// isWithin reports whether path is inside dir, after following links.
func isWithin(dir, path string) bool {
	inside, err := filepath.Rel(realPath(dir), realPath(path))
	return err == nil && filepath.IsLocal(inside)
}

func realPath(path string) string {
	absolute, _ := filepath.Abs(path) // without a working folder, nothing relative has been found
	return managed.RealPath(absolute)
}

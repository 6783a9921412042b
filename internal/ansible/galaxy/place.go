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

// place copies tree to dest, which holds either its old content or all of the new.
// finish may add to the copy first.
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
	if err := errors.Join(os.RemoveAll(filepath.Join(fresh, ".git")), in.settleLinks(from, tree, fresh), finish(fresh)); err != nil {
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

// settleLinks deals with the links in a copy of tree that lead out of it, and
// so would dangle, or point at the controller's own files. As with
// ansible-galaxy, one to a file becomes that file and one to a folder is left out.
func (in *Installer) settleLinks(from fetched, tree, copied string) error {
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

// isWithin follows links.
func isWithin(dir, path string) bool {
	inside, err := filepath.Rel(realPath(dir), realPath(path))
	return err == nil && filepath.IsLocal(inside)
}

func realPath(path string) string {
	absolute, _ := filepath.Abs(path) // without a working folder, nothing relative has been found
	return managed.RealPath(absolute)
}

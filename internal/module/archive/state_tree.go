package archive

import (
	"archive/tar"
	"cmp"
	"context"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/file/tree"
)

// contents are what an archive would put in a folder.
type contents struct {
	// stored are the names as Salt reports them.
	stored []string
	// kinds has tar's type for each name that is placed.
	kinds map[string]byte
	// tops are the names at the top, in order. That of a folder ends in a slash.
	tops []string
}

func (x *extraction) list(ctx context.Context) error {
	x.content = &contents{kinds: map[string]byte{}}
	seen := map[string]bool{}
	return x.chosen.walk(ctx, x.call, x.file, func(entry *tar.Header, _ io.Reader) error {
		placed := x.chosen.targetName(entry.Name, entryName)
		if placed == "" || !x.chosen.wants(entry.Name) {
			return nil
		}
		name, stored := path.Clean(placed), entry.Name
		// Before anything is removed by these names.
		if err := tree.CheckName(name); err != nil {
			return err
		}
		if x.Options == "" && !x.chosen.isZip {
			stored = strings.TrimSuffix(stored, "/")
		}
		x.content.stored = append(x.content.stored, stored)
		x.content.kinds[name] = entry.Typeflag
		top, _, isNested := strings.Cut(name, "/")
		if isNested || entry.Typeflag == tar.TypeDir {
			top += "/"
		}
		if name != "." && !seen[top] {
			seen[top] = true
			x.content.tops = append(x.content.tops, top)
		}
		return nil
	})
}

func (l *contents) hasOneFolder() bool { return len(l.tops) == 1 && strings.HasSuffix(l.tops[0], "/") }

// compare reports whether an entry is missing, and names those that are folders where they should not be, or the reverse.
func (l *contents) compare(dest string) (isMissing bool, misfits []string) {
	for name, kind := range l.kinds {
		now := managed.Peek(filepath.Join(dest, name), kind == tar.TypeDir)
		if now == nil {
			isMissing = true
		} else if now.IsFolder() != (kind == tar.TypeDir) {
			misfits = append(misfits, name)
		}
	}
	slices.Sort(misfits)
	return isMissing, misfits
}

// clear removes what is in the way. It goes through the folder as a root, so that no link there can lead it outside.
func (x *extraction) clear(misfits []string) error {
	if managed.Peek(x.dest, true) == nil {
		return nil
	}
	if x.CleanParent {
		if err := managed.Remove(x.dest); err != nil {
			return err
		}
		x.changes.Set("removed", "Directory "+x.dest+"/ was removed prior to the extraction")
		return nil
	}
	root, err := managed.OpenRoot(x.dest)
	if err != nil {
		return err
	}
	defer root.Close()
	if x.Clean {
		misfits = x.content.tops
	}
	removed := value.NewList()
	for _, name := range misfits {
		if _, err := root.Lstat(path.Clean(name)); err != nil {
			continue
		}
		if err := root.RemoveAll(path.Clean(name)); err != nil {
			return err
		}
		removed.Append(x.dest + "/" + name)
		x.changes.Set("removed", removed)
	}
	return nil
}

func (x *extraction) makeFolder(ctx context.Context) error {
	made, err := managed.MakeFolders(x.dest)
	if err != nil || len(made) == 0 {
		return err
	}
	x.changes.Set("directories_created", value.NewList(x.dest+"/"))
	if x.User != "" {
		_, err = managed.Attributes{Owner: &x.User}.For(x.call.Host()).Apply(ctx, x.dest, true)
	}
	return err
}

func (x *extraction) ownership() *managed.Settings {
	var attributes managed.Attributes
	if x.User != "" {
		attributes.Owner = &x.User
	}
	if x.Group != "" {
		attributes.Group = &x.Group
	}
	return attributes.For(x.call.Host())
}

// giveAway gives the user and group all that is below the archive's top, whoever put it there.
func (x *extraction) giveAway(ctx context.Context) error {
	if x.User == "" && x.Group == "" {
		return nil
	}
	uid, gid, err := x.ownership().Owners()
	if err != nil {
		return err
	}
	root, err := managed.OpenRoot(x.dest)
	if err != nil {
		return err
	}
	defer root.Close()
	tops := x.content.tops
	if x.OwnershipOn != "" {
		below, _ := filepath.Rel(x.dest, x.OwnershipOn) // it has been checked
		tops = []string{below}
	}
	give := func(name string) (isFolder bool, err error) {
		info, err := root.Lstat(name)
		if err != nil {
			return false, err
		}
		now := info.Sys().(*syscall.Stat_t)
		if uid != tree.Keep && uid != int(now.Uid) || gid != tree.Keep && gid != int(now.Gid) {
			x.changes.Set("updated ownership", true)
			if !x.call.Check {
				err = root.Lchown(name, uid, gid)
			}
		}
		return info.IsDir(), cmp.Or(err, context.Cause(ctx))
	}
	for _, top := range tops {
		isFolder, err := give(path.Clean(top))
		if isFolder && err == nil {
			err = fs.WalkDir(root.FS(), path.Clean(top), func(name string, _ fs.DirEntry, err error) error {
				if err == nil {
					_, err = give(name)
				}
				return err
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

package lookup

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/lang/value"
)

// fileTree lists what is under each folder. Where several have the same
// relative path, the first wins.
func fileTree(c *call) ([]any, error) {
	seen := map[string]bool{}
	return c.eachText(func(term string) ([]any, error) {
		root, err := c.locate("files", term)
		if err != nil {
			c.Warn("filetree: there is no folder " + term)
			return nil, nil
		}
		return walkTree(root, "", seen)
	})
}

// walkTree lists a folder's folders, then its other entries, then what is below.
func walkTree(root, dir string, seen map[string]bool) ([]any, error) {
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if err != nil {
		return nil, err
	}
	var folders, others, below []any
	for _, entry := range entries {
		path, list := filepath.Join(dir, entry.Name()), &others
		if entry.IsDir() {
			more, err := walkTree(root, path, seen)
			if err != nil {
				return nil, err
			}
			below = append(below, more...)
			list = &folders
		}
		description, err := describe(root, path, entry)
		if err != nil {
			return nil, err
		}
		if description != nil && !seen[path] {
			seen[path] = true
			*list = append(*list, description)
		}
	}
	return append(append(folders, others...), below...), nil
}

// describe returns nil for what is neither a file, a folder nor a link.
func describe(root, path string, entry os.DirEntry) (*value.Dict, error) {
	full := filepath.Join(root, path)
	d := value.DictOf("root", root, "path", path)
	switch entry.Type() {
	case os.ModeDir:
		d.Set("state", "directory")
	case 0:
		d.Update(value.DictOf("state", "file", "src", full))
	case os.ModeSymlink:
		target, err := os.Readlink(full)
		if err != nil {
			return nil, err
		}
		d.Update(value.DictOf("state", "link", "src", target))
	default:
		return nil, nil
	}
	var stat unix.Stat_t
	if err := unix.Lstat(full, &stat); err != nil {
		return nil, fmt.Errorf("%s: %w", full, err)
	}
	d.Update(value.DictOf("uid", stat.Uid, "gid", stat.Gid, "owner", OwnerName(stat.Uid), "group", groupName(stat.Gid),
		"mode", fmt.Sprintf("0%03o", stat.Mode&0o7777), "size", stat.Size,
		"mtime", float64(stat.Mtim.Nano())/1e9, "ctime", float64(stat.Ctim.Nano())/1e9))
	return d, nil
}

// OwnerName returns the name of a user of this machine, or else the number.
func OwnerName(uid uint32) any {
	if account, err := user.LookupId(strconv.FormatUint(uint64(uid), 10)); err == nil {
		return account.Username
	}
	return int64(uid)
}

func groupName(gid uint32) any {
	if group, err := user.LookupGroupId(strconv.FormatUint(uint64(gid), 10)); err == nil {
		return group.Name
	}
	return int64(gid)
}

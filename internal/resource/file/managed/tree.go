package managed

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/sys/draft"
)

// MakeFolders creates the folder at path and those above it that are missing,
// and returns the ones it made, outermost first.
func MakeFolders(path string) (made []string, err error) {
	if Peek(path, true).IsFolder() {
		return nil, nil
	}
	path = strings.TrimRight(path, "/")
	if parent, _ := filepath.Split(path); parent != "" && Peek(strings.TrimRight(parent, "/"), true) == nil {
		if made, err = MakeFolders(parent); err != nil {
			return made, err
		}
	}
	err = at(path, true, func(p place) error { return Failure("create", path, unix.Mkdirat(p.folder, p.name, 0o777)) })
	switch {
	case err == nil:
		return append(made, path), nil
	case errors.Is(err, unix.EEXIST) && Peek(path, true).IsFolder(): // another call was quicker
		return made, nil
	}
	return made, err
}

// CreateEmpty creates an empty file, unless one is there.
func CreateEmpty(path string, follow bool) error {
	return at(path, follow, func(p place) error {
		file, err := p.open(unix.O_WRONLY|unix.O_CREAT, 0o666)
		if err != nil {
			return Failure("create", path, err)
		}
		return file.Close()
	})
}

// SetTimes sets when a file was last read and written; a zero time is left
// alone. Without either, both become now, which any writer of the file may ask.
func SetTimes(path string, follow bool, accessed, modified time.Time) error {
	return at(path, follow, func(p place) error { return p.setTimes(accessed, modified) })
}

func (p place) setTimes(accessed, modified time.Time) error {
	var times []unix.Timespec
	if now := p.peek(); now != nil && (!accessed.IsZero() || !modified.IsZero()) {
		for _, t := range [][2]time.Time{{accessed, now.Accessed}, {modified, now.Modified}} {
			if t[0].IsZero() {
				t[0] = t[1]
			}
			spec, err := unix.TimeToTimespec(t[0])
			if err != nil {
				return Failure("set the times of", p.path, err)
			}
			times = append(times, spec)
		}
	}
	return Failure("set the times of", p.path, unix.UtimesNanoAt(p.folder, p.name, times, unix.AT_SYMLINK_NOFOLLOW))
}

// Symlink makes path a symbolic link, in place of any file or empty folder.
func Symlink(target, path string) error {
	return replaceWith(path, func(p place) error { return unix.Symlinkat(target, p.folder, p.name) })
}

// HardLink makes path another name of source, in place of any file or empty folder.
func HardLink(source, path string) error {
	return at(source, false, func(from place) error {
		return replaceWith(path, func(p place) error { return unix.Linkat(from.folder, from.name, p.folder, p.name, 0) })
	})
}

func replaceWith(path string, create func(place) error) error {
	return at(strings.TrimRight(path, "/"), false, func(p place) error {
		old := p.peek()
		if old == nil {
			return Failure("create", path, create(p))
		}
		draft.Sweep(filepath.Dir(p.path))
		beside := p.sibling(draft.Name())
		err := create(beside)
		if err == nil && old.IsFolder() {
			err = unix.Unlinkat(p.folder, p.name, unix.AT_REMOVEDIR)
		}
		if err == nil {
			err = unix.Renameat(p.folder, beside.name, p.folder, p.name)
		}
		_ = unix.Unlinkat(p.folder, beside.name, 0) // rename keeps both names of one file
		return Failure("replace", path, err)
	})
}

// Remove removes a file, or a folder with all that is in it. It follows no link
// inside the folder.
func Remove(path string) error {
	trimmed := strings.TrimRight(path, "/")
	if name := filepath.Base(trimmed); name == "." || name == ".." {
		return fmt.Errorf("refusing to remove %s: give the folder's own name", path)
	}
	if trimmed != path && Peek(trimmed, false).IsLink() {
		return fmt.Errorf("refusing to remove %s, which is a link: drop the final slash to remove the link, or name the folder that it leads to", path)
	}
	return at(trimmed, false, place.remove)
}

func (p place) remove() error {
	err := unix.Unlinkat(p.folder, p.name, 0)
	if err != nil && p.peek().IsFolder() {
		if err = unix.Unlinkat(p.folder, p.name, unix.AT_REMOVEDIR); err != nil {
			err = p.empty()
			if err == nil {
				err = unix.Unlinkat(p.folder, p.name, unix.AT_REMOVEDIR)
			}
		}
	}
	if IsMissing(err) {
		return nil
	}
	return Failure("remove", p.path, err)
}

func (p place) empty() error {
	folder, err := p.open(unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := (place{int(folder.Fd()), name, p.path + "/" + name}).remove(); err != nil {
			return err
		}
	}
	return nil
}

// CreatePrivate creates a file or folder that only this user can open. It fails
// if the name is taken.
func CreatePrivate(path string, folder bool) error {
	return at(path, false, func(p place) error {
		if folder {
			return Failure("create", path, unix.Mkdirat(p.folder, p.name, 0o700))
		}
		file, err := p.open(unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
		if err != nil {
			return Failure("create", path, err)
		}
		return file.Close()
	})
}

// CreateNode creates a pipe or a device file that only this user can open.
func CreateNode(path string, kind uint32, device uint64) error {
	return at(path, false, func(p place) error { return Failure("create", path, mknod(unix.Mknod, p.path, kind|0o600, device)) })
}

// mknod hides that systems differ in the type of a device's number.
func mknod[D int | uint64](create func(string, uint32, D) error, path string, mode uint32, device uint64) error {
	return create(path, mode, D(device))
}

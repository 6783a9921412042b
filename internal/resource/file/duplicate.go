package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// Duplicate copies a tree with its modes, its files' times and, for root, its owners. Links stay links.
// It does not compare, so it always returns a change.
func Duplicate(ctx context.Context, h resource.Host, from, to string) (resource.Changes, error) {
	return DuplicateAs(ctx, h, from, to, managed.Attributes{})
}

// DuplicateAs is Duplicate with another owner or group for the whole tree, or another mode for its top.
func DuplicateAs(ctx context.Context, h resource.Host, from, to string, as managed.Attributes) (changes resource.Changes, err error) {
	change := resource.Change{Subject: to, Property: CopyProperty, New: from}
	err = changes.Apply(h, change, func() error { return duplicate(ctx, h, from, to, as) })
	return changes, err
}

// CheckApart refuses a copy that would never end, or would remove its own source.
func CheckApart(from, to string) error {
	source, dest := Join(managed.RealPath(from), ""), Join(managed.RealPath(to), "")
	if strings.HasPrefix(dest, source) || strings.HasPrefix(source, dest) {
		return fmt.Errorf("cannot copy %s to %s: they are the same, or one is inside the other", from, to)
	}
	return nil
}

// Rename gives a file or folder another name on the same file system.
func Rename(h resource.Host, from, to string) (changes resource.Changes, err error) {
	err = changes.Apply(h, nameChange(from, to), func() error { return managed.Rename(from, to) })
	return changes, err
}

// Move is Rename to any file system.
func Move(ctx context.Context, h resource.Host, from, to string) (resource.Changes, error) {
	changes, err := Rename(h, from, to)
	if !errors.Is(err, syscall.EXDEV) {
		return changes, err
	}
	if managed.Peek(from, false).IsFolder() {
		if err := CheckApart(from, to); err != nil {
			return nil, err
		}
	}
	copied, err := Duplicate(ctx, h, from, to)
	if err != nil {
		return nil, err
	}
	if err := managed.Remove(from); err != nil {
		return copied, err
	}
	return resource.Changes{nameChange(from, to)}, nil
}

func nameChange(from, to string) resource.Change {
	return resource.Change{Subject: from, Property: NameProperty, Old: from, New: to}
}

func duplicate(ctx context.Context, h resource.Host, from, to string, as managed.Attributes) error {
	status, err := managed.Stat(from, false)
	if err != nil {
		return err
	}
	attributes := managed.Attributes{Mode: cmp.Or[any](as.Mode, int64(status.Mode)), Owner: as.Owner, Group: as.Group}
	if os.Geteuid() == 0 {
		attributes.Owner = cmp.Or(as.Owner, new(strconv.Itoa(status.UID)))
		attributes.Group = cmp.Or(as.Group, new(strconv.Itoa(status.GID)))
	}
	settings := attributes.For(h)
	switch {
	case status.IsFolder():
		return duplicateFolder(ctx, h, from, to, settings, managed.Attributes{Owner: as.Owner, Group: as.Group})
	case status.IsLink():
		return duplicateLink(ctx, from, to, settings)
	case !status.IsRegular():
		return fmt.Errorf("cannot copy %s, which is not a file, folder or link", from)
	}
	// Its owner may have put a link in its place since.
	content, err := os.OpenFile(from, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return managed.Failure("read", from, err)
	}
	defer content.Close()
	if err := settings.Write(ctx, &managed.File{Path: to, Content: content}); err != nil {
		return err
	}
	return managed.SetTimes(to, false, status.Accessed, status.Modified)
}

func duplicateLink(ctx context.Context, from, to string, settings *managed.Settings) error {
	target, err := os.Readlink(from)
	if err != nil {
		return err
	}
	if err := managed.Symlink(target, to); err != nil {
		return err
	}
	_, err = settings.Apply(ctx, to, false)
	return err
}

func duplicateFolder(ctx context.Context, h resource.Host, from, to string, settings *managed.Settings, inside managed.Attributes) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return managed.Failure("list", from, err)
	}
	to = filepath.Clean(to)
	isNew := !managed.Peek(to, true).IsFolder()
	if isNew {
		if _, err := managed.MakeFolders(filepath.Dir(to)); err != nil {
			return err
		}
		if err := managed.CreatePrivate(to, true); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		if err := duplicate(ctx, h, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), inside); err != nil {
			return err
		}
	}
	if isNew {
		_, err = settings.Apply(ctx, to, false)
	}
	return err
}

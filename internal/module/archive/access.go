package archive

import (
	"archive/tar"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/file/tree"
)

// Ansible runs tar or unzip, then sets the task's owner and group, and then its mode. This file
// computes the final outcome of those steps, so that each entry is written only once.

// entry returns the owner, mode and time that an entry should end with. now is the existing file of
// that name, or nil.
func (u *unpacker) entry(name string, stored *tar.Header, now fs.FileInfo) (tree.Entry, error) {
	e := tree.Entry{Name: name, UID: tree.Keep, GID: tree.Keep, Mode: int(stored.Mode & 0o7777), Modified: stored.ModTime}
	uid, gid := u.ownUID, u.ownGID
	if u.ownUID == 0 && !u.ownOwner && stored.Uid != noOwner {
		uid, gid = stored.Uid, stored.Gid
		if !u.numericOnly {
			uid = u.owners.User(stored.Uname, uid)
			gid = u.owners.Group(stored.Gname, gid)
		}
		e.UID, e.GID = uid, gid
	}
	if u.umasked && !u.isZip {
		e.Mode &= 0o777 &^ int(managed.Umask())
	}
	isFolder := stored.Typeflag == tar.TypeDir
	if isFolder && (u.isZip || u.umasked) {
		e.Mode |= u.folderSetgid(name, now)
	}
	if u.touch {
		e.Modified = time.Time{}
	}
	return u.withAttributes(e, uid, gid, isFolder)
}

// withAttributes applies the task's owner, group and mode to an entry that belongs to uid and gid.
func (u *unpacker) withAttributes(e tree.Entry, uid, gid int, isFolder bool) (tree.Entry, error) {
	if u.uid != tree.Keep {
		e.UID = u.uid
	}
	if u.gid != tree.Keep {
		e.GID = u.gid
	}
	chowned := u.uid != tree.Keep && u.uid != uid || u.gid != tree.Keep && u.gid != gid
	if chowned && !isFolder {
		e.Mode = int(managed.AfterChown(uint32(e.Mode)))
	}
	if u.attributes.Mode == nil {
		return e, nil
	}
	mode, err := managed.ParseMode(u.attributes.Mode, uint32(e.Mode), isFolder)
	e.Mode = int(mode)
	return e, err
}

// folderSetgid returns the setgid bit that a folder has, or will inherit when it is made.
func (u *unpacker) folderSetgid(name string, now fs.FileInfo) int {
	if now == nil || !now.IsDir() {
		now = u.out.FolderAbove(name)
	}
	if now == nil {
		return 0
	}
	return tree.Mode(now) & unix.S_ISGID
}

// hasOtherOwner reports whether a file that should belong to the unpacking user now has another owner or group.
func (u *unpacker) hasOtherOwner(e tree.Entry, now fs.FileInfo) bool {
	if now == nil || !u.isZip && u.ownUID != 0 { // Ansible ignores the owners of a tar file that a user unpacks
		return false
	}
	uid, gid := tree.Owners(now)
	if e.UID == tree.Keep && uid != u.ownUID {
		return true
	}
	return e.GID == tree.Keep && gid != u.ownGID && !u.inheritsGroup(e.Name, gid)
}

// inheritsGroup reports whether a new file would get this group from its folder. Only Linux needs setgid for that.
func (u *unpacker) inheritsGroup(name string, gid int) bool {
	folder := u.out.FolderAbove(name)
	if folder == nil {
		return false
	}
	_, inherited := tree.Owners(folder)
	return gid == inherited && (folder.Mode()&fs.ModeSetgid != 0 || runtime.GOOS != "linux")
}

// applyAttributes gives the task's owner, group and mode to something that the archive does not replace.
func (u *unpacker) applyAttributes(name string, now fs.FileInfo) (changed bool, err error) {
	uid, gid := tree.Owners(now)
	e, err := u.withAttributes(tree.Entry{Name: name, UID: uid, GID: gid, Mode: tree.Mode(now)}, uid, gid, now.IsDir())
	if err != nil {
		return false, err
	}
	switch now.Mode().Type() {
	case 0:
		return u.out.Adjust(e, now)
	case fs.ModeDir:
		return u.out.Folder(e)
	case fs.ModeSymlink:
		target, err := os.Readlink(filepath.Join(u.dest, name))
		if err != nil {
			return false, err
		}
		return u.out.Symlink(e, target)
	}
	return false, nil // opening a device can act on it
}

// applyToImpliedFolders sets the task's attributes on top-level folders that have no entry of their
// own, as Ansible does.
func (u *unpacker) applyToImpliedFolders() error {
	for name := range u.implied {
		now := u.out.Peek(name)
		if u.seen[name] || now == nil || !now.IsDir() {
			continue
		}
		changed, err := u.applyAttributes(name, now)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		u.seen[name] = true
		if changed {
			u.changed = append(u.changed, name)
		}
	}
	return nil
}

// label sets the SELinux context and flags, if any were asked for.
func (u *unpacker) label(ctx context.Context) error {
	rest := u.attributes
	rest.Mode = nil
	rest.Owner = nil
	rest.Group = nil
	rest.UnsafeWrites = false
	if rest == (fileargs.Attributes{}) {
		return nil
	}
	settings := rest.For(u.call)
	for name := range u.seen {
		if now := u.out.Peek(name); now == nil || now.Mode()&os.ModeSymlink != 0 {
			continue
		}
		changes, err := settings.Apply(ctx, filepath.Join(u.dest, name), name == ".")
		if err != nil {
			return err
		}
		if len(changes) > 0 {
			u.changed = append(u.changed, name)
		}
	}
	return nil
}

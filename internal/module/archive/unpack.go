package archive

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/resource/file/tree"
)

// unpacker compares and unpacks in one pass, so that an archive is read once.
type unpacker struct {
	selection
	call       *module.Call
	dest       string
	out        *tree.Writer
	attributes fileargs.Attributes
	uid, gid   int
	owners     *tree.OwnerNames

	// hasEntries is set once the archive has shown one, wanted or not.
	hasEntries      bool
	listed, changed []string
	// seen has the names that were placed, and implied the outermost folders above them.
	seen, implied map[string]bool
}

func newUnpacker(call *module.Call, dest string, chosen selection, attributes fileargs.Attributes) (u *unpacker, err error) {
	u = &unpacker{
		selection: chosen, call: call, dest: dest, attributes: attributes,
		owners: tree.NewOwnerNames(), seen: map[string]bool{}, implied: map[string]bool{},
	}
	if u.uid, u.gid, err = attributes.For(call).Owners(); err != nil && !call.Check { // an earlier task may yet create them
		return nil, err
	}
	u.out, err = tree.Open(dest, call.Check)
	return u, err
}

func (u *unpacker) close() { u.out.Close() }

func (u *unpacker) add(stored *tar.Header, content io.Reader) error {
	u.hasEntries = true
	name := u.placed(stored.Name, entryName)
	if !u.wants(stored.Name) || name == "" {
		return nil
	}
	u.listed = append(u.listed, name)
	name = path.Clean(name)
	if err := tree.CheckName(name); err != nil {
		return err
	}
	changed, err := u.place(name, stored, content)
	if err != nil {
		return fmt.Errorf("%s: %w", stored.Name, err)
	}
	u.seen[name] = true
	if outermost, _, nested := strings.Cut(name, "/"); nested {
		u.implied[outermost] = true
	}
	if changed {
		u.changed = append(u.changed, name)
	}
	return nil
}

func (u *unpacker) place(name string, stored *tar.Header, content io.Reader) (changed bool, err error) {
	e, err := u.entry(name, stored)
	if err != nil {
		return false, err
	}
	isFolder := stored.Typeflag == tar.TypeDir
	if u.keepOld || u.keepNewer && !isFolder || u.keepFolders && isFolder {
		if now := u.out.Peek(name); now != nil && (u.keepOld || isFolder || now.ModTime().Unix() >= stored.ModTime.Unix()) {
			return false, nil
		}
	}
	switch stored.Typeflag {
	case tar.TypeDir:
		return u.placeFolder(e)
	case tar.TypeSymlink:
		return u.out.Symlink(e, u.renamed(stored.Linkname, symlinkTarget))
	case tar.TypeLink:
		return u.out.HardLink(name, path.Clean(u.placed(stored.Linkname, hardLinkTarget)))
	case tar.TypeFifo:
		return u.out.Node(e, unix.S_IFIFO, 0)
	case tar.TypeChar:
		return u.out.Node(e, unix.S_IFCHR, unix.Mkdev(uint32(stored.Devmajor), uint32(stored.Devminor)))
	case tar.TypeBlock:
		return u.out.Node(e, unix.S_IFBLK, unix.Mkdev(uint32(stored.Devmajor), uint32(stored.Devminor)))
	case typeContinued:
		return false, errors.New("it is continued from another volume")
	}
	return u.out.Update(e, stored.Size, content) // POSIX has an unknown type unpacked as a file
}

// placeFolder decides what becomes of a link that has the folder's name.
func (u *unpacker) placeFolder(e tree.Entry) (changed bool, err error) {
	now := u.out.Peek(e.Name)
	if now == nil || now.Mode()&os.ModeSymlink == 0 {
		return u.out.Folder(e)
	}
	if u.keepLinks && managed.Peek(filepath.Join(u.dest, e.Name), true).IsFolder() {
		if !u.out.LeadsToFolder(e.Name) {
			return false, errors.New("the link of that name is absolute or leads out of dest, so nothing is written through it: unpack that folder with a task of its own")
		}
		return false, nil
	}
	if err := u.out.Remove(e.Name); err != nil {
		return false, err
	}
	_, err = u.out.Folder(e)
	return true, err
}

// entry works out the owner, mode and time that an entry should end with.
func (u *unpacker) entry(name string, stored *tar.Header) (tree.Entry, error) {
	e := tree.Entry{Name: name, UID: u.uid, GID: u.gid, Mode: int(stored.Mode & 0o7777), Modified: stored.ModTime}
	if os.Geteuid() == 0 && !u.ownOwner && stored.Uid != noOwner {
		uid, gid := stored.Uid, stored.Gid
		if !u.numericOnly {
			uid, gid = u.owners.User(stored.Uname, uid), u.owners.Group(stored.Gname, gid)
		}
		if e.UID == tree.Keep {
			e.UID = uid
		}
		if e.GID == tree.Keep {
			e.GID = gid
		}
	}
	if u.umasked && stored.Uid != noOwner {
		e.Mode &= 0o777 &^ int(managed.Umask())
	}
	if u.touch {
		e.Modified = time.Time{}
	}
	return e, u.applyMode(&e, stored.Typeflag == tar.TypeDir)
}

func (u *unpacker) applyMode(e *tree.Entry, isFolder bool) error {
	if u.attributes.Mode == nil {
		return nil
	}
	mode, err := managed.ParseMode(u.attributes.Mode, uint32(e.Mode), isFolder)
	e.Mode = int(mode)
	return err
}

func (u *unpacker) finish(ctx context.Context) error {
	if !u.hasEntries {
		return errors.New("it has no entries: a download that failed may have left only zeros")
	}
	if err := u.dressImplied(); err != nil {
		return err
	}
	if err := u.out.Finish(); err != nil {
		return err
	}
	for _, pattern := range u.include {
		if !u.found[pattern] {
			return fmt.Errorf("%s: Not found in archive", pattern)
		}
	}
	return u.label(ctx)
}

// dressImplied gives the owner and mode that were asked for to the outermost
// folders that have no entry of their own, as Ansible does.
func (u *unpacker) dressImplied() error {
	for name := range u.implied {
		now := u.out.Peek(name)
		if u.seen[name] || now == nil || !now.IsDir() {
			continue
		}
		e := tree.Entry{Name: name, UID: u.uid, GID: u.gid, Mode: tree.Mode(now)}
		if err := u.applyMode(&e, true); err != nil {
			return err
		}
		changed, err := u.out.Folder(e)
		if err != nil {
			return err
		}
		if changed {
			u.changed = append(u.changed, name)
		}
	}
	return nil
}

// label sets the SELinux context and flags, if any were asked for.
func (u *unpacker) label(ctx context.Context) error {
	rest := u.attributes
	if rest.Mode, rest.Owner, rest.Group, rest.UnsafeWrites = nil, nil, nil, false; rest == (fileargs.Attributes{}) {
		return nil
	}
	settings := rest.For(u.call)
	for name := range u.seen {
		if now := u.out.Peek(name); now == nil || now.Mode()&os.ModeSymlink != 0 {
			continue
		}
		changes, err := settings.Apply(ctx, filepath.Join(u.dest, name), false)
		if err != nil {
			return err
		}
		if len(changes) > 0 {
			u.changed = append(u.changed, name)
		}
	}
	return nil
}

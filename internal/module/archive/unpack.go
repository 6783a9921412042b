package archive

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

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
	// ownUID and ownGID are those of this process.
	ownUID, ownGID int
	owners         *tree.OwnerNames

	// hasEntries is set once any entry has been read, even an excluded one.
	hasEntries      bool
	listed, changed []string
	// seen has the names that were placed, and implied the outermost folders above them.
	seen, implied map[string]bool
}

func newUnpacker(call *module.Call, dest string, chosen selection, attributes fileargs.Attributes) (u *unpacker, err error) {
	u = &unpacker{
		selection: chosen, call: call, dest: dest, attributes: attributes,
		ownUID: os.Geteuid(), ownGID: os.Getegid(),
		owners: tree.NewOwnerNames(), seen: map[string]bool{}, implied: map[string]bool{},
	}
	u.uid, u.gid, err = attributes.For(call).Owners()
	if err != nil && !call.Check { // an earlier task may yet create them
		return nil, err
	}
	u.out, err = tree.Open(dest, call.Check)
	return u, err
}

func (u *unpacker) close() { u.out.Close() }

func (u *unpacker) add(stored *tar.Header, content io.Reader) error {
	u.hasEntries = true
	name := u.targetName(stored.Name, entryName)
	if !u.wants(stored.Name) || u.isZip && name == "" || u.omits(name, stored) {
		return nil
	}
	u.listed = append(u.listed, name)
	if name == "" { // Ansible treats an entry whose whole name is stripped as dest itself
		u.implied["."] = true
		return nil
	}
	outermost, _, nested := strings.Cut(name, "/")
	name = path.Clean(name)
	if err := tree.CheckName(name); err != nil {
		return err
	}
	changed, err := u.place(name, stored, content)
	if err != nil {
		return fmt.Errorf("%s: %w", stored.Name, err)
	}
	u.seen[name] = true
	if nested {
		u.implied[outermost] = true
	}
	if changed {
		u.changed = append(u.changed, name)
	}
	return nil
}

// omits reports whether keep_newer excludes a zip file's entry entirely, so that it is not even listed.
func (u *unpacker) omits(name string, stored *tar.Header) bool {
	if !u.omitNewer {
		return false
	}
	now := u.out.Peek(path.Clean(name))
	return now != nil && now.Mode().IsRegular() && now.ModTime().Unix() > stored.ModTime.Unix()
}

// keeps reports whether tar or unzip would leave alone the existing file of an entry's name.
func (u *unpacker) keeps(name string, stored *tar.Header, now fs.FileInfo) bool {
	switch {
	case now == nil:
		return false
	case u.keepOld:
		return true
	case stored.Typeflag != tar.TypeDir:
		return u.keepNewer && now.ModTime().Unix() >= stored.ModTime.Unix()
	case u.keepFolders:
		return true
	case !now.IsDir():
		return false
	case u.isZip:
		return true
	}
	// Whatever a folder's age, tar replaces it only if it can remove it.
	return u.keepNewer && (name == "." || !u.out.IsEmpty(name))
}

func (u *unpacker) place(name string, stored *tar.Header, content io.Reader) (changed bool, err error) {
	now := u.out.Peek(name)
	if u.keeps(name, stored, now) {
		return u.applyAttributes(name, now)
	}
	e, err := u.entry(name, stored, now)
	if err != nil {
		return false, err
	}
	switch stored.Typeflag {
	case tar.TypeDir:
		return u.placeFolder(e, now)
	case tar.TypeSymlink:
		return u.out.Symlink(e, u.renamed(stored.Linkname, symlinkTarget))
	case tar.TypeLink:
		return u.out.HardLink(name, path.Clean(u.targetName(stored.Linkname, hardLinkTarget)))
	case tar.TypeFifo:
		return u.out.Node(e, unix.S_IFIFO, 0)
	case tar.TypeChar:
		return u.out.Node(e, unix.S_IFCHR, unix.Mkdev(uint32(stored.Devmajor), uint32(stored.Devminor)))
	case tar.TypeBlock:
		return u.out.Node(e, unix.S_IFBLK, unix.Mkdev(uint32(stored.Devmajor), uint32(stored.Devminor)))
	case typeContinued:
		return false, errors.New("it is continued from another volume")
	}
	if u.hasOtherOwner(e, now) { // only root could chown it back, but anyone who may write the folder can replace it
		return true, u.out.File(e, content)
	}
	return u.out.Update(e, stored.Size, content) // POSIX says to unpack an unknown type as a file
}

// placeFolder decides what becomes of a link that has the folder's name.
func (u *unpacker) placeFolder(e tree.Entry, now fs.FileInfo) (changed bool, err error) {
	if now == nil || now.Mode()&os.ModeSymlink == 0 {
		return u.out.Folder(e)
	}
	if u.keepLinks && managed.Peek(filepath.Join(u.dest, e.Name), true).IsFolder() {
		if !u.out.LeadsToFolder(e.Name) {
			const reason = "the link of that name is absolute or leads out of dest, so nothing is written through it"
			return false, errors.New(reason + ": unpack that folder with a task of its own")
		}
		return false, nil
	}
	if err := u.out.Remove(e.Name); err != nil {
		return false, err
	}
	_, err = u.out.Folder(e)
	return true, err
}

func (u *unpacker) finish(ctx context.Context) error {
	if !u.hasEntries {
		return errors.New("it has no entries: a download that failed may have left only zeros")
	}
	if err := u.applyToImpliedFolders(); err != nil {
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

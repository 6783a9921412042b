// Package tree writes many entries below one folder, for unarchive and
// synchronize. Neither a name nor a link can lead a change out of that folder,
// and an entry that is already as it should be is not touched.
package tree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/draft"
)

// Keep is the owner, group or mode that leaves what a file has or would get.
const Keep = -1

// Entry is how something in the folder should be.
type Entry struct {
	Name     string
	UID, GID int
	Mode     int       // as chmod takes it
	Modified time.Time // zero leaves it alone
}

// Writer changes one folder. In a dry run it only reports what it would change.
type Writer struct {
	folder string
	root   *os.Root // nil in a dry run whose folder is missing
	dryRun bool
	// folders get their modes and times last: a strict mode could block writing into one, and writing
	// changes its time.
	folders []Entry
	written bool
	stage   stage
	swept   map[string]bool

	// Entries come folder by folder, so the last one used is kept open.
	parent     *os.Root
	parentName string
	parentInfo fs.FileInfo // nil until it is needed
}

// Open returns a Writer for a folder. Call Finish, and Close.
func Open(folder string, dryRun bool) (w *Writer, err error) {
	w = &Writer{folder: folder, dryRun: dryRun, swept: map[string]bool{}, stage: stage{unsynced: new(managed.Unsynced), places: map[place]bool{}}}
	if !dryRun || managed.Peek(folder, true) != nil {
		w.root, err = managed.OpenRoot(folder)
	}
	return w, err
}

// Close releases the folder. After a failure, it keeps the files that were complete by then.
func (w *Writer) Close() {
	_ = w.flush() // that failure is the one to report
	w.leaveParent()
	if w.root != nil {
		w.root.Close()
	}
}

func (w *Writer) leaveParent() {
	if w.parent != nil {
		w.parent.Close()
	}
	w.parent, w.parentInfo = nil, nil
}

// CheckName refuses a name that would be outside the folder.
func CheckName(name string) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q would be outside the destination", name)
	}
	return nil
}

// enter opens the folder that holds name, creating it if asked to.
func (w *Writer) enter(name string, create bool) (parent *os.Root, base string, err error) {
	if err := CheckName(name); err != nil {
		return nil, "", err
	}
	if w.root == nil {
		return nil, "", fs.ErrNotExist
	}
	folder := path.Dir(name)
	if w.parent == nil || w.parentName != folder {
		w.leaveParent()
		w.parent, err = w.root.OpenRoot(folder)
		if create && errors.Is(err, fs.ErrNotExist) {
			err = w.root.MkdirAll(folder, 0o777)
			if err == nil {
				w.parent, err = w.root.OpenRoot(folder)
			}
		}
		w.parentName = folder
	}
	return w.parent, path.Base(name), err
}

// Peek describes what is at name, or returns nil. It does not follow a link there.
func (w *Writer) Peek(name string) fs.FileInfo {
	parent, base, err := w.enter(name, false)
	if err == nil && w.isStaged(base) {
		_ = w.flush() // the next File, or Finish, reports it
		parent, base, err = w.enter(name, false)
	}
	if err != nil {
		return nil
	}
	info, _ := parent.Lstat(base)
	return info
}

// FolderAbove describes the nearest folder above name that exists, or returns nil.
func (w *Writer) FolderAbove(name string) fs.FileInfo {
	for w.root != nil && name != "." && filepath.IsLocal(name) {
		name = path.Dir(name)
		if info, err := w.root.Stat(name); err == nil {
			return info
		}
	}
	return nil
}

// Mode returns a file's mode as chmod takes it.
func Mode(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Mode) & 0o7777 }

// Owners returns a file's user and group.
func Owners(info fs.FileInfo) (uid, gid int) {
	raw := info.Sys().(*syscall.Stat_t)
	return int(raw.Uid), int(raw.Gid)
}

func (e *Entry) ownerDiffers(now fs.FileInfo) bool {
	uid, gid := Owners(now)
	return e.UID != Keep && e.UID != uid || e.GID != Keep && e.GID != gid
}

func (e *Entry) accessDiffers(now fs.FileInfo) bool {
	return e.ownerDiffers(now) || e.Mode != Keep && e.Mode != Mode(now)
}

// SameTime compares whole seconds, which is all that archives and some file systems keep.
func (e *Entry) SameTime(now fs.FileInfo) bool { return e.Modified.Unix() == now.ModTime().Unix() }

// setMetadata gives an open file the entry's owner and mode. Its time is set by name.
func (e *Entry) setMetadata(file *os.File, parent *os.Root, base string) error {
	if e.UID != Keep || e.GID != Keep {
		if err := file.Chown(e.UID, e.GID); err != nil {
			return err
		}
	}
	if e.Mode != Keep {
		if err := unix.Fchmod(int(file.Fd()), uint32(e.Mode)); err != nil {
			return err
		}
	}
	if e.Modified.IsZero() {
		return nil
	}
	return parent.Chtimes(base, time.Time{}, e.Modified)
}

// Adjust gives the file or folder that is there the entry's owner, mode and time.
func (w *Writer) Adjust(e Entry, now fs.FileInfo) (changed bool, err error) {
	changed = e.accessDiffers(now) || !e.Modified.IsZero() && !e.SameTime(now)
	if !changed || w.dryRun {
		return changed, nil
	}
	file, err := w.root.OpenFile(e.Name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false, err
	}
	defer file.Close()
	return true, e.setMetadata(file, w.root, e.Name)
}

// Folder makes a folder. A link to one inside the tree is kept, as /lib needs.
func (w *Writer) Folder(e Entry) (changed bool, err error) {
	now := w.Peek(e.Name)
	if now != nil && now.Mode()&fs.ModeSymlink != 0 && w.LeadsToFolder(e.Name) {
		return false, nil
	}
	w.folders = append(w.folders, e)
	if now != nil && now.IsDir() {
		return e.accessDiffers(now), nil
	}
	if w.dryRun {
		return true, CheckName(e.Name)
	}
	parent, base, err := w.enter(e.Name, true)
	if err == nil && now != nil {
		err = parent.Remove(base)
	}
	if err != nil {
		return false, err
	}
	if e.Mode == Keep {
		return true, parent.Mkdir(base, 0o777)
	}
	return true, parent.Mkdir(base, 0o700)
}

// LeadsToFolder reports whether a name that exists leads to a folder without leaving the tree.
func (w *Writer) LeadsToFolder(name string) bool {
	target, err := w.root.Stat(name)
	return err == nil && target.IsDir()
}

// Update is File for content of a known size, which it compares with the file
// that is there as it reads. It writes only if they differ.
func (w *Writer) Update(e Entry, size int64, content io.Reader) (changed bool, err error) {
	now := w.Peek(e.Name)
	if now == nil || !now.Mode().IsRegular() || now.Size() != size {
		return true, w.File(e, content)
	}
	old, err := w.parent.OpenFile(path.Base(e.Name), os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return true, w.File(e, content)
	}
	defer old.Close()
	ours, theirs := make([]byte, min(size, 64<<10)), make([]byte, min(size, 64<<10))
	for same := int64(0); same < size; same += int64(len(ours)) {
		ours = ours[:min(size-same, int64(len(ours)))]
		if _, err := io.ReadFull(content, ours); err != nil {
			return false, err
		}
		if n, _ := old.ReadAt(theirs[:len(ours)], same); !bytes.Equal(ours, theirs[:n]) {
			return true, w.File(e, io.MultiReader(io.NewSectionReader(old, 0, same), bytes.NewReader(ours), content))
		}
	}
	return w.Adjust(e, now)
}

// Symlink makes a symbolic link. It may point anywhere, since nothing is written through one that leads out.
func (w *Writer) Symlink(e Entry, target string) (changed bool, err error) {
	if now := w.Peek(e.Name); now != nil && !e.ownerDiffers(now) {
		if old, err := w.root.Readlink(e.Name); err == nil && old == target {
			return false, nil
		}
	}
	return true, w.replace(e.Name, func(parent *os.Root, draft string) error {
		if err := parent.Symlink(target, draft); err != nil {
			return err
		}
		return parent.Lchown(draft, e.UID, e.GID)
	})
}

// HardLink makes name another name of a file in the tree.
func (w *Writer) HardLink(name, source string) (changed bool, err error) {
	if err := CheckName(source); err != nil {
		return false, err
	}
	if original, now := w.Peek(source), w.Peek(name); now != nil && os.SameFile(now, original) {
		return false, nil
	}
	return true, w.replace(name, func(_ *os.Root, draft string) error { return w.root.Link(source, path.Join(path.Dir(name), draft)) })
}

// List returns what is in a folder, by name.
func (w *Writer) List(name string) ([]fs.DirEntry, error) {
	if err := w.flush(); err != nil {
		return nil, err
	}
	return fs.ReadDir(w.root.FS(), name)
}

// IsEmpty reports whether a folder is known to hold nothing, not even a draft.
func (w *Writer) IsEmpty(name string) bool {
	folder, err := w.root.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return false
	}
	defer folder.Close()
	_, err = folder.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

// Remove removes a file, or a folder that is empty.
func (w *Writer) Remove(name string) error {
	err := w.flush()
	w.leaveParent()
	if err != nil || w.dryRun {
		return err
	}
	w.written = true
	return w.root.Remove(name)
}

// replace is for links, which have no content to sync.
func (w *Writer) replace(name string, create func(parent *os.Root, draft string) error) error {
	if w.dryRun {
		return CheckName(name)
	}
	if now := w.Peek(name); now != nil && !now.Mode().IsRegular() { // a staged name may lead through it
		if err := w.flush(); err != nil {
			return err
		}
	}
	parent, base, err := w.enter(name, true)
	if err != nil {
		return err
	}
	draft := w.draftName()
	err = create(parent, draft)
	if err == nil {
		err = rename(parent, draft, base)
	}
	w.written = true
	if err != nil {
		_ = parent.Remove(draft) // the error that led here is the one to report
	}
	return err
}

// draftName is for a draft in the folder that was last entered.
func (w *Writer) draftName() string {
	if !w.swept[w.parentName] {
		w.swept[w.parentName] = true
		draft.Sweep(filepath.Join(w.folder, w.parentName))
	}
	return draft.Name()
}

// rename replaces an empty folder too.
func rename(parent *os.Root, draft, base string) error {
	err := parent.Rename(draft, base)
	if err != nil {
		if now, _ := parent.Lstat(base); now != nil && now.IsDir() && parent.Remove(base) == nil {
			err = parent.Rename(draft, base)
		}
	}
	return err
}

// Finish puts the last files in place, and sets the folders' owners and modes, innermost first. Their
// times are set only if something was written, so that a run which reports no change makes none.
func (w *Writer) Finish() error {
	if err := w.flush(); err != nil || w.dryRun {
		return err
	}
	for _, e := range slices.Backward(w.folders) {
		if !w.written {
			e.Modified = time.Time{}
		}
		if now := w.Peek(e.Name); now != nil && now.IsDir() {
			if _, err := w.Adjust(e, now); err != nil {
				return fmt.Errorf("%s: %w", e.Name, err)
			}
		}
	}
	return nil
}

package managed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/draft"
)

const (
	// maxExtension bounds the extension that a draft keeps for its validator's sake.
	maxExtension = 32
	// maxSyncedAlone is the most files in a batch that are synced one by one.
	// Syncing the file system instead also waits for other programs' writes.
	maxSyncedAlone = 16
)

// Validator judges new content, which is in the file at path.
type Validator func(ctx context.Context, path string) error

// File is new content for a path.
type File struct {
	Path string
	// Follow writes to what a link at Path leads to, rather than in its place.
	Follow  bool
	Content io.Reader
	// Validate, unless nil, must accept the content first.
	Validate Validator
	// Backup keeps a copy of what is replaced.
	Backup bool

	// Done is set once the path has the new content.
	Done bool
	// Changes is set to how the settings differ from what the file would have kept.
	Changes resource.Changes
	// BackupPath is set once a backup has been made.
	BackupPath string
}

// Write replaces a file's content atomically. The file keeps its owner, mode, ACL and label, unless
// the settings change them. Do not call it in a dry run.
func (s *Settings) Write(ctx context.Context, file *File) error {
	batch := NewBatch(1)
	defer batch.Discard()
	if err := batch.Stage(ctx, s, file); err != nil {
		return err
	}
	return batch.Commit(ctx)
}

// Batch writes many files for the price of one sync, and replaces none of them
// until all are complete and valid.
type Batch struct {
	syncEach bool
	drafts   []*staged
	// lastSwept is the last folder that was swept of old drafts, so that it is not swept for each file.
	lastSwept string
}

// staged is content that waits in a draft.
type staged struct {
	*File
	settings     *Settings
	path, target string
	device       uint64
	// inPlace is set if the draft could not be put beside its target.
	inPlace bool
}

// NewBatch returns a batch for the given number of files. Call Discard when done.
func NewBatch(size int) *Batch { return &Batch{syncEach: size <= maxSyncedAlone || !canSyncFileSystem} }

// Stage writes a file's content beside it, with its final owner and mode.
func (b *Batch) Stage(ctx context.Context, settings *Settings, file *File) error {
	d := &staged{File: file, settings: settings}
	err := at(file.Path, file.Follow, func(target place) error {
		if folder := filepath.Dir(target.path); folder != b.lastSwept {
			draft.Sweep(folder)
			b.lastSwept = folder
		}
		out, err := d.create(target)
		if err != nil {
			return err
		}
		defer out.Close()
		b.drafts = append(b.drafts, d)
		if err := Pour(out, file.Content); err != nil {
			return err
		}
		if err := d.setMetadata(ctx, out, target); err != nil {
			return err
		}
		if b.syncEach {
			err = out.Sync()
		}
		return errors.Join(err, closeDraft(out))
	})
	if err != nil {
		return Failure("write", file.Path, err)
	}
	if file.Validate == nil {
		return nil
	}
	return file.Validate(ctx, d.path)
}

// create opens the draft, which only this user can read.
func (d *staged) create(target place) (*os.File, error) {
	name := draft.Name()
	if extension := filepath.Ext(target.name); len(extension) <= maxExtension {
		name += extension
	}
	beside := target.sibling(name)
	d.path, d.target = beside.path, target.path
	switch old := target.peek(); {
	case old.IsFolder():
		return nil, unix.EISDIR
	case old == nil || old.IsRegular() || old.IsLink():
		out, err := beside.open(unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
		if err == nil {
			return out, nil
		}
		if !d.settings.UnsafeWrites {
			return nil, fmt.Errorf("Destination %s not writable: %w", filepath.Dir(target.path), Failure("create a file beside", target.name, err))
		}
	case !d.settings.UnsafeWrites:
		return nil, fmt.Errorf("%s is not a regular file: set unsafe_writes to write into it", target.path)
	}
	folder := d.settings.host.Env.TempDir()
	draft.Sweep(folder)
	d.path = filepath.Join(folder, name)
	d.inPlace = true
	return os.OpenFile(d.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

// setMetadata gives the draft the owner, mode, ACL and label of the finished file. Flags are set after the rename.
func (d *staged) setMetadata(ctx context.Context, out *os.File, target place) error {
	if d.inPlace {
		return nil
	}
	fd := int(out.Fd())
	var raw unix.Stat_t
	if err := unix.Fstat(fd, &raw); err != nil {
		return err
	}
	fresh := statusOf(&raw)
	d.device = fresh.Device
	old := target.peek()
	replacing := old.IsRegular()
	if !replacing {
		old = &Status{Type: unix.S_IFREG, UID: fresh.UID, GID: fresh.GID, Mode: 0o666 &^ Umask()}
	}
	want, err := d.settings.plan(old)
	if err != nil {
		return err
	}
	d.Changes = old.access().changesTo(want, d.Path)
	if err := d.chown(fd, fresh, want); err != nil {
		return fmt.Errorf("chown failed: %w", Failure("change the owner of", d.Path, err))
	}
	if replacing {
		copyExtendedAttributes(target, fd)
	}
	if err := d.settings.labelDraft(ctx, fd, target.path, replacing); err != nil {
		return err
	}
	err = unix.Fchmod(fd, want.mode)
	if d.settings.Mode == nil && (errors.Is(err, unix.EPERM) || errors.Is(err, unix.EOPNOTSUPP)) {
		return nil // file systems such as FAT have no modes, and none was asked for
	}
	return err
}

// chown sets the owner and group. EPERM is ignored for one that was not asked for, since only root can
// keep another user's.
func (d *staged) chown(fd int, fresh *Status, want access) error {
	if want.uid != fresh.UID {
		if err := unix.Fchown(fd, want.uid, keepID); err != nil && (d.settings.Owner != nil || !errors.Is(err, unix.EPERM)) {
			return err
		}
	}
	if want.gid != fresh.GID {
		if err := unix.Fchown(fd, keepID, want.gid); err != nil && (d.settings.Group != nil || !errors.Is(err, unix.EPERM)) {
			return err
		}
	}
	return nil
}

// Commit puts every staged file in its place.
func (b *Batch) Commit(ctx context.Context) error {
	synced := map[uint64]bool{}
	for _, d := range b.drafts {
		if !b.syncEach && !d.inPlace && !synced[d.device] {
			synced[d.device] = true
			if err := syncFileSystem(filepath.Dir(d.path)); err != nil {
				return Failure("sync", filepath.Dir(d.path), err)
			}
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for len(b.drafts) > 0 {
		if err := b.drafts[0].commit(ctx); err != nil {
			return err
		}
		b.drafts = b.drafts[1:]
	}
	return nil
}

// Discard removes the drafts that were not committed.
func (b *Batch) Discard() {
	for _, d := range b.drafts {
		_ = Remove(d.path) // the error that led here is the one to report
	}
	b.drafts = nil
}

func (d *staged) commit(ctx context.Context) (err error) {
	if d.Backup {
		d.BackupPath, err = Backup(d.Path, d.settings.host.Env.Zone())
		if err != nil {
			return err
		}
	}
	if !d.inPlace {
		err = at(d.target, false, func(p place) error { return unix.Renameat(p.folder, filepath.Base(d.path), p.folder, p.name) })
		if err == nil {
			d.Done = true
			return d.settings.applyFlags(d.target, false, &d.Changes)
		}
		if !d.settings.UnsafeWrites {
			return replaceFailure(d.Path, err)
		}
	}
	if err := at(d.target, false, d.overwrite); err != nil {
		return Failure("write into", d.Path, err)
	}
	d.Done = true
	corrected, err := d.settings.Apply(ctx, d.target, false)
	if err != nil {
		return err
	}
	d.Changes = append(d.Changes, corrected...)
	return Remove(d.path)
}

func replaceFailure(path string, err error) error {
	if errors.Is(err, unix.EBUSY) {
		return fmt.Errorf("%w. It is a mount point: set unsafe_writes to write into it", Failure("replace", path, err))
	}
	return Failure("replace", path, err)
}

func (d *staged) overwrite(target place) error {
	return at(d.path, false, func(source place) error {
		in, err := source.open(unix.O_RDONLY, 0)
		if err != nil {
			return err
		}
		defer in.Close()
		out, err := target.open(unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC, 0o600)
		if err != nil {
			return err
		}
		return errors.Join(Pour(out, in), out.Close())
	})
}

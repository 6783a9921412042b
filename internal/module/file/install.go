package file

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/resource/file/managed"
)

var errUnexpectedChecksum = errors.New("Copied file does not match the expected checksum. Transfer failed.")

// source is some files to install, wherever they are.
type source struct {
	files []wire.File
	// receive is as module.Call's.
	receive func(indexes []int, each func(index int, content io.Reader) error) error
}

// installer brings files on the host into line with a source.
type installer struct {
	*InstallArgs
	source
	call     *module.Call
	settings *managed.Settings
	diff     bool
	// madeFolders is set once any has been created.
	madeFolders bool
}

func newInstaller(call *module.Call, args *InstallArgs, from source) *installer {
	return &installer{InstallArgs: args, source: from, call: call, settings: args.For(call), diff: call.Diff}
}

// item is one regular file on its way.
type item struct {
	wire.File
	index     int
	dest, src string
	settings  *managed.Settings
	// newMode, unless nil, is the mode that the file gets if it is written.
	newMode       any
	mayMakeFolder bool

	follow  bool // dest is a link, and stands for what it leads to
	kept    bool // dest exists, and force is off
	stale   bool // its content differs
	changed bool
	changes *fileargs.Diff
	diff    *contentDiff
	written managed.File
	md5     string
}

func (in *installer) newItem(index int, dest, src string) *item {
	it := &item{File: in.files[index], index: index, dest: dest, src: src, settings: in.settings}
	if in.Mode == "preserve" {
		it.settings = in.settings.WithMode(int64(it.Mode))
	}
	return it
}

func (it *item) shownDest() string {
	if it.follow {
		return managed.RealPath(it.dest)
	}
	return it.dest
}

// install fetches, in one round trip, the items whose content differs.
func (in *installer) install(ctx context.Context, items []*item) error {
	var indexes []int
	wanted := map[int]*item{}
	for _, it := range items {
		if err := in.compare(ctx, it); err != nil {
			return err
		}
		if it.stale && in.diff && len(items) == 1 {
			it.diff = newContentDiff(it)
		}
		if it.stale && (!in.call.Check || it.diff.needsContent()) {
			indexes, wanted[it.index] = append(indexes, it.index), it
		}
	}
	batch := managed.NewBatch(len(indexes))
	defer batch.Discard()
	err := in.receive(indexes, func(index int, content io.Reader) (err error) {
		it := wanted[index]
		if it.diff.needsContent() {
			if content, err = it.diff.read(it.src, content); err != nil || in.call.Check {
				return err
			}
		}
		return in.stage(ctx, batch, it, content, len(items) == 1)
	})
	if err != nil {
		return err
	}
	return batch.Commit(ctx)
}

// compare finds out whether an item is stale. If not, it corrects its attributes.
func (in *installer) compare(ctx context.Context, it *item) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	old, err := managed.Stat(it.dest, false)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("Failed to get information on remote file (%s): %w", it.dest, err)
	}
	if it.kept = old != nil && !in.Force; it.kept {
		return nil
	}
	if old.IsLink() && in.Follow {
		if target := managed.Peek(it.dest, true); target != nil {
			old, it.follow = target, true
		}
	}
	if it.stale = !holds(it.dest, old, it.File); it.stale {
		it.changed = true
		return nil
	}
	it.changes = stateDiff(it.shownDest(), old, "file")
	changes, err := it.settings.Apply(ctx, it.dest, it.follow)
	it.changed = len(changes) > 0
	it.changes.NoteAttributes(in.Attributes, changes...)
	return err
}

// holds reports whether the file at path has the wanted content. Sizes in /proc
// and /sys are made up, which shows in their taking no space.
func holds(path string, status *managed.Status, want wire.File) bool {
	if !status.IsRegular() || status.Size != want.Size && status.Blocks > 0 {
		return false
	}
	checksum, err := managed.Checksum(path, sha1.New())
	return err == nil && checksum == want.SHA1
}

func (in *installer) stage(ctx context.Context, batch *managed.Batch, it *item, content io.Reader, withMD5 bool) error {
	if in.Checksum != "" && in.Checksum != it.SHA1 {
		return errUnexpectedChecksum
	}
	if err := in.needFolder(ctx, parent(it.dest), it.mayMakeFolder); err != nil {
		return err
	}
	if withMD5 {
		digest := md5.New()
		content = io.TeeReader(content, digest)
		defer func() { it.md5 = hex.EncodeToString(digest.Sum(nil)) }()
	}
	settings := it.settings
	if it.newMode != nil {
		settings = settings.WithMode(it.newMode)
	}
	it.written = managed.File{Path: it.dest, Follow: it.follow, Content: content, Validate: fileargs.Validator(in.call, in.Validate), Backup: in.Backup}
	return batch.Stage(ctx, settings, &it.written)
}

// needFolder makes sure of a folder. Those that it creates get directory_mode
// and the files' owner; those that exist are left as they are.
func (in *installer) needFolder(ctx context.Context, folder string, mayMake bool) error {
	if !mayMake {
		if _, err := managed.Stat(folder, true); managed.IsMissing(err) {
			return fmt.Errorf("Destination directory %s does not exist", folder)
		}
		return nil
	}
	made, err := managed.MakeFolders(folder)
	if err != nil {
		return err
	}
	for _, path := range made {
		in.madeFolders = true
		if _, err := in.settings.WithMode(in.DirectoryMode).Apply(ctx, path, true); err != nil {
			return err
		}
	}
	return nil
}

// Digests works out both of the checksums that results give.
type Digests struct{ sha1, md5 hash.Hash }

// NewDigests returns the digests of nothing.
func NewDigests() Digests { return Digests{sha1.New(), md5.New()} }

func (d Digests) Write(data []byte) (int, error) {
	d.sha1.Write(data)
	return d.md5.Write(data)
}

// SHA1 returns a result's checksum.
func (d Digests) SHA1() string { return hex.EncodeToString(d.sha1.Sum(nil)) }

// MD5 returns a result's md5sum.
func (d Digests) MD5() string { return hex.EncodeToString(d.md5.Sum(nil)) }

package file

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// ErrUnexpectedChecksum is the refusal of content that lacks the goal's SHA1.
var ErrUnexpectedChecksum = errors.New("Copied file does not match the expected checksum. Transfer failed.")

// CopyGoal says how a source is to be put on the host.
type CopyGoal struct {
	Attributes managed.Attributes
	// KeepModes gives each file the mode of its source, in place of the attributes'.
	KeepModes bool
	// FolderMode is the mode of the folders that are created.
	FolderMode any
	// KeepExisting leaves alone whatever is at a file's or link's path.
	KeepExisting bool
	// Follow writes to what a link leads to, rather than in the link's place.
	Follow bool
	// Backup keeps a copy of what is replaced.
	Backup bool
	// Validate, unless nil, must accept new content first.
	Validate managed.Validator
	// SHA1, unless empty, is the checksum that new content must have.
	SHA1 string
	// MaxText, unless 0, asks for the Text of content that changes, up to this size. A dry run fetches it too.
	MaxText int64
}

// Content describes what is in a file.
type Content struct {
	Size int64
	// SHA1 is empty if it was not needed to tell that the content differs.
	SHA1 string
	// Text is nil unless it was asked for, and could be had.
	Text *string
}

// Copier brings files on the host into line with a source. Call one of File, Tree and Mirror, once.
type Copier struct {
	// Changes are those that have been made, or that a dry run would make.
	Changes resource.Changes
	// Files tell what became of each regular file, even after an error.
	Files []*Copy

	host     resource.Host
	source   Source
	goal     CopyGoal
	settings *managed.Settings
	// planned has the folders that a dry run has looked for.
	planned map[string]bool
}

// Copy is the state of copying one regular file.
type Copy struct {
	Entry
	Dest string
	// Was is the kind of what was at Dest or, if Followed, of what that link leads to.
	Was      Kind
	Followed bool
	// Kept is set if the goal's KeepExisting applied.
	Kept bool
	// Stale is set if the content differs. Old and New then say how; Old is nil if there was none.
	Stale    bool
	Old, New *Content

	index int
	// settings are for a file that has its content, and newSettings for one that is written.
	settings, newSettings *managed.Settings
	makesFolder           bool
	written               managed.File
}

// BackupPath returns where the old content has been kept, or "".
func (f *Copy) BackupPath() string { return f.written.BackupPath }

// NewCopier returns a Copier for one source.
func NewCopier(h resource.Host, source Source, goal CopyGoal) *Copier {
	return &Copier{host: h, source: source, goal: goal, settings: goal.Attributes.For(h), planned: map[string]bool{}}
}

// File copies the source's only entry to dest. The folder that holds dest must exist, unless makeFolder is set.
func (c *Copier) File(ctx context.Context, dest string, makeFolder bool) error {
	c.addFile(0, dest, makeFolder)
	return c.install(ctx)
}

func (c *Copier) addFile(index int, dest string, makeFolder bool) *Copy {
	f := &Copy{Entry: c.source.Entries[index], Dest: dest, index: index, settings: c.settings, makesFolder: makeFolder}
	if c.goal.KeepModes {
		f.settings = c.settings.WithMode(int64(f.Mode))
	}
	f.newSettings = f.settings
	c.Files = append(c.Files, f)
	return f
}

// install fetches the files whose content differs, and replaces none until all are complete and valid.
func (c *Copier) install(ctx context.Context) error {
	var indexes []int
	wanted := map[int]*Copy{}
	for _, f := range c.Files {
		if err := c.compare(ctx, f); err != nil {
			return err
		}
		if f.Stale && f.makesFolder && c.host.Check {
			c.planFolder(parent(f.Dest))
		}
		if f.Stale && (!c.host.Check || c.wantsText(f.Size)) {
			indexes = append(indexes, f.index)
			wanted[f.index] = f
		}
	}
	batch := managed.NewBatch(len(indexes))
	defer batch.Discard()
	err := c.source.Receive(indexes, func(index int, content io.Reader) error {
		return c.stage(ctx, batch, wanted[index], content)
	})
	if err != nil {
		return err
	}
	err = batch.Commit(ctx)
	for _, f := range c.Files {
		if f.written.Done || f.Stale && c.host.Check {
			c.recordWrite(ctx, f)
		}
	}
	return err
}

// compare finds out whether a file is stale. If not, it corrects its attributes.
func (c *Copier) compare(ctx context.Context, f *Copy) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	old, err := managed.Stat(f.Dest, false)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("Failed to get information on remote file (%s): %w", f.Dest, err)
	}
	f.Kept = old != nil && c.goal.KeepExisting
	if old.IsLink() && c.goal.Follow && !f.Kept {
		if target := managed.Peek(f.Dest, true); target != nil {
			old, f.Followed = target, true
		}
	}
	f.Was = KindOf(old)
	if f.Kept {
		return nil
	}
	checksum := checksumIfAlike(f.Dest, old, f.Size)
	if checksum != "" && checksum == f.SHA1 {
		return c.adjust(ctx, f.settings, f.Dest, f.Followed)
	}
	f.Stale = true
	f.Old = c.oldContent(f.Dest, old, checksum)
	f.New = &Content{Size: f.Size, SHA1: f.SHA1}
	return nil
}

// checksumIfAlike returns the SHA-1 of a readable file that may have the given size, or "". Files in
// /proc and /sys report false sizes, and are recognised by having no blocks.
func checksumIfAlike(path string, status *managed.Status, size int64) string {
	if !status.IsRegular() || status.Size != size && status.Blocks > 0 {
		return ""
	}
	checksum, _ := managed.Checksum(path, sha1.New()) // a file can be replaced without being readable
	return checksum
}

// oldContent describes what a reader of path sees now, so it looks through a link that is to be replaced.
func (c *Copier) oldContent(path string, status *managed.Status, checksum string) *Content {
	if status.IsLink() {
		status = managed.Peek(path, true)
	}
	if !status.IsRegular() {
		return nil
	}
	old := &Content{Size: status.Size, SHA1: checksum}
	if c.wantsText(status.Size) {
		if text, err := managed.ReadAll(path, c.goal.MaxText); err == nil {
			old.Text = &text
		}
	}
	return old
}

func (c *Copier) wantsText(size int64) bool { return c.goal.MaxText > 0 && size <= c.goal.MaxText }

func (c *Copier) stage(ctx context.Context, batch *managed.Batch, f *Copy, content io.Reader) error {
	if c.wantsText(f.Size) {
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		f.New.Text = new(string(data))
		content = strings.NewReader(*f.New.Text)
	}
	if c.host.Check {
		return nil
	}
	if c.goal.SHA1 != "" && c.goal.SHA1 != f.SHA1 {
		return ErrUnexpectedChecksum
	}
	folder := parent(f.Dest)
	if f.makesFolder {
		if err := c.needFolder(ctx, folder); err != nil {
			return err
		}
	} else if _, err := managed.Stat(folder, true); managed.IsMissing(err) {
		return fmt.Errorf("Destination directory %s does not exist", folder)
	}
	f.written = managed.File{Path: f.Dest, Follow: f.Followed, Content: content, Validate: c.goal.Validate, Backup: c.goal.Backup}
	return batch.Stage(ctx, f.newSettings, &f.written)
}

// recordWrite adds the changes that writing a file has made, or would make.
func (c *Copier) recordWrite(ctx context.Context, f *Copy) {
	wasFile := f.Was == Regular || f.Was == HardLink
	if !wasFile {
		c.Changes = append(c.Changes, kindChange(f.Dest, f.Was, Regular))
	}
	c.Changes = append(c.Changes, contentChange(f.Dest, f.Old, *f.New))
	if !c.host.Check {
		c.Changes = append(c.Changes, f.written.Changes...)
		return
	}
	// An owner that is unknown now may exist by the time of the real run.
	if !wasFile || c.adjust(ctx, f.newSettings, f.Dest, f.Followed) != nil {
		c.Changes = append(c.Changes, f.newSettings.Pending(f.Dest))
	}
}

func contentChange(path string, old *Content, wanted Content) resource.Change {
	change := resource.Change{Subject: path, Property: ContentProperty, New: wanted}
	if old != nil {
		change.Old = *old
	}
	return change
}

func (c *Copier) adjust(ctx context.Context, settings *managed.Settings, path string, follow bool) error {
	changes, err := settings.Apply(ctx, path, follow)
	c.Changes = append(c.Changes, changes...)
	return err
}

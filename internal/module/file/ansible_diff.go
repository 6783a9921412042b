package file

import (
	"cmp"
	"os"
	"strings"
	"time"

	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file"

	"example.com/drover/internal/resource/file/managed"
)

// maxDiffed is the largest file whose content a diff shows, as in Ansible.
const maxDiffed = 104448

// contentDiff shows new content, or says why it cannot.
type contentDiff struct {
	BeforeHeader string  `json:"before_header,omitempty"`
	Before       *string `json:"before,omitempty"`
	AfterHeader  string  `json:"after_header,omitempty"`
	After        *string `json:"after,omitempty"`
	OldBinary    int     `json:"dst_binary,omitempty"`
	OldLarger    int     `json:"dst_larger,omitempty"`
	NewBinary    int     `json:"src_binary,omitempty"`
	NewLarger    int     `json:"src_larger,omitempty"`
}

func newContentDiff(f *file.Copy, src string) *contentDiff {
	d := &contentDiff{}
	switch {
	case f.Old == nil:
		d.Before = new("")
	case f.Old.Size > maxDiffed:
		d.OldLarger = maxDiffed
	case isBinary(f.Old):
		d.OldBinary = 1
	default:
		d.BeforeHeader = f.Dest
		d.Before = cmp.Or(f.Old.Text, new(""))
	}
	switch {
	case f.New.Size > maxDiffed:
		d.NewLarger = maxDiffed
	case isBinary(f.New):
		d.NewBinary = 1
	case f.New.Text != nil:
		d.AfterHeader, d.After = src, f.New.Text
	}
	return d
}

func isBinary(content *file.Content) bool {
	return content.Text != nil && strings.Contains(*content.Text, "\x00")
}

// stateDiff begins the diff of a path. Ansible shows the state that was asked for, even where that changes nothing.
func stateDiff(path string, was file.Kind, state string) *fileargs.Diff {
	diff := &fileargs.Diff{}
	diff.Note("path", path, path)
	if string(was) != state {
		diff.Note("state", string(was), state)
	}
	return diff
}

// noteChanges adds the changes to the file module's diff, except those to files below a folder.
func (a *fileArgs) noteChanges(diff *fileargs.Diff, found *file.Found, changes resource.Changes) {
	for _, c := range changes {
		if c.Old == nil || found.Status != nil && c.Subject != found.Path {
			continue
		}
		switch c.Property {
		case file.TargetProperty:
			diff.Note("src", c.Old, c.New)
		case file.ModifiedProperty:
			diff.Note("mtime", seconds(c.Old.(time.Time)), seconds(c.New.(time.Time)))
		case file.AccessedProperty:
			diff.Note("atime", seconds(c.Old.(time.Time)), seconds(c.New.(time.Time)))
		default:
			diff.NoteAttributes(a.Attributes, c)
		}
	}
	if a.Follow || a.State != "link" && a.State != "touch" {
		return
	}
	link := found.Status
	if !link.IsLink() && len(changes) > 0 { // it may be one now
		link = managed.Peek(found.Path, false)
	}
	if link.IsLink() {
		diff.NoteLinkMode(a.Attributes, link.Mode)
	}
}

// folderContent lists what is removed together with a folder.
type folderContent struct {
	Folders []string `json:"directories"`
	Files   []string `json:"files"`
}

func (c *folderContent) add(folder string) {
	entries, _ := os.ReadDir(folder) // the removal reports what cannot be read
	for _, entry := range entries {
		if path := file.Join(folder, entry.Name()); entry.IsDir() {
			c.Folders = append(c.Folders, path)
			c.add(path)
		} else {
			c.Files = append(c.Files, path)
		}
	}
}

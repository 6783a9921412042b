// Package file brings paths to a goal: their kind, content, owner, mode and times.
// It decides what must change, and package managed makes each change safely.
package file

import (
	"cmp"
	"path/filepath"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// The properties of a path. Package managed has those of its attributes.
const (
	// KindProperty is a Kind, or nil where nothing is.
	KindProperty resource.Property = "kind"
	// TargetProperty is what a link leads to, as a string.
	TargetProperty resource.Property = "target"
	// ContentProperty is a Content.
	ContentProperty resource.Property = "content"
	// AccessedProperty and ModifiedProperty are of type time.Time.
	AccessedProperty resource.Property = "accessed"
	ModifiedProperty resource.Property = "modified"
	// NameProperty is the path of something that is moved.
	NameProperty resource.Property = "name"
	// CopyProperty is the path of what the subject was copied from. It has no old value.
	CopyProperty resource.Property = "copy"
	// AppendedProperty is the text that is added to a file. It has no old value.
	AppendedProperty resource.Property = "appended"
)

// Kind is what a path is.
type Kind string

// The kinds. Error messages spell them so.
const (
	Absent Kind = "absent"
	// Regular includes devices, pipes and sockets.
	Regular Kind = "file"
	Folder  Kind = "directory"
	Link    Kind = "link"
	// HardLink is a file that has more than one name.
	HardLink Kind = "hard"
	// AnyKind, in a goal, accepts whatever is there, and creates an empty file if nothing is.
	AnyKind Kind = "any"
)

// KindOf returns the kind of a file. A nil status is Absent.
func KindOf(status *managed.Status) Kind {
	switch {
	case status == nil:
		return Absent
	case status.IsLink():
		return Link
	case status.IsFolder():
		return Folder
	case status.Links > 1:
		return HardLink
	}
	return Regular
}

func kindChange(path string, old, wanted Kind) resource.Change {
	change := resource.Change{Subject: path, Property: KindProperty}
	if old != Absent {
		change.Old = old
	}
	if wanted != Absent {
		change.New = wanted
	}
	return change
}

// Found is a path, and what was there when it was looked at.
type Found struct {
	Path string
	// Status is nil if nothing was there.
	Status *managed.Status

	// These are read when first needed.
	resolved *Found
	target   string
}

// Find looks at a path, without following a link there.
func Find(path string) (*Found, error) {
	status, err := managed.Stat(path, false)
	if err != nil && !managed.IsMissing(err) {
		return nil, err
	}
	return &Found{Path: path, Status: status}, nil
}

// Kind returns what was found.
func (f *Found) Kind() Kind { return KindOf(f.Status) }

// Resolve returns the link's target if f is a link and follow is set, and otherwise f. Use it only for
// reading: a change must go through the link's own path, so that the link's owner is checked.
func (f *Found) Resolve(follow bool) *Found {
	if !follow || !f.Status.IsLink() {
		return f
	}
	if f.resolved == nil {
		path := managed.RealPath(f.Path)
		f.resolved = &Found{Path: path, Status: managed.Peek(path, false)}
	}
	return f.resolved
}

// Join is Python's os.path.join. Unlike filepath.Join it does not clean the
// path, which would change how results spell it and where "link/.." leads.
func Join(folder, name string) string {
	if folder == "" || folder[len(folder)-1] == '/' {
		return folder + name
	}
	return folder + "/" + name
}

// parent is the folder that path is in.
func parent(path string) string {
	folder, _ := filepath.Split(path)
	if len(folder) > 1 {
		folder = folder[:len(folder)-1]
	}
	return cmp.Or(folder, ".")
}

package file

import (
	"context"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// Edit is new text for the file that a path is or leads to.
type Edit struct {
	Path string
	// Old is nil if the file is missing, or has not been read.
	Old *string
	New string
	// Backup, unless empty, is the path of a copy to make first.
	Backup string
	// UnsafeWrites allows writing into a file that cannot be replaced.
	UnsafeWrites bool
}

// Rewrite makes an edit, unless the text stays the same. The file keeps its owner and mode.
func Rewrite(ctx context.Context, h resource.Host, edit Edit) (changes resource.Changes, err error) {
	if edit.Old != nil && *edit.Old == edit.New {
		return nil, nil
	}
	target := managed.RealPath(edit.Path)
	if edit.Backup != "" {
		changes, err = Duplicate(ctx, h, target, edit.Backup)
		if err != nil {
			return nil, err
		}
	}
	var old *Content
	if edit.Old != nil {
		old = &Content{Size: int64(len(*edit.Old)), Text: edit.Old}
	}
	change := contentChange(edit.Path, old, Content{Size: int64(len(edit.New)), Text: &edit.New})
	// The kernel's own files can only be written in place.
	inPlace := edit.UnsafeWrites || strings.HasPrefix(target, "/proc/") || strings.HasPrefix(target, "/sys/")
	err = changes.Apply(h, change, func() error {
		content := &managed.File{Path: edit.Path, Follow: true, Content: strings.NewReader(edit.New)}
		return managed.Attributes{UnsafeWrites: inPlace}.For(h).Write(ctx, content)
	})
	return changes, err
}

// Append adds text to the end of a file, which it creates if need be.
func Append(h resource.Host, path, text string) (changes resource.Changes, err error) {
	change := resource.Change{Subject: path, Property: AppendedProperty, New: text}
	err = changes.Apply(h, change, func() error { return managed.Append(path, text) })
	return changes, err
}

package tool

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/resource/file/managed"
)

// EnsureFile gives a small file its content and attributes, unless the call is a
// dry run, and reports whether any differed.
func EnsureFile(ctx context.Context, h Host, path, content string, attributes managed.Attributes) (changed bool, err error) {
	settings := attributes.For(h.Resource())
	if current, err := os.ReadFile(path); err == nil && string(current) == content {
		changes, err := settings.Apply(ctx, path, true)
		return len(changes) > 0, err
	}
	if h.Check {
		return true, nil
	}
	if _, err := managed.MakeFolders(filepath.Dir(path)); err != nil {
		return false, err
	}
	return true, settings.Write(ctx, &managed.File{Path: path, Follow: true, Content: strings.NewReader(content)})
}

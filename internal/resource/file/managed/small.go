package managed

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/resource"
)

// EnsureText gives a small file its content and attributes, and makes its folders,
// unless this is a dry run. It reports whether anything differed.
func EnsureText(ctx context.Context, h resource.Host, path, content string, attributes Attributes) (changed bool, err error) {
	settings := attributes.For(h)
	current, err := os.ReadFile(path)
	if err == nil && string(current) == content {
		changes, err := settings.Apply(ctx, path, true)
		return len(changes) > 0, err
	}
	if h.Check {
		return true, nil
	}
	if _, err := MakeFolders(filepath.Dir(path)); err != nil {
		return false, err
	}
	return true, settings.Write(ctx, &File{Path: path, Follow: true, Content: strings.NewReader(content)})
}

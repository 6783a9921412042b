package file

import (
	"context"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// MakeNode creates a pipe or a device file. kind is one of unix.S_IFIFO, S_IFCHR and S_IFBLK.
func MakeNode(ctx context.Context, h resource.Host, path string, kind uint32, device uint64, as managed.Attributes) (resource.Changes, error) {
	var changes resource.Changes
	if err := changes.Apply(h, kindChange(path, Absent, Regular), func() error { return managed.CreateNode(path, kind, device) }); err != nil {
		return nil, err
	}
	adjusted, err := as.For(h).Apply(ctx, path, false)
	return append(changes, adjusted...), err
}

package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"example.com/drover/internal/module/fileargs"
	"example.com/drover/internal/resource/file/managed"
)

func (t *fileTask) ensureFolder(ctx context.Context) error {
	given := t.followLink()
	t.result.Diff = stateDiff(t.Path, t.was, t.State)
	if t.was == nil {
		return t.createFolder(ctx, given)
	}
	if !t.was.IsFolder() {
		return fmt.Errorf("%s already exists as a %s", t.Path, t.was.State())
	}
	if err := t.apply(ctx, given, t.Follow, t.result.Diff); err != nil || !t.Recurse {
		return err
	}
	return t.applyBelow(ctx, given, map[fileID]bool{})
}

func (t *fileTask) createFolder(ctx context.Context, path string) error {
	if t.call.Check {
		t.result.Changed = true
		return nil
	}
	made, err := managed.MakeFolders(path)
	if err != nil {
		return fmt.Errorf("There was an issue creating %s as requested: %w", path, err)
	}
	for _, folder := range made {
		if err := t.apply(ctx, folder, true, t.result.Diff); err != nil {
			return err
		}
	}
	t.result.Changed = true
	return nil
}

// fileID tells files apart, so that a walk through links ends.
type fileID struct{ device, inode uint64 }

func idOf(status *managed.Status) fileID { return fileID{status.Device, status.Inode} }

// applyBelow gives everything in a folder the task's attributes.
func (t *fileTask) applyBelow(ctx context.Context, folder string, seen map[fileID]bool) error {
	status := managed.Peek(folder, true)
	if !status.IsFolder() || seen[idOf(status)] {
		return nil
	}
	seen[idOf(status)] = true
	entries, err := os.ReadDir(folder)
	if err != nil {
		return managed.Failure("list", folder, err)
	}
	for _, entry := range entries {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		// A running service may delete a file between the listing and its turn.
		if err := t.applyToEntry(ctx, join(folder, entry.Name()), entry.Type(), seen); err != nil && !managed.IsMissing(err) {
			return err
		}
	}
	return nil
}

func (t *fileTask) applyToEntry(ctx context.Context, path string, kind fs.FileMode, seen map[fileID]bool) error {
	if err := t.apply(ctx, path, false, &fileargs.Diff{}); err != nil {
		return err
	}
	if kind.IsDir() {
		return t.applyBelow(ctx, path, seen)
	}
	if kind != fs.ModeSymlink || !t.Follow || managed.Peek(path, true) == nil {
		return nil
	}
	err := t.apply(ctx, path, true, &fileargs.Diff{})
	if err == nil {
		err = t.applyBelow(ctx, path, seen)
	}
	if errors.Is(err, managed.ErrUntrustedLink) { // homes are full of links, a virtualenv's for one
		t.call.Warn("left alone what %s leads to, because another user owns that link: set follow=false to say so", path)
		return nil
	}
	return err
}

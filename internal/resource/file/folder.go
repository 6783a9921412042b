package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

func (e *ensuring) folder(ctx context.Context) error {
	target := e.found.Resolve(e.goal.Follow)
	if target.Status == nil {
		return e.createFolder(ctx)
	}
	if !target.Status.IsFolder() {
		return fmt.Errorf("%s already exists as a %s", target.Path, target.Kind())
	}
	if err := e.adjust(ctx, e.found.Path, e.goal.Follow); err != nil || !e.goal.Recurse {
		return err
	}
	return e.adjustBelow(ctx, e.found.Path, map[managed.ID]bool{})
}

// createFolder gives the goal's attributes to every folder that it has to create.
func (e *ensuring) createFolder(ctx context.Context) error {
	path := e.found.Path
	missing := missingFolders(path)
	if e.host.Check {
		for _, folder := range missing {
			e.changes = append(e.changes, kindChange(folder, Absent, Folder), e.settings.Pending(folder))
		}
		return nil
	}
	// Follow only links that existed before, so that nobody can swap a link in for a new folder.
	isLink := map[string]bool{}
	for _, folder := range missing {
		isLink[folder] = managed.Peek(folder, false).IsLink()
	}
	made, err := makeFolders(path, &e.changes)
	if err != nil {
		return &ChangeError{kindChange(path, Absent, Folder), err}
	}
	for _, folder := range slices.Backward(made) { // inside first: a mode may shut us out
		if err := e.adjust(ctx, folder, isLink[folder]); err != nil {
			return err
		}
	}
	return nil
}

// makeFolders is managed.MakeFolders, and adds each folder that it makes to changes.
func makeFolders(path string, changes *resource.Changes) ([]string, error) {
	made, err := managed.MakeFolders(path)
	for _, folder := range made {
		*changes = append(*changes, kindChange(folder, Absent, Folder))
	}
	return made, err
}

// missingFolders returns a path that is missing, after those above it that are missing too.
func missingFolders(path string) []string {
	path = strings.TrimRight(path, "/")
	above := parent(path)
	if above == "." || above == "/" || managed.Peek(above, true) != nil {
		return []string{path}
	}
	return append(missingFolders(above), path)
}

// adjustBelow gives everything in a folder the goal's attributes and times.
func (e *ensuring) adjustBelow(ctx context.Context, folder string, seen map[managed.ID]bool) error {
	status := managed.Peek(folder, true)
	if !status.IsFolder() || seen[status.ID()] {
		return nil
	}
	seen[status.ID()] = true
	entries, err := os.ReadDir(folder)
	if err != nil {
		return managed.Failure("list", folder, err)
	}
	for _, entry := range entries {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err := e.adjustEntry(ctx, Join(folder, entry.Name()), entry.Type(), seen)
		// A running service may delete a file between the listing and its turn.
		if err != nil && !managed.IsMissing(err) {
			return err
		}
	}
	return nil
}

func (e *ensuring) adjustEntry(ctx context.Context, path string, kind fs.FileMode, seen map[managed.ID]bool) error {
	if err := e.adjust(ctx, path, false); err != nil {
		return err
	}
	if kind.IsDir() {
		return e.adjustBelow(ctx, path, seen)
	}
	if kind != fs.ModeSymlink || !e.goal.Follow || managed.Peek(path, true) == nil {
		return nil
	}
	err := e.adjust(ctx, path, true)
	if err == nil {
		err = e.adjustBelow(ctx, path, seen)
	}
	if errors.Is(err, managed.ErrUntrustedLink) { // homes are full of links, a virtualenv's for one
		e.host.Warn("left alone what %s leads to, because another user owns that link: set follow=false to say so", path)
		return nil
	}
	return err
}

// RemoveEmpty removes a folder that has nothing in it.
func RemoveEmpty(h resource.Host, path string) (changes resource.Changes, err error) {
	err = changes.Apply(h, kindChange(path, Folder, Absent), func() error { return managed.RemoveEmpty(path) })
	return changes, err
}

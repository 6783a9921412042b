package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// DanglingError is the refusal to make a link to something that is missing.
type DanglingError struct{ Target string }

func (e *DanglingError) Error() string {
	return "cannot link to " + e.Target + ", which does not exist"
}

// ErrNoTarget is returned for a link that must be created, and whose goal has no Target.
var ErrNoTarget = errors.New("a new link needs a target")

// Target returns what the link that was found leads to, or "" if it is no link.
func (f *Found) Target() string {
	if f.target == "" && f.Status.IsLink() {
		f.target, _ = os.Readlink(f.Path) // one that has gone since is made again
	}
	return f.target
}

// linkChanges lists how f differs from a link of some kind to target.
func (f *Found) linkChanges(kind Kind, target string) (changes resource.Changes) {
	if f.Kind() != kind {
		changes = append(changes, kindChange(f.Path, f.Kind(), kind))
	}
	change := resource.Change{Subject: f.Path, Property: TargetProperty, New: target}
	if f.Status.IsLink() {
		change.Old = f.Target()
	}
	return append(changes, change)
}

func (e *ensuring) link(ctx context.Context) error {
	if err := e.pointLink(); err != nil {
		return err
	}
	if managed.Peek(e.found.Path, e.goal.Follow) != nil {
		return e.adjust(ctx, e.found.Path, e.goal.Follow)
	}
	if !e.host.Check {
		e.host.Warn("Cannot set fs attributes on a non-existent symlink target. follow should be set to False to avoid this.")
	}
	return nil
}

func (e *ensuring) pointLink() error {
	found := e.found
	if e.goal.Target == nil {
		if !found.Status.IsLink() {
			return ErrNoTarget
		}
		return nil
	}
	target := *e.goal.Target
	if err := e.checkLinkable(target); err != nil {
		return err
	}
	if found.Status.IsLink() && found.Target() == target {
		return nil
	}
	return e.change(func() error { return managed.Symlink(target, found.Path) }, found.linkChanges(Link, target)...)
}

func (e *ensuring) checkLinkable(target string) error {
	path, kind := e.found.Path, e.found.Kind()
	if !filepath.IsAbs(target) {
		target = Join(parent(strings.TrimRight(path, "/")), target)
	}
	if !e.goal.AllowDangling && managed.Peek(target, true) == nil {
		return &DanglingError{target}
	}
	if kind != Absent && kind != Link && !e.goal.Replace {
		return fmt.Errorf("refusing to convert from %s to symlink for %s", kind, path)
	}
	if kind == Folder {
		if entries, _ := os.ReadDir(path); len(entries) > 0 {
			return fmt.Errorf("the directory %s is not empty, refusing to convert it", path)
		}
	}
	return nil
}

func (e *ensuring) hardLink(ctx context.Context) error {
	found, target := e.found, e.goal.Target
	if target == nil && found.Kind() != HardLink {
		return ErrNoTarget
	}
	if target != nil && !found.Status.SameFile(managed.Peek(*target, false)) {
		if err := e.checkHardLinkable(*target); err != nil {
			return err
		}
		create := func() error { return managed.HardLink(*target, found.Path) }
		if err := e.change(create, found.linkChanges(HardLink, *target)...); err != nil {
			return err
		}
	}
	return e.adjust(ctx, found.Path, e.goal.Follow)
}

func (e *ensuring) checkHardLinkable(target string) error {
	kind := e.found.Kind()
	switch {
	case !e.goal.AllowDangling && managed.Peek(target, true) == nil:
		return &DanglingError{target}
	case e.goal.Replace || kind == Absent || kind == Link:
		return nil
	case kind == HardLink:
		return errors.New("Cannot link, different hard link exists at destination")
	}
	return fmt.Errorf("Cannot link, %s exists at destination", kind)
}

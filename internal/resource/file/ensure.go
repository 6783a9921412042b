package file

import (
	"context"
	"errors"
	"fmt"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// Goal is what is wanted of a path, but for its content.
type Goal struct {
	// Kind is what the path should be. A Regular file must exist already.
	Kind       Kind
	Attributes managed.Attributes
	Times      Times
	// Follow gives the attributes and times to what a link leads to, not to the link.
	Follow bool
	// Recurse gives them to everything in a folder too.
	Recurse bool

	// Target is what a link or hard link leads to. If nil, the link that is there is kept.
	Target *string
	// Replace lets a link take the place of a file or an empty folder.
	Replace bool
	// AllowDangling lets a link lead to nothing.
	AllowDangling bool
}

// ChangeError is a failure to make a change. Its message is the cause's.
type ChangeError struct {
	resource.Change
	Err error
}

func (e *ChangeError) Error() string { return e.Err.Error() }
func (e *ChangeError) Unwrap() error { return e.Err }

// Ensure brings a path to a goal. The subject of its own changes is found.Path.
func Ensure(ctx context.Context, h resource.Host, found *Found, goal Goal) (resource.Changes, error) {
	e := &ensuring{host: h, found: found, goal: goal, settings: goal.Attributes.For(h)}
	e.settings.WarnOfUnknownOwners()
	var err error
	switch goal.Kind {
	case Absent:
		err = e.absent()
	case Regular:
		err = e.regular(ctx)
	case Folder:
		err = e.folder(ctx)
	case Link:
		err = e.link(ctx)
	case HardLink:
		err = e.hardLink(ctx)
	case AnyKind:
		err = e.anyKind(ctx)
	default:
		err = fmt.Errorf("%s cannot be made a %q", found.Path, goal.Kind)
	}
	return e.changes, err
}

// ensuring is one call of Ensure.
type ensuring struct {
	host     resource.Host
	found    *Found
	goal     Goal
	settings *managed.Settings
	changes  resource.Changes
}

// change calls do unless this is a dry run, and records the changes if that succeeds.
func (e *ensuring) change(do func() error, changes ...resource.Change) error {
	if !e.host.Check {
		if err := do(); err != nil {
			return &ChangeError{changes[0], err}
		}
	}
	e.changes = append(e.changes, changes...)
	return nil
}

// adjust gives a file the goal's attributes and times.
func (e *ensuring) adjust(ctx context.Context, path string, follow bool) error {
	changes, err := e.settings.Apply(ctx, path, follow)
	e.changes = append(e.changes, changes...)
	if err != nil {
		return err
	}
	return e.setTimes(path, follow)
}

func (e *ensuring) absent() error {
	if e.found.Status == nil {
		return nil
	}
	path := e.found.Path
	return e.change(func() error { return managed.Remove(path) }, kindChange(path, e.found.Kind(), Absent))
}

func (e *ensuring) regular(ctx context.Context) error {
	target := e.found.Resolve(e.goal.Follow)
	if kind := target.Kind(); kind != Regular && kind != HardLink {
		return fmt.Errorf("file (%s) is %s, cannot continue", target.Path, kind)
	}
	return e.adjust(ctx, e.found.Path, e.goal.Follow)
}

func (e *ensuring) anyKind(ctx context.Context) error {
	path, follow := e.found.Path, e.goal.Follow
	if managed.Peek(path, follow) != nil {
		return e.adjust(ctx, path, follow)
	}
	err := e.change(func() error { return managed.CreateEmpty(path, true) }, kindChange(path, Absent, Regular))
	if err != nil {
		return err
	}
	if e.host.Check {
		e.changes = append(e.changes, e.settings.Pending(path))
		return nil
	}
	err = e.adjust(ctx, path, follow)
	if err != nil && e.found.Status == nil { // it must not stay behind with the wrong owner or mode
		e.changes = nil
		return errors.Join(err, managed.Remove(path))
	}
	return err
}

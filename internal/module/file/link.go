package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/resource/file/managed"
)

func (t *fileTask) ensureLink(ctx context.Context) error {
	current, _ := os.Readlink(t.Path) // empty unless it is a link
	if t.Src == nil && !t.was.IsLink() {
		return errors.New("src is required for creating new symlinks")
	}
	if t.Src == nil && t.Follow {
		t.Src = &current
	}
	t.result.Diff = stateDiff(t.Path, t.was, t.State)
	if t.Src != nil {
		if err := t.checkLinkable(); err != nil {
			return err
		}
		if err := t.relink(current); err != nil {
			return err
		}
	}
	t.result.Dest, t.result.Src = t.Path, &t.Src
	if managed.Peek(t.Path, t.Follow) != nil {
		return t.apply(ctx, t.Path, t.Follow, t.result.Diff)
	}
	if !t.call.Check {
		t.call.Warn("Cannot set fs attributes on a non-existent symlink target. follow should be set to False to avoid this.")
	}
	return nil
}

func (t *fileTask) checkLinkable() error {
	target := *t.Src
	if !filepath.IsAbs(target) {
		target = join(parent(strings.TrimRight(t.Path, "/")), target)
	}
	if !t.Force && managed.Peek(target, true) == nil {
		return fmt.Errorf("src file does not exist, use 'force=yes' if you really want to create the link: %s", target)
	}
	if t.was != nil && !t.was.IsLink() && !t.Force {
		return fmt.Errorf("refusing to convert from %s to symlink for %s", t.was.State(), t.Path)
	}
	if t.was.IsFolder() {
		if entries, _ := os.ReadDir(t.Path); len(entries) > 0 {
			return fmt.Errorf("the directory %s is not empty, refusing to convert it", t.Path)
		}
	}
	return nil
}

func (t *fileTask) relink(current string) error {
	if t.was.IsLink() {
		if current == *t.Src {
			return nil
		}
		t.result.Diff.Note("src", current, *t.Src)
	}
	return t.makeLink(managed.Symlink)
}

func (t *fileTask) makeLink(create func(source, path string) error) error {
	if !t.call.Check {
		if err := create(*t.Src, t.Path); err != nil {
			return fmt.Errorf("Error while linking: %w", err)
		}
	}
	t.result.Changed = true
	return nil
}

func (t *fileTask) ensureHardLink(ctx context.Context) error {
	if t.Src == nil && t.was.State() != "hard" {
		return errors.New("src is required for creating new hardlinks")
	}
	t.result.Dest, t.result.Src = t.Path, &t.Src
	t.result.Diff = stateDiff(t.Path, t.was, t.State)
	if t.Src != nil && !t.was.SameFile(managed.Peek(*t.Src, false)) {
		if err := t.checkHardLinkable(); err != nil {
			return err
		}
		if current, err := os.Readlink(t.Path); err == nil {
			t.result.Diff.Note("src", current, *t.Src)
		}
		if err := t.makeLink(managed.HardLink); err != nil {
			return err
		}
	}
	return t.apply(ctx, t.Path, t.Follow, t.result.Diff)
}

func (t *fileTask) checkHardLinkable() error {
	switch {
	case managed.Peek(*t.Src, true) == nil:
		return errors.New("src does not exist")
	case t.Force || t.was == nil || t.was.IsLink():
		return nil
	case t.was.State() == "hard":
		return errors.New("Cannot link, different hard link exists at destination")
	}
	return fmt.Errorf("Cannot link, %s exists at destination", t.was.State())
}

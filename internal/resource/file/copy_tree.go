package file

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/drover/internal/resource/file/managed"
)

// Tree copies all of the source's entries into root.
func (c *Copier) Tree(ctx context.Context, root string) error {
	c.addFiles(root)
	if err := c.install(ctx); err != nil {
		return err
	}
	if err := c.ensureEmptyFolders(ctx, root); err != nil {
		return err
	}
	return c.ensureLinks(ctx, root)
}

// Mirror is Tree that keeps modes: every file that is written and every folder that is created gets
// its source's mode. The goal's FolderMode applies only to top, which is root or a folder above it.
func (c *Copier) Mirror(ctx context.Context, root, top string) error {
	made, err := c.mirrorFolders(ctx, root)
	if err != nil {
		return err
	}
	c.addFiles(root)
	for _, f := range c.Files {
		f.newSettings = c.settings.WithMode(int64(f.Mode))
	}
	if err := c.install(ctx); err != nil {
		return err
	}
	if err := c.ensureLinks(ctx, root); err != nil {
		return err
	}
	for _, folder := range slices.Backward(made) {
		if err := c.adjust(ctx, c.settings.WithMode(int64(folder.Mode)), Join(root, folder.Name), true); err != nil {
			return err
		}
	}
	return c.adjust(ctx, c.settings.WithMode(c.goal.FolderMode), top, true)
}

func (c *Copier) addFiles(root string) {
	for i, entry := range c.source.Entries {
		if entry.Kind == Regular {
			c.addFile(i, Join(root, entry.Name), true)
		}
	}
}

// mirrorFolders gives each folder its owner, and creates those that are missing.
// These stay writable until they have been filled.
func (c *Copier) mirrorFolders(ctx context.Context, root string) (made []Entry, err error) {
	for _, entry := range c.source.Entries {
		if entry.Kind != Folder {
			continue
		}
		folder, settings := Join(root, entry.Name), c.settings
		if c.host.Check {
			c.planFolder(folder)
		} else if !managed.Peek(folder, true).IsFolder() {
			if _, err := makeFolders(folder, &c.Changes); err != nil {
				return nil, err
			}
			made = append(made, entry)
			settings = settings.WithMode(int64(entry.Mode | 0o700))
		}
		if err := c.adjust(ctx, settings, folder, true); err != nil {
			return nil, err
		}
	}
	return made, nil
}

// needFolder creates a folder and its parents if they are missing. New ones get the goal's FolderMode
// and the files' owner. Existing ones are left as they are.
func (c *Copier) needFolder(ctx context.Context, folder string) error {
	if c.host.Check {
		c.planFolder(folder)
		return nil
	}
	made, err := makeFolders(folder, &c.Changes)
	if err != nil {
		return err
	}
	for _, folder := range made {
		if err := c.adjust(ctx, c.settings.WithMode(c.goal.FolderMode), folder, true); err != nil {
			return err
		}
	}
	return nil
}

// planFolder records in a dry run's changes the folders that a real run would create for this path.
func (c *Copier) planFolder(folder string) {
	folder = strings.TrimRight(folder, "/")
	if folder == "" || c.planned[folder] {
		return
	}
	if managed.Peek(folder, true) != nil {
		c.planned[folder] = true
		return
	}
	for _, missing := range missingFolders(folder) {
		if !c.planned[missing] {
			c.planned[missing] = true
			c.Changes = append(c.Changes, kindChange(missing, Absent, Folder))
		}
	}
}

// ensureEmptyFolders creates the source's folders that hold no file. As in Ansible, these get their
// attributes even if they exist.
func (c *Copier) ensureEmptyFolders(ctx context.Context, root string) error {
	filled := map[string]bool{".": true}
	for _, f := range c.Files {
		for folder := path.Dir(f.Name); !filled[folder]; folder = path.Dir(folder) {
			filled[folder] = true
		}
	}
	for _, entry := range c.source.Entries {
		if entry.Kind != Folder || filled[entry.Name] {
			continue
		}
		folder := Join(root, entry.Name)
		if err := c.needFolder(ctx, folder); err != nil {
			return err
		}
		if err := c.adjust(ctx, c.settings.WithMode(c.goal.FolderMode), folder, true); err != nil {
			return err
		}
	}
	return nil
}

func (c *Copier) ensureLinks(ctx context.Context, root string) error {
	for _, entry := range c.source.Entries {
		if entry.Kind != Link {
			continue
		}
		if err := c.ensureLink(ctx, Join(root, entry.Name), entry.Target); err != nil {
			return err
		}
	}
	return nil
}

func (c *Copier) ensureLink(ctx context.Context, link, target string) error {
	if c.goal.KeepExisting && managed.Peek(link, false) != nil {
		return nil
	}
	if current, _ := os.Readlink(link); current != target { // empty unless it is a link
		found := &Found{Path: link, Status: managed.Peek(link, false), target: current}
		if c.host.Check {
			c.planFolder(parent(link))
			c.Changes = append(c.Changes, found.linkChanges(Link, target)...)
			return nil
		}
		if err := c.needFolder(ctx, parent(link)); err != nil {
			return err
		}
		if err := managed.Symlink(target, link); err != nil {
			return err
		}
		c.Changes = append(c.Changes, found.linkChanges(Link, target)...)
	}
	return c.adjust(ctx, c.settings.WithMode(nil), link, false)
}

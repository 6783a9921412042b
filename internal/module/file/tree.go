package file

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/resource/file/managed"
)

// TreePrefix returns the name under which the folder at src goes into dest.
func TreePrefix(src string) string {
	if name := filepath.Base(src); !strings.HasSuffix(src, "/") && name != "." && name != ".." {
		return name
	}
	return ""
}

// receiveTree installs a folder from the controller.
func (in *installer) receiveTree(ctx context.Context, src string) (*copyResult, error) {
	root := join(in.Dest, "")
	if status := managed.Peek(strings.TrimRight(root, "/"), true); status != nil && !status.IsFolder() {
		return nil, fmt.Errorf("cannot copy the folder %s to %s: Not a directory", src, in.Dest)
	}
	items := in.treeItems(root, strings.TrimSuffix(src, TreePrefix(src)))
	err := in.install(ctx, items)
	if len(items) == 1 && err != nil {
		return in.report(items[0], err), err
	}
	r := &copyResult{Dest: root, Src: src}
	if err != nil {
		r.explain(err, in.Checksum)
		return r, err
	}
	if len(items) == 1 { // Ansible then answers as for that file alone
		r = in.report(items[0], nil)
	}
	emptyChanged, err := in.ensureEmptyFolders(ctx, root)
	if err != nil {
		return r, err
	}
	linksChanged, err := in.ensureLinks(ctx, root)
	r.Changed = anyChanged(items) || emptyChanged || linksChanged
	return r, err
}

func (in *installer) treeItems(root, sourceRoot string) []*item {
	var items []*item
	for i, file := range in.files {
		if file.Kind == wire.Regular {
			it := in.newItem(i, join(root, file.Name), join(sourceRoot, file.Name))
			it.mayMakeFolder = true
			items = append(items, it)
		}
	}
	return items
}

func anyChanged(items []*item) bool {
	return slices.ContainsFunc(items, func(it *item) bool { return it.changed })
}

// ensureEmptyFolders sees to the folders that no file has brought about. As in
// Ansible, these get their attributes even if they exist.
func (in *installer) ensureEmptyFolders(ctx context.Context, root string) (changed bool, err error) {
	filled := map[string]bool{".": true}
	for _, file := range in.files {
		for folder := path.Dir(file.Name); file.Kind == wire.Regular && !filled[folder]; folder = path.Dir(folder) {
			filled[folder] = true
		}
	}
	for _, file := range in.files {
		if file.Kind != wire.Folder || filled[file.Name] {
			continue
		}
		folder := join(root, file.Name)
		if !in.call.Check {
			if err := in.needFolder(ctx, folder, true); err != nil {
				return changed, err
			}
		}
		corrected, err := in.settings.WithMode(in.DirectoryMode).Apply(ctx, folder, true)
		if changed = changed || len(corrected) > 0 || in.madeFolders; err != nil {
			return changed, err
		}
	}
	return changed, nil
}

func (in *installer) ensureLinks(ctx context.Context, root string) (changed bool, err error) {
	for _, file := range in.files {
		if file.Kind == wire.Link {
			linked, err := in.ensureLink(ctx, join(root, file.Name), file.Target)
			if changed = changed || linked; err != nil {
				return changed, err
			}
		}
	}
	return changed, nil
}

func (in *installer) ensureLink(ctx context.Context, path, target string) (changed bool, err error) {
	if !in.Force && managed.Peek(path, false) != nil {
		return false, nil
	}
	current, _ := os.Readlink(path) // empty unless it is a link
	if changed = current != target; changed && in.call.Check {
		return true, nil
	}
	if changed {
		if err := in.needFolder(ctx, parent(path), true); err != nil {
			return false, err
		}
		if err := managed.Symlink(target, path); err != nil {
			return false, err
		}
	}
	corrected, err := in.settings.WithMode(nil).Apply(ctx, path, false)
	return changed || len(corrected) > 0, err
}

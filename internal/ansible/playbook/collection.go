package playbook

import (
	"path/filepath"
	"strings"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/loader"
)

// SplitCollection splits namespace.collection.name.
func SplitCollection(name string) (collection, short string, ok bool) {
	parts := strings.SplitN(name, ".", 3)
	if len(parts) < 3 || strings.Contains(name, "/") || parts[0] == "" || parts[1] == "" {
		return "", name, false
	}
	return parts[0] + "." + parts[1], parts[2], true
}

func (l *Loader) collectionDir(playbookDir, collection string) string {
	if l.Library != nil {
		return l.Library.CollectionDir(playbookDir, collection)
	}
	return CollectionDir(l.Config, playbookDir, collection)
}

// CollectionDir returns the folder of an installed collection, or "".
func CollectionDir(cfg *config.Config, playbookDir, collection string) string {
	for _, root := range append([]string{filepath.Join(playbookDir, "collections")}, cfg.CollectionsPath...) {
		root = strings.TrimSuffix(filepath.Clean(root), "/ansible_collections")
		if dir := CollectionUnder(root, collection); dir != "" {
			return dir
		}
	}
	return ""
}

// CollectionUnder returns the folder of a collection in root's ansible_collections, or "".
func CollectionUnder(root, collection string) string {
	if dir := filepath.Join(root, "ansible_collections", strings.Replace(collection, ".", "/", 1)); loader.Exists(dir) {
		return dir
	}
	return ""
}

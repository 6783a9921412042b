package loader

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/sys/passwd"
)

// NotFoundError says where a file was looked for. It matches fs.ErrNotExist.
type NotFoundError struct {
	Name     string
	Searched []string
}

func (e *NotFoundError) Error() string {
	return "Could not find or access '" + e.Name + "'\nSearched in:\n\t" + strings.Join(e.Searched, "\n\t")
}

func (*NotFoundError) Unwrap() error { return fs.ErrNotExist }

// Find returns the file or folder that a task means by name. In each place on
// searchPath it looks under folder ("files", "templates" or "vars") and then
// beside it. A final slash, which tells copy to take a folder's contents, is kept.
func Find(searchPath []string, folder, name string) (path string, err error) {
	searched := candidates(searchPath, folder, name)
	for _, path := range searched {
		if !Exists(path) || name == "" {
			continue
		}
		if strings.HasSuffix(name, "/") && path != "/" {
			path += "/"
		}
		return path, nil
	}
	return "", &NotFoundError{Name: name, Searched: searched}
}

func candidates(searchPath []string, folder, name string) []string {
	name = passwd.ExpandHome(name)
	if filepath.IsAbs(name) {
		return []string{filepath.Clean(name)}
	}
	var paths []string
	add := func(parts ...string) {
		if path := filepath.Join(parts...); !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	first, _, _ := strings.Cut(name, "/")
	for _, place := range searchPath {
		if first != folder {
			add(place, folder, name)
		}
		add(place, name)
	}
	return paths
}

// Exists reports whether path leads to anything. A dangling link does not.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

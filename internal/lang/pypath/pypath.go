// Package pypath treats paths as Python's os.path and glob do. Unlike path/filepath, they do not clean a path unasked.
package pypath

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/pyre"
)

// Basename returns what follows the last slash.
func Basename(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// Dirname returns what precedes the last slash.
func Dirname(path string) string {
	head := path[:strings.LastIndexByte(path, '/')+1]
	return cmp.Or(strings.TrimRight(head, "/"), head)
}

// Normpath drops what is redundant in a path, without looking at links.
func Normpath(path string) string {
	if strings.HasPrefix(path, "//") && !strings.HasPrefix(path, "///") {
		return "/" + filepath.Clean(path) // POSIX lets exactly two slashes mean something else
	}
	return filepath.Clean(path)
}

// Join puts name under base, unless it is absolute.
func Join(base, name string) string {
	switch {
	case strings.HasPrefix(name, "/"):
		return name
	case base == "" || strings.HasSuffix(base, "/"):
		return base + name
	}
	return base + "/" + name
}

// Glob is Python's glob.glob with sorted results: a wildcard does not match a leading dot. A pattern
// without a wildcard is returned whether or not it exists.
func Glob(pattern string) (paths []string) {
	const wildcards = "*?["
	if !strings.ContainsAny(pattern, wildcards) {
		return []string{pattern}
	}
	name := Basename(pattern)
	for _, dir := range Glob(Dirname(pattern)) {
		if !strings.ContainsAny(name, wildcards) {
			paths = append(paths, Join(dir, name))
			continue
		}
		entries, _ := os.ReadDir(cmp.Or(dir, ".")) // what cannot be read has no matches
		for _, entry := range entries {
			if (entry.Name()[0] != '.' || name[0] == '.') && pyre.Fnmatch(name, entry.Name()) {
				paths = append(paths, Join(dir, entry.Name()))
			}
		}
	}
	return paths
}

package filter

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	pure "example.com/drover/internal/lang/filter"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func expandVars(text string) string { return module.ExpandVariables(text, os.LookupEnv) }

func relpath(c *jinja.Call, path string) (any, error) {
	if path == "" {
		return nil, errors.New("no path specified")
	}
	start, startErr := filepath.Abs(pure.OptionalText(c, 0, "."))
	path, err := filepath.Abs(path)
	if err = cmp.Or(err, startErr); err != nil {
		return nil, err
	}
	return filepath.Rel(start, path)
}

func fileGlob(pattern string) *value.List {
	return value.Strings(slices.DeleteFunc(glob(pattern), func(path string) bool { return !isRegular(path) }))
}

// glob is Python's, sorted: a wildcard does not match a leading dot. What has
// no wildcard is returned whether or not it exists.
func glob(pattern string) (paths []string) {
	const wildcards = "*?["
	if !strings.ContainsAny(pattern, wildcards) {
		return []string{pattern}
	}
	name := pure.Basename(pattern)
	for _, dir := range glob(pure.Dirname(pattern)) {
		if !strings.ContainsAny(name, wildcards) {
			paths = append(paths, pure.JoinPath(dir, name))
			continue
		}
		entries, _ := os.ReadDir(cmp.Or(dir, ".")) // what cannot be read has no matches
		for _, entry := range entries {
			if (entry.Name()[0] != '.' || name[0] == '.') && pyre.Fnmatch(name, entry.Name()) {
				paths = append(paths, pure.JoinPath(dir, entry.Name()))
			}
		}
	}
	return paths
}

// onFiles is pure.TextFunction for one that reads the controller's files.
func onFiles[T any](f func(string) T) jinja.Filter {
	return pure.OnText("", func(c *jinja.Call, text string) (any, error) {
		jinja.Looking(c.Context())
		return f(text), nil
	})
}

package filter

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	pure "example.com/drover/internal/lang/filter"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pypath"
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
	return value.Strings(slices.DeleteFunc(pypath.Glob(pattern), func(path string) bool { return !isRegular(path) }))
}

// onFiles is pure.TextFunction for one that reads the controller's files.
func onFiles[T any](f func(string) T) jinja.Filter {
	return pure.OnText("", func(c *jinja.Call, text string) (any, error) {
		jinja.Looking(c.Context())
		return f(text), nil
	})
}

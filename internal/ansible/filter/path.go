package filter

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/lang/jinja"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

// These follow Python's os.path, which unlike path/filepath cleans nothing
// unless asked to.
func pathFilters() filters {
	return filters{
		"basename":   textFunction(basename),
		"dirname":    textFunction(dirname),
		"normpath":   textFunction(normpath),
		"splitext":   textFunction(splitext),
		"expanduser": textFunction(loader.ExpandHome),
		"expandvars": textFunction(expandVars),
		"relpath":    onText("start='.'", relpath),
		"realpath":   onFiles(managed.RealPath),
		"fileglob":   onFiles(fileGlob),
		"path_join":  jinja.NewFilter("", pathJoin),
		"commonpath": onItems("", commonPath),
	}
}

func basename(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

func dirname(path string) string {
	head := path[:strings.LastIndexByte(path, '/')+1]
	return cmp.Or(strings.TrimRight(head, "/"), head)
}

func normpath(path string) string {
	if strings.HasPrefix(path, "//") && !strings.HasPrefix(path, "///") {
		return "/" + filepath.Clean(path) // POSIX lets exactly two slashes mean something else
	}
	return filepath.Clean(path)
}

func splitext(path string) value.Tuple {
	extension := filepath.Ext(strings.TrimLeft(basename(path), "."))
	return value.Tuple{strings.TrimSuffix(path, extension), extension}
}

func expandVars(text string) string { return module.ExpandVariables(text, os.LookupEnv) }

func relpath(c *jinja.Call, path string) (any, error) {
	if path == "" {
		return nil, errors.New("no path specified")
	}
	start, startErr := filepath.Abs(optionalText(c, 0, "."))
	path, err := filepath.Abs(path)
	if err = cmp.Or(err, startErr); err != nil {
		return nil, err
	}
	return filepath.Rel(start, path)
}

func joinPath(base, name string) string {
	switch {
	case strings.HasPrefix(name, "/"):
		return name
	case base == "" || strings.HasSuffix(base, "/"):
		return base + name
	}
	return base + "/" + name
}

func pathJoin(_ *jinja.Call, input any) (any, error) {
	parts, isList := value.Items(input)
	if _, isText := input.(string); isText {
		parts = []any{input}
	} else if !isList {
		return nil, fmt.Errorf("path_join expects string or sequence, got %s instead", value.TypeName(input))
	}
	if len(parts) == 0 {
		return nil, errors.New("there is nothing to join")
	}
	joined := ""
	for _, part := range parts {
		name, err := asText(part, "each part of a path")
		if err != nil {
			return nil, err
		}
		joined = joinPath(joined, name)
	}
	return joined, nil
}

func commonPath(_ *jinja.Call, paths []any) (any, error) {
	if len(paths) == 0 {
		return nil, errors.New("there are no paths to compare")
	}
	var common []string
	absolute := filepath.IsAbs(value.Str(paths[0]))
	for i, item := range paths {
		path, err := asText(item, "each path")
		if err != nil {
			return nil, err
		}
		if filepath.IsAbs(path) != absolute {
			return nil, errors.New("Can't mix absolute and relative paths")
		}
		names := slices.DeleteFunc(strings.Split(path, "/"), func(name string) bool { return name == "" || name == "." })
		if i == 0 {
			common = names
		}
		shared := 0
		for shared < min(len(common), len(names)) && common[shared] == names[shared] {
			shared++
		}
		common = common[:shared]
	}
	if absolute {
		return "/" + strings.Join(common, "/"), nil
	}
	return strings.Join(common, "/"), nil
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
	name := basename(pattern)
	for _, dir := range glob(dirname(pattern)) {
		if !strings.ContainsAny(name, wildcards) {
			paths = append(paths, joinPath(dir, name))
			continue
		}
		entries, _ := os.ReadDir(cmp.Or(dir, ".")) // what cannot be read has no matches
		for _, entry := range entries {
			if (entry.Name()[0] != '.' || name[0] == '.') && pyre.Fnmatch(name, entry.Name()) {
				paths = append(paths, joinPath(dir, entry.Name()))
			}
		}
	}
	return paths
}

// onFiles is textFunction for one that reads the controller's files.
func onFiles[T any](f func(string) T) jinja.Filter {
	return onText("", func(c *jinja.Call, text string) (any, error) {
		jinja.Looking(c.Context())
		return f(text), nil
	})
}

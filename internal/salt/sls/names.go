package sls

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"example.com/drover/internal/salt/match"
)

// Paths returns the files that an sls name may stand for, in the order to try them.
func Paths(name string) [2]string {
	stem := strings.ReplaceAll(name, ".", "/")
	return [2]string{stem + ".sls", stem + "/init.sls"}
}

// NameOf returns the sls name of a file within the roots. A file with another dot in its path has none.
func NameOf(file string) (name string, ok bool) {
	stem, isSLS := strings.CutSuffix(file, ".sls")
	return strings.ReplaceAll(strings.TrimSuffix(stem, "/init"), "/", "."), isSLS && !strings.Contains(stem, ".")
}

// IsGlob reports whether a name may stand for several.
func IsGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

// Expand returns the sorted names that a glob matches. walk lists the files below a folder, by their paths within the roots.
func Expand(glob string, walk func(dir string) ([]string, error)) (names []string, err error) {
	glob = strings.ReplaceAll(glob, "/", ".")
	fixed := glob[:strings.IndexAny(glob, "*?[")]
	files, err := walk(strings.ReplaceAll(fixed[:max(strings.LastIndex(fixed, "."), 0)], ".", "/"))
	for _, file := range files {
		if name, ok := NameOf(file); ok && name != "top" && match.Glob(glob, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// Included returns the full name of what a file includes. One dot in front is the file's own
// folder, and each further dot the one above.
func Included(name, file string) (string, error) {
	rest := strings.TrimLeft(name, ".")
	dots := len(name) - len(rest)
	if dots == 0 {
		return name, nil
	}
	dir := path.Join(path.Dir(file), strings.Repeat("../", dots-1))
	if strings.HasPrefix(dir, "..") {
		return "", fmt.Errorf("the include %q leads above the top of the roots", name)
	}
	return strings.ReplaceAll(path.Join(dir, rest), "/", "."), nil
}

package loader

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
)

// maxFolderDepth bounds how deep a walk goes.
const maxFolderDepth = 100

// LoadVarsTree is LoadVars for a file, or for the files below a folder in the
// order of their names. It follows links, and passes over empty files, backups,
// whatever is hidden, folders that have an extension, and files that have one
// outside extensions.
func (l *Loader) LoadVarsTree(path string, extensions []string) ([]*value.Dict, error) {
	return l.loadVarsTree(path, extensions, nil)
}

func (l *Loader) loadVarsTree(path string, extensions []string, above []fs.FileInfo) (all []*value.Dict, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist): // a dangling link
		return nil, nil
	case err != nil:
		return nil, err
	case !info.IsDir():
		vars, err := l.LoadVars(path)
		if err != nil || vars.Len() == 0 {
			return nil, err
		}
		return []*value.Dict{vars}, nil
	case above != nil && filepath.Ext(path) != "":
		return nil, nil
	}
	if err := CheckNesting(path, info, above); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		name := entry.Name()
		if ext := filepath.Ext(name); name[0] == '.' || strings.HasSuffix(name, "~") || ext != "" && !slices.Contains(extensions, ext) {
			continue
		}
		more, err := l.loadVarsTree(filepath.Join(path, name), extensions, append(above, info))
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, err
}

// CheckNesting returns an error if a folder is its own ancestor through a link, or is nested too deep.
func CheckNesting(path string, info fs.FileInfo, above []fs.FileInfo) error {
	if slices.ContainsFunc(above, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return fmt.Errorf("%s is a link to a folder that holds it", path)
	}
	if len(above) > maxFolderDepth {
		return fmt.Errorf("%s is more than %d folders deep", path, maxFolderDepth)
	}
	return nil
}

package python

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ignoredExtensions are those of files in a library folder that are not modules.
var ignoredExtensions = []string{".pyc", ".pyo", ".swp", ".bak", ".rpm", ".md", ".txt", ".rst", ".yml", ".yaml", ".ini", ".ps1"}

// ListModules indexes the files in dir, and in depth-1 levels of folders below
// it, by name, with and without their extension.
func ListModules(dir string, depth int) map[string]string {
	modules := map[string]string{}
	listModules(dir, modules, depth)
	return modules
}

func listModules(dir string, modules map[string]string, depth int) {
	entries, _ := os.ReadDir(dir) // most libraries do not exist
	for _, entry := range entries {
		name := entry.Name()
		extension := filepath.Ext(entry.Name())
		path := filepath.Join(dir, name)
		short := strings.TrimSuffix(name, extension)
		switch {
		case entry.IsDir() && depth > 1:
			defer listModules(path, modules, depth-1)
		case entry.IsDir(), slices.Contains(ignoredExtensions, extension):
		case modules[short] == "":
			modules[name], modules[short] = path, path
		}
	}
}

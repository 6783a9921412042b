package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Modes are never taken from the disk, where they depend on the umask.
const (
	readable   fs.FileMode = 0o644
	executable fs.FileMode = 0o755
)

// entry is a file in an archive or a package: a copy of source, or else a link.
type entry struct {
	path, source, link string
	mode               fs.FileMode
}

// copies puts the files that match a pattern in a folder.
func copies(dir, pattern string) (entries []entry) {
	sources, _ := filepath.Glob(pattern) // sorted; only a malformed pattern is an error
	for _, source := range sources {
		entries = append(entries, entry{path: dir + "/" + filepath.Base(source), source: source, mode: readable})
	}
	return entries
}

// chapters are the names of the folders of docs.
func chapters() (names []string) {
	folders, _ := filepath.Glob(repository + "/docs/*")
	for _, folder := range folders {
		names = append(names, filepath.Base(folder))
	}
	return names
}

// pages puts the manual in a folder. Each page keeps its chapter's folder, so that the links between pages work.
func pages(dir string) (entries []entry) {
	for _, chapter := range chapters() {
		entries = append(entries, copies(dir+"/"+chapter, repository+"/docs/"+chapter+"/*.md")...)
	}
	return entries
}

// staged is where a generated file waits to be packed.
func (r *release) staged(name string) string { return filepath.Join(r.scratch, name) }

func (r *release) stage(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(r.staged(name)), 0o755); err != nil {
		return err
	}
	// In an apk, a script bears the time of its file.
	return errors.Join(os.WriteFile(r.staged(name), content, readable), os.Chtimes(r.staged(name), r.time, r.time))
}

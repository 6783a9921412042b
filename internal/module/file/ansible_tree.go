package file

import (
	"path/filepath"
	"strings"

	"example.com/drover/internal/resource/file"

	"example.com/drover/internal/protocol/wire"
)

// TreePrefix returns the name under which the folder at src goes into dest.
func TreePrefix(src string) string {
	if name := filepath.Base(src); !strings.HasSuffix(src, "/") && name != "." && name != ".." {
		return name
	}
	return ""
}

// Entry is something on the controller that is to be offered to a host.
type Entry struct {
	wire.File // without its checksum
	Path      string
}

// Survey lists a folder as file.Survey does, in the form in which files are offered to a host.
func Survey(folder, prefix string, follow bool) ([]Entry, error) {
	found, err := file.Survey(folder, prefix, follow)
	entries := make([]Entry, len(found))
	for i, e := range found {
		offered := wire.File{Name: e.Name, Size: e.Size, Mode: e.Mode, Target: e.Target}
		switch e.Kind {
		case file.Folder:
			offered.Kind = wire.Folder
		case file.Link:
			offered.Kind = wire.Link
		}
		entries[i] = Entry{offered, e.Path}
	}
	return entries, err
}

func entryOf(offered wire.File) file.Entry {
	entry := file.Entry{Name: offered.Name, Mode: offered.Mode, Size: offered.Size, SHA1: offered.SHA1, Target: offered.Target}
	switch offered.Kind {
	case wire.Regular:
		entry.Kind = file.Regular
	case wire.Folder:
		entry.Kind = file.Folder
	case wire.Link:
		entry.Kind = file.Link
	}
	return entry
}

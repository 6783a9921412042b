package roots

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"example.com/drover/internal/protocol/wire"
)

// Tree describes the files, folders and links below dir, at any depth and from all of env's folders,
// sorted by their names within the roots. It does not enter a link to a folder.
func (r Roots) Tree(env, dir string) ([]wire.File, error) {
	at, err := r.locate(env, dir)
	if err != nil {
		return nil, err
	}
	found := map[string]wire.File{}
	for _, folder := range slices.Backward(r[at.env]) {
		root, err := openRoot(folder)
		if err == nil {
			err = describeBelow(root, at.name, found)
			_ = root.Close()
		}
		if err != nil && !isMissing(err) {
			return nil, at.fail(err)
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b wire.File) int { return strings.Compare(a.Name, b.Name) }), nil
}

func describeBelow(root *os.Root, dir string, found map[string]wire.File) error {
	entries, err := readDir(root, dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		file := wire.File{Name: path.Join(dir, entry.Name())}
		if info, err := root.Stat(file.Name); err == nil && info.Mode().IsRegular() {
			file.Size, file.Mode = info.Size(), uint32(info.Mode().Perm())
		}
		switch {
		case entry.IsDir():
			file.Kind = wire.Folder
			err = describeBelow(root, file.Name, found)
		case entry.Type() == fs.ModeSymlink:
			file.Kind = wire.Link
			file.Target, err = root.Readlink(file.Name)
		case !entry.Type().IsRegular():
			continue
		}
		if err != nil && !isMissing(err) {
			return err
		}
		found[file.Name] = file
	}
	return nil
}

func readDir(root *os.Root, name string) ([]fs.DirEntry, error) {
	dir, err := root.OpenFile(name, readWithoutWaiting, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	return dir.ReadDir(-1)
}

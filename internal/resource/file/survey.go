package file

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/resource/file/managed"
)

// maxTreeEntries bounds a folder that is copied, since its list is one message.
const maxTreeEntries = 250_000

// Survey lists what is below a folder, each folder before its content, under
// names that begin with prefix. With follow, a link stands for what it leads to,
// unless that is missing or would lead round in a circle. It works out no checksums.
func Survey(folder, prefix string, follow bool) ([]Entry, error) {
	s := &surveyor{follow: follow}
	err := s.add(folder, prefix, []string{managed.RealPath(folder)})
	return s.entries, err
}

type surveyor struct {
	follow  bool
	entries []Entry
}

// add lists a folder; inside has the real paths of those it was reached through, and its own.
func (s *surveyor) add(folder, prefix string, inside []string) error {
	listed, err := os.ReadDir(folder)
	if err != nil {
		return managed.Failure("list", folder, err)
	}
	for _, item := range listed {
		entry, err := s.entry(Join(folder, item.Name()), inside)
		if err != nil {
			return err
		}
		entry.Name = Join(prefix, item.Name())
		s.entries = append(s.entries, entry)
		if len(s.entries) > maxTreeEntries {
			return fmt.Errorf("%s brings the copy to more than %d files: send an archive instead", folder, maxTreeEntries)
		}
		if entry.Kind == Folder {
			if err := s.add(entry.Path, entry.Name, append(inside, managed.RealPath(entry.Path))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *surveyor) entry(path string, inside []string) (Entry, error) {
	status, err := managed.Stat(path, false)
	if err != nil {
		return Entry{}, err
	}
	if status.IsLink() && s.follow {
		above := Join(managed.RealPath(path), "")
		circles := slices.ContainsFunc(inside, func(folder string) bool { return strings.HasPrefix(folder+"/", above) })
		if target := managed.Peek(path, true); target != nil && !circles {
			status = target
		}
	}
	entry := Entry{Mode: status.Mode, Path: path}
	switch {
	case status.IsRegular():
		entry.Kind, entry.Size = Regular, status.Size
	case status.IsFolder():
		entry.Kind = Folder
	case status.IsLink():
		entry.Kind = Link
		entry.Target, err = os.Readlink(path)
	default:
		err = fmt.Errorf("%s is a device, pipe or socket, which cannot be copied", path)
	}
	return entry, err
}

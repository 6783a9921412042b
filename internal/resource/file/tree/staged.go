package tree

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"example.com/drover/internal/resource/file/managed"
)

// Staged files are synced together once there are this many, or they are this large.
const (
	maxStaged      = 1024
	maxStagedBytes = 64 << 20
)

// stage holds the files that are written under a draft's name, and wait for a sync.
type stage struct {
	unsynced syncer
	files    []stagedFile
	places   map[place]bool
	bytes    int64
	// failure is the first error. Nothing is put in place after it.
	failure error
}

type syncer interface {
	Add(*os.File) error
	Sync() error
}

type stagedFile struct{ name, draft string }

// place is where a name leads. Through links, several may lead to one.
type place struct {
	device, folder uint64
	base           string
}

// placeOf is for a name in the folder that was last entered.
func (w *Writer) placeOf(base string) (place, error) {
	if w.parentInfo == nil {
		info, err := w.parent.Stat(".")
		if err != nil {
			return place{}, err
		}
		w.parentInfo = info
	}
	raw := w.parentInfo.Sys().(*syscall.Stat_t)
	return place{uint64(raw.Dev), raw.Ino, base}, nil //nolint:unconvert // its type differs by system
}

func (w *Writer) isStaged(base string) bool {
	if len(w.stage.files) == 0 {
		return false
	}
	where, err := w.placeOf(base)
	return err != nil || w.stage.places[where]
}

// File writes a file under a temporary name. It is synced and renamed into place at Finish, or earlier
// if another change depends on it.
func (w *Writer) File(e Entry, content io.Reader) error {
	if w.dryRun {
		return CheckName(e.Name)
	}
	now := w.Peek(e.Name)
	if err := w.stageFile(e, content); err != nil {
		return err
	}
	// Other names may lead through a folder or a link.
	if now != nil && !now.Mode().IsRegular() || len(w.stage.files) >= maxStaged || w.stage.bytes >= maxStagedBytes {
		return w.flush()
	}
	return w.stage.failure
}

func (w *Writer) stageFile(e Entry, content io.Reader) error {
	parent, base, err := w.enter(e.Name, true)
	if err != nil {
		return err
	}
	where, err := w.placeOf(base)
	if err != nil {
		return err
	}
	draft := w.draftName()
	file, err := parent.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	var written fs.FileInfo
	err = managed.Pour(file, content)
	if err == nil {
		err = e.setMetadata(file, parent, draft)
		if err == nil {
			written, err = file.Stat()
		}
	}
	w.written = true
	if err == nil {
		err = w.stage.unsynced.Add(file)
	} else {
		file.Close()
	}
	if err != nil {
		_ = parent.Remove(draft) // the error that led here is the one to report
		return err
	}
	w.stage.files = append(w.stage.files, stagedFile{e.Name, draft})
	w.stage.places[where] = true
	w.stage.bytes += written.Size()
	return nil
}

// flush syncs the staged files and puts them in place. After a failure it removes the rest.
func (w *Writer) flush() error {
	s := &w.stage
	if err := s.unsynced.Sync(); err != nil && s.failure == nil {
		s.failure = fmt.Errorf("the new files cannot be synced, so they were not put in place: %w", err)
	}
	for _, file := range s.files {
		parent, base, err := w.enter(file.name, false)
		if err == nil && s.failure == nil {
			err = rename(parent, file.draft, base)
		}
		if err != nil && s.failure == nil {
			s.failure = fmt.Errorf("%s: %w", file.name, err)
		}
		if s.failure != nil {
			_ = w.root.Remove(path.Join(path.Dir(file.name), file.draft)) // that failure is the one to report
		}
	}
	s.files, s.bytes = s.files[:0], 0
	clear(s.places)
	return s.failure
}

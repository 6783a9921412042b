// Package statefile replaces and locks Drover's own files, and keeps them private,
// versioned, and whole after a power cut. Users' files on hosts are not its concern.
package statefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"example.com/drover/internal/sys/draft"
)

// Write replaces the file at path, and returns once that is on the disk. A file that
// already has the content is left alone, so that a daemon can start on a full disk.
func Write(path string, content []byte, mode os.FileMode) error {
	if holds(path, content, mode) {
		return errors.Join(syncPath(path), syncFolder(filepath.Dir(path))) // its writer may not have synced it
	}
	return Fill(path, mode, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

func holds(path string, content []byte, mode os.FileMode) bool {
	info, err := os.Lstat(path)
	if err != nil || info.Mode() != mode || info.Size() != int64(len(content)) {
		return false
	}
	have, err := os.ReadFile(path)
	return err == nil && bytes.Equal(have, content)
}

// Fill is Write for content that is too large to hold.
func Fill(path string, mode os.FileMode, fill func(io.Writer) error) error {
	return replace(path, func(file *os.File) error {
		if err := errors.Join(fill(file), file.Chmod(mode)); err != nil {
			return err
		}
		return Commit(file, path)
	})
}

// Cache replaces a private file without waiting for the disk. A power cut may
// damage it, so it is only for content that its reader checks and can get again.
func Cache(path string, content io.Reader) error {
	return replace(path, func(file *os.File) error {
		_, err := io.Copy(file, content)
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		return os.Rename(file.Name(), path)
	})
}

// replace gives finish a draft beside path, and removes the draft if finish fails.
func replace(path string, finish func(*os.File) error) error {
	file, err := draft.Create(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer file.Close()
	if err := finish(file); err != nil {
		_ = os.Remove(file.Name()) // the first error is the one to report
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// Commit renames a finished draft to path, and returns once that is on the disk.
// The file stays open, with any lock that it has.
func Commit(file *os.File, path string) error {
	if err := file.Sync(); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

// syncFolder passes over a folder that cannot be synced: one that this user may
// not read, or one on a shared file system such as VirtualBox's.
func syncFolder(dir string) error {
	err := syncPath(dir)
	if errors.Is(err, os.ErrPermission) || errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

type document[T any] struct {
	Format int `json:"format"`
	Data   T   `json:"data"`
}

// Save writes v as private JSON, marked with the version of its format.
func Save(path string, format int, v any) error {
	content, err := json.Marshal(document[any]{format, v})
	if err != nil {
		return err
	}
	return Write(path, append(content, '\n'), 0o600)
}

// Load reads what Save wrote into v, and leaves v alone if there is no file.
func Load(path string, format int, v any) (found bool, err error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	var stored document[json.RawMessage]
	err = json.Unmarshal(content, &stored)
	if err == nil && stored.Format != format {
		return false, fmt.Errorf("%s is in format %d and this release reads %d: upgrade to open it", path, stored.Format, format)
	}
	if err == nil {
		err = json.Unmarshal(stored.Data, v)
	}
	if err != nil {
		return false, fmt.Errorf("%s is damaged (%w): restore it from a backup", path, err)
	}
	return true, nil
}

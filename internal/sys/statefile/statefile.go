// Package statefile keeps the files of a daemon's folder: private, versioned, and
// whole after a power cut.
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

// Write replaces the file at path, and returns once that is on the disk. One that
// is as it should be needs no room, so that a daemon can start on a full disk.
func Write(path string, content []byte, mode os.FileMode) error {
	if holds(path, content, mode) {
		return errors.Join(syncPath(path), syncPath(filepath.Dir(path))) // whoever wrote it may not have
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
	file, err := draft.Create(filepath.Dir(path))
	if err != nil {
		return err
	}
	if err = errors.Join(fill(file), file.Chmod(mode), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // the first error is the one to report
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return syncPath(filepath.Dir(path))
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
	if err = json.Unmarshal(content, &stored); err == nil && stored.Format != format {
		return false, fmt.Errorf("%s is in format %d and this release reads %d: upgrade to open it", path, stored.Format, format)
	} else if err == nil {
		err = json.Unmarshal(stored.Data, v)
	}
	if err != nil {
		return false, fmt.Errorf("%s is damaged (%w): restore it from a backup", path, err)
	}
	return true, nil
}

// ErrInUse is Claim's error if another process has the folder.
var ErrInUse = errors.New("in use")

// Claim makes a folder if need be, and has it for this process until release is
// called or the process ends. A lock left by one that was killed does not count.
func Claim(dir string, mode os.FileMode) (release func(), err error) {
	if err := os.MkdirAll(dir, mode); err != nil {
		return nil, err
	}
	if err := CheckOwn(dir); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		lock.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("%s is %w by a process that is still running: stop that one, or choose another --dir", dir, ErrInUse)
		}
		return nil, fmt.Errorf("cannot lock %s: %w", dir, err)
	}
	draft.Sweep(dir)
	return func() { lock.Close() }, nil
}

// CheckOwn refuses a file or folder that everyone can write, since what is read
// from it is run as root.
func CheckOwn(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.Mode().Perm()&0o002 != 0 {
		err = fmt.Errorf("every user can write to %s: run `chmod o-w` on it, or choose another", path)
	}
	return err
}

// Package filecache gives a run of states one view of file_roots, and keeps
// the files on the host by their hash, so that only those that changed travel.
package filecache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/drover/internal/sys/draft"
	"example.com/drover/internal/sys/statefile"
)

// Folder is the cache's name in an agent's folder. Its number is the format's version.
const Folder = "files.1"

const (
	// maxBytes and maxAge bound the cache. The files that were used longest ago go first.
	maxBytes = 512 << 20
	maxAge   = 30 * 24 * time.Hour
	// blockSize is what the smallest file is taken to occupy.
	blockSize = 4096
	// touchInterval limits how often a file's time of last use is written to disk.
	touchInterval = time.Hour
)

var errMismatch = errors.New("it does not have the hash that it should")

// store is a folder of files, each named by its SHA-256. Nothing is synced, so each is checked when it is read.
type store struct {
	dir   string
	limit int64
}

func hashOf(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// path returns a file's path in the store. The name comes from the server, so only its last element is used.
func (s store) path(name string) string { return filepath.Join(s.dir, filepath.Base("/"+name)) }

func (s store) has(hash string) bool {
	_, err := os.Lstat(s.path(hash))
	return err == nil
}

// open returns the file with that hash, or nil if it is missing or damaged.
func (s store) open(hash string) *os.File {
	file, err := os.Open(s.path(hash))
	if err != nil {
		return nil
	}
	if verify(file, hash) != nil {
		file.Close()
		return nil
	}
	if info, err := file.Stat(); err == nil && time.Since(info.ModTime()) > touchInterval {
		_ = os.Chtimes(file.Name(), time.Time{}, time.Now()) // on failure, the file is only evicted sooner
	}
	return file
}

// verify checks a file's hash, and rewinds it.
func verify(file *os.File, hash string) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	sum := sha256.New()
	buffer := make([]byte, min(info.Size()+1, 128<<10))
	if _, err := io.CopyBuffer(sum, io.NewSectionReader(file, 0, info.Size()), buffer); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != hash {
		return errMismatch
	}
	_, err = file.Seek(0, io.SeekStart)
	return err
}

func (s store) put(name string, content []byte) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	return statefile.Cache(s.path(name), bytes.NewReader(content))
}

// receive streams a large file to disk, and returns it open for reading. A file larger than half of
// the store's limit is not kept.
func (s store) receive(hash string, size int64, content io.Reader) (*os.File, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	file, err := draft.Create(s.dir)
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = io.Copy(file, io.LimitReader(content, size+1))
	if err == nil {
		err = verify(file, hash)
	}
	if err == nil && size <= s.limit/2 {
		err = os.Rename(file.Name(), s.path(hash))
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// prune evicts the least recently used files. It ignores errors, since a leftover file only takes up space.
func (s store) prune() {
	entries, _ := os.ReadDir(s.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.Name()[0] != '.' { // a temporary file is removed by its writer
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var taken int64
	for _, info := range files {
		taken += max(info.Size(), blockSize)
		if taken > s.limit || time.Since(info.ModTime()) > maxAge {
			_ = os.Remove(s.path(info.Name()))
		}
	}
}

package file

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"io"
	"os"

	"example.com/drover/internal/resource/file/managed"
)

// Entry is a file, folder or link that is to be copied.
type Entry struct {
	// Name is relative to the folder that it is copied into.
	Name string
	Kind Kind
	Mode uint32
	// Size and SHA1, in hexadecimal, are those of a Regular file.
	Size int64
	SHA1 string
	// Target is what a Link leads to.
	Target string
	// Path is where it is, if that is on this machine.
	Path string
}

// Source is some files to copy, wherever they are.
type Source struct {
	Entries []Entry
	// Receive calls each with the content of some entries, which it fetches in one round trip.
	Receive func(indexes []int, each func(index int, content io.Reader) error) error
}

// LocalSource reads entries from their paths.
func LocalSource(entries ...Entry) Source {
	return Source{entries, func(indexes []int, each func(int, io.Reader) error) error {
		for _, i := range indexes {
			err := Read(entries[i].Path, func(content io.Reader) error { return each(i, content) })
			if err != nil {
				return err
			}
		}
		return nil
	}}
}

// MemorySource is one file without a name.
func MemorySource(content []byte, mode uint32) Source {
	sum := sha1.Sum(content)
	entry := Entry{Kind: Regular, Mode: mode, Size: int64(len(content)), SHA1: hex.EncodeToString(sum[:])}
	return Source{[]Entry{entry}, func(indexes []int, each func(int, io.Reader) error) error {
		if len(indexes) == 0 {
			return nil
		}
		return each(0, bytes.NewReader(content))
	}}
}

// Read calls use with the content of the file at path.
func Read(path string, use func(io.Reader) error) error {
	content, err := os.Open(path)
	if err != nil {
		return managed.Failure("read", path, err)
	}
	defer content.Close()
	return use(content)
}

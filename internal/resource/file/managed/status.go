package managed

import (
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Status is what stat(2) says of a file, in the same types on every system.
type Status struct {
	Type, Mode                  uint32 // a type such as unix.S_IFREG; the permissions
	UID, GID                    int
	Size, Blocks, BlockSize     int64
	Device, Inode, Links, Rdev  uint64
	Accessed, Modified, Changed time.Time
}

// Stat describes the file at path or, with follow, the one that a link leads to.
func Stat(path string, follow bool) (*Status, error) {
	flags := unix.AT_SYMLINK_NOFOLLOW
	if follow {
		flags = 0
	}
	var raw unix.Stat_t
	if err := unix.Fstatat(unix.AT_FDCWD, path, &raw, flags); err != nil {
		return nil, Failure("look at", path, err)
	}
	return statusOf(&raw), nil
}

func statusOf(raw *unix.Stat_t) *Status {
	mode := uint32(widen(raw.Mode))
	return &Status{
		Type: mode & unix.S_IFMT, Mode: mode & allModeBits, UID: int(raw.Uid), GID: int(raw.Gid),
		Size: raw.Size, Blocks: raw.Blocks, BlockSize: int64(widen(raw.Blksize)),
		Device: widen(raw.Dev), Inode: raw.Ino, Links: widen(raw.Nlink), Rdev: widen(raw.Rdev),
		Accessed: time.Unix(raw.Atim.Unix()), Modified: time.Unix(raw.Mtim.Unix()), Changed: time.Unix(raw.Ctim.Unix()),
	}
}

// widen converts a field whose type depends on the system.
func widen[T uint16 | int32 | uint32 | int64 | uint64](n T) uint64 { return uint64(n) }

// IsRegular reports whether the file is a plain one. A nil Status is nothing.
func (s *Status) IsRegular() bool { return s != nil && s.Type == unix.S_IFREG }

// IsFolder reports whether the file is a folder.
func (s *Status) IsFolder() bool { return s != nil && s.Type == unix.S_IFDIR }

// IsLink reports whether the file is a symbolic link.
func (s *Status) IsLink() bool { return s != nil && s.Type == unix.S_IFLNK }

// SameFile reports whether both describe one file.
func (s *Status) SameFile(other *Status) bool {
	return s != nil && other != nil && s.Device == other.Device && s.Inode == other.Inode
}

// ID identifies a file, so that a walk through links can detect a cycle.
type ID struct{ device, inode uint64 }

// ID returns the file's identity.
func (s *Status) ID() ID { return ID{s.Device, s.Inode} }

func (s *Status) access() access { return access{s.UID, s.GID, s.Mode} }

// Peek is Stat that returns nil on any error.
func Peek(path string, follow bool) *Status {
	status, _ := Stat(path, follow)
	return status
}

// Checksum returns a digest of a file's content, in hexadecimal.
func Checksum(path string, digest hash.Hash) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", Failure("read", path, err)
	}
	defer file.Close()
	if err := Pour(digest, file); err != nil {
		return "", Failure("read", path, err)
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

type pourBuffer [128 << 10]byte

var pourBuffers = sync.Pool{New: func() any { return new(pourBuffer) }}

// Pour is io.Copy without a new buffer for each of many small files.
func Pour(to io.Writer, from io.Reader) error {
	buffer := pourBuffers.Get().(*pourBuffer)
	defer pourBuffers.Put(buffer)
	_, err := io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, buffer[:])
	return err
}

// IsMissing reports whether err says that there is no such file.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR)
}

type systemError struct {
	verb, path string
	errno      unix.Errno
}

func (e *systemError) Unwrap() error { return e.errno }

func (e *systemError) Error() string {
	reason := e.errno.Error()
	return fmt.Sprintf("cannot %s %s: %s", e.verb, e.path, strings.ToUpper(reason[:1])+reason[1:])
}

// Failure words a system call's error as "cannot VERB PATH: Reason". The reason
// is spelled as the C library does, which is what roles look for. Any other
// error, or nil, is returned as it is.
func Failure(verb, path string, err error) error {
	if _, worded := errors.AsType[*systemError](err); worded {
		return err
	}
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return &systemError{verb, path, errno}
	}
	return err
}

// ReadAll returns the content of a file that is at most limit bytes long.
func ReadAll(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", Failure("read", path, err)
	}
	defer file.Close()
	var content strings.Builder
	size := int64(0)
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		size = info.Size()
	}
	if size <= limit {
		content.Grow(int(size))
		err = Pour(&content, io.LimitReader(file, limit+1))
	}
	if max(size, int64(content.Len())) > limit {
		return "", fmt.Errorf("%s is %w (%d MiB)", path, ErrTooLarge, limit>>20)
	}
	return content.String(), Failure("read", path, err)
}

// ErrTooLarge is ReadAll's refusal.
var ErrTooLarge = errors.New("larger than this module can hold in memory")

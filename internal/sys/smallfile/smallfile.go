// Package smallfile reads the many small files that describe a system. It avoids
// os.File, whose set-up takes more system calls than reading such a file does.
package smallfile

import (
	"io/fs"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

const bufferSize = 4096

// buffers spares each new goroutine from growing its stack for one.
var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Read returns a file's text. A file of more than limit bytes is an error.
func Read(path string, limit int) (string, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	for err == unix.EINTR {
		fd, err = unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		return "", &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	for data := buffer[:0]; len(data) <= limit; data = slices.Grow(data, 1) {
		n, err := unix.Read(fd, data[len(data):cap(data)])
		switch {
		case err == unix.EINTR:
		case err != nil:
			return "", &fs.PathError{Op: "read", Path: path, Err: err}
		case n == 0:
			return string(data), nil
		default:
			data = data[:len(data)+n]
		}
	}
	return "", &fs.PathError{Op: "read", Path: path, Err: unix.EFBIG}
}

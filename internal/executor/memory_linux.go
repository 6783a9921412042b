package executor

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// copyToMemory returns a path at which a program on a noexec file system can run, until release is called.
func copyToMemory(path string) (runnable string, release func(), err error) {
	program, err := os.Open(path)
	if err != nil {
		return "", nil, err
	}
	defer program.Close()
	fd, err := unix.MemfdCreate(filepath.Base(path), unix.MFD_CLOEXEC)
	if err != nil {
		return "", nil, err
	}
	memory := os.NewFile(uintptr(fd), path)
	if _, err := io.Copy(memory, program); err != nil {
		memory.Close()
		return "", nil, err
	}
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), fd), func() { memory.Close() }, nil
}

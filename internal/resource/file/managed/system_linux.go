package managed

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// searchOnly opens a folder that may be entered but not listed.
	searchOnly        = unix.O_PATH
	canSyncFileSystem = true
	// getVersion is FS_IOC_GETVERSION, which is FS_IOC_GETFLAGS under another letter.
	getVersion = unix.FS_IOC_GETFLAGS&^0xff00 | 'v'<<8
)

// openWithoutLinks opens a folder in one call, if no link is in its path.
func openWithoutLinks(folder string) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, folder, &unix.OpenHow{
		Flags: searchOnly | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS,
	})
}

func syncFileSystem(folder string) error {
	file, err := os.Open(folder)
	if err != nil {
		unix.Sync()
		return nil
	}
	defer file.Close()
	return syncFileSystemOf(file)
}

func syncFileSystemOf(file *os.File) error { return unix.Syncfs(int(file.Fd())) }

func getFlags(file *os.File) (uint32, error) {
	return unix.IoctlGetUint32(int(file.Fd()), unix.FS_IOC_GETFLAGS)
}

func setFlags(file *os.File, bits uint32) error {
	return unix.IoctlSetPointerInt(int(file.Fd()), unix.FS_IOC_SETFLAGS, int(bits))
}

func generation(file *os.File) *string {
	number, err := unix.IoctlGetUint32(int(file.Fd()), getVersion)
	if err != nil {
		return nil
	}
	return new(strconv.FormatUint(uint64(number), 10))
}

// copyExtendedAttributes carries over what it can of a file's ACL, label and the
// like, but not the signatures of its content.
func copyExtendedAttributes(from place, to int) {
	path := from.pinnedPath()
	if size, err := unix.Llistxattr(path, nil); err != nil || size == 0 {
		return
	}
	buffer := pourBuffers.Get().(*pourBuffer) // twice the kernel's limit
	defer pourBuffers.Put(buffer)
	size, err := unix.Llistxattr(path, buffer[:])
	if err != nil {
		return
	}
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		if name == "" || name == "security.ima" || name == "security.evm" {
			continue
		}
		if size, err := unix.Lgetxattr(path, name, buffer[:]); err == nil {
			_ = unix.Fsetxattr(to, name, buffer[:size], 0) // some are only root's to set
		}
	}
}

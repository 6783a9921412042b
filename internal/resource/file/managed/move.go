package managed

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"
)

// Rename gives a file or folder another name on the same file system.
func Rename(source, path string) error {
	return at(strings.TrimRight(source, "/"), false, func(from place) error {
		return at(strings.TrimRight(path, "/"), false, func(to place) error {
			return Failure("rename", source+" to "+path, unix.Renameat(from.folder, from.name, to.folder, to.name))
		})
	})
}

// RemoveEmpty removes a folder that has nothing in it.
func RemoveEmpty(path string) error {
	return at(strings.TrimRight(path, "/"), false, func(p place) error {
		return Failure("remove", path, unix.Unlinkat(p.folder, p.name, unix.AT_REMOVEDIR))
	})
}

// Append adds text to the end of a file, which it creates if need be. It writes
// in place, so that nothing is lost of what others append at the same time.
func Append(path, text string) error {
	return at(path, true, func(p place) error {
		file, err := p.open(unix.O_WRONLY|unix.O_APPEND|unix.O_CREAT, 0o666)
		if err != nil {
			return Failure("append to", path, err)
		}
		_, err = file.WriteString(text)
		if err == nil && p.peek().IsRegular() {
			err = file.Sync()
		}
		return Failure("append to", path, errors.Join(err, file.Close()))
	})
}

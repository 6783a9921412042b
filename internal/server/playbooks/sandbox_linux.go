package playbooks

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// selfPath works for a user who cannot reach the program's folder, and after an upgrade has replaced it.
func selfPath() (string, error) { return "/proc/self/exe", nil }

func (box *sandbox) attributes() (*syscall.SysProcAttr, error) {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if box.UID == 0 {
		attributes.Cloneflags = syscall.CLONE_NEWUSER
		attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	}
	return attributes, nil
}

// isolate returns where the sandbox sees its folder of file_roots.
func (box *sandbox) isolate() (root string, err error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return "", err
	}
	err = unix.Unshare(unix.CLONE_NEWNS)
	if err == nil {
		err = unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	}
	if box.UID != 0 && err != nil { // as in a container; the other user is kept out all the same
		return box.Root, nil
	}
	if err != nil {
		return "", err
	}
	for _, path := range box.Hidden {
		if err := cover(path); err != nil {
			return "", err
		}
	}
	root = filepath.Join(box.Dir, "files") // the folders above the real one may be closed to the other user
	mountErr := unix.Mount(box.Root, root, "", unix.MS_BIND|unix.MS_REC, "")
	return root, errors.Join(mountErr, unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0))
}

// cover hides a folder or a file, if it exists.
func cover(path string) error {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil
	case info.IsDir():
		return unix.Mount("tmpfs", path, "tmpfs", unix.MS_RDONLY, "size=4k,mode=0")
	}
	return unix.Mount(os.DevNull, path, "", unix.MS_BIND, "")
}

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

func (c *sandbox) attributes() (*syscall.SysProcAttr, error) {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if c.UID == 0 {
		attributes.Cloneflags, attributes.AmbientCaps = syscall.CLONE_NEWUSER, []uintptr{unix.CAP_SYS_ADMIN}
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	}
	return attributes, nil
}

// isolate returns where the sandbox sees its folder of file_roots.
func (c *sandbox) isolate() (root string, err error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return "", err
	}
	if err = unix.Unshare(unix.CLONE_NEWNS); err == nil {
		err = unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	}
	if c.UID != 0 && err != nil { // as in a container; the other user is kept out all the same
		return c.Root, nil
	}
	for _, path := range c.Hidden {
		if info, missing := os.Stat(path); missing == nil && err == nil && info.IsDir() {
			err = unix.Mount("tmpfs", path, "tmpfs", unix.MS_RDONLY, "size=4k,mode=0")
		} else if missing == nil && err == nil {
			err = unix.Mount(os.DevNull, path, "", unix.MS_BIND, "")
		}
	}
	if err != nil {
		return "", err
	}
	root = filepath.Join(c.Dir, "files") // the folders above the real one may be closed to the other user
	mountErr := unix.Mount(c.Root, root, "", unix.MS_BIND|unix.MS_REC, "")
	return root, errors.Join(mountErr, unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0))
}

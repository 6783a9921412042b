package statefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"example.com/drover/internal/sys/draft"
)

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
	if err := TryLock(lock, Exclusive); err != nil {
		lock.Close()
		if errors.Is(err, ErrInUse) {
			return nil, fmt.Errorf("%s is %w by a process that is still running: stop that one, or choose another --dir", dir, ErrInUse)
		}
		return nil, err
	}
	draft.Sweep(dir)
	return func() {
		// Closing is not enough: a child that is being started holds a copy until its exec.
		_ = flock(lock, syscall.LOCK_UN)
		lock.Close()
	}, nil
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

// OwnFolder makes dir, which is absolute, if need be. It fails unless this user
// owns it, and nobody else but root can write to it or put another in its place.
// It makes nothing in another user's folder, where HOME may point under sudo.
func OwnFolder(dir string) error {
	if !filepath.IsAbs(dir) {
		return fmt.Errorf("%s is not an absolute path", dir)
	}
	if err := ensure(filepath.Clean(dir), 0); err != nil {
		return err
	}
	info, err := os.Stat(dir)
	if err == nil && (owner(info) != os.Geteuid() || info.Mode()&0o022 != 0) {
		err = fmt.Errorf("%s is not this user's alone", dir)
	}
	return err
}

const maxLinks = 40

func ensure(dir string, links int) error {
	parent := filepath.Dir(dir)
	if parent != dir {
		if err := ensure(parent, links); err != nil {
			return err
		}
	}
	info, err := os.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) && links == 0 {
		if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		info, err = os.Lstat(dir)
	}
	switch {
	case err != nil:
		return err
	case owner(info) != 0 && owner(info) != os.Geteuid():
		return fmt.Errorf("%s belongs to another user", dir)
	case info.Mode()&fs.ModeSymlink != 0 && links < maxLinks:
		return ensureTarget(dir, links+1)
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder", dir)
	case info.Mode()&0o022 != 0 && info.Mode()&fs.ModeSticky == 0:
		return fmt.Errorf("other users can write to %s", dir)
	}
	return nil
}

func ensureTarget(link string, links int) error {
	target, err := os.Readlink(link)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(target) {
		parent, err := filepath.EvalSymlinks(filepath.Dir(link))
		if err != nil {
			return err
		}
		target = filepath.Join(parent, target)
	}
	return ensure(filepath.Clean(target), links)
}

func owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

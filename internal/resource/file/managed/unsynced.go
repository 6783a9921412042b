package managed

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Unsynced gathers files whose number is not known beforehand, and syncs a few one by one, and many at once.
type Unsynced struct {
	// open has the first few files, and the first on each device.
	open []unsyncedFile
	many bool
}

type unsyncedFile struct {
	*os.File
	device uint64
}

// Add takes a file that is written, and closes it sooner or later.
func (u *Unsynced) Add(file *os.File) error {
	if !canSyncFileSystem {
		return errors.Join(file.Sync(), file.Close())
	}
	var raw unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &raw); err != nil {
		return errors.Join(err, file.Close())
	}
	added := unsyncedFile{file, statusOf(&raw).Device}
	u.many = len(u.open) >= maxSyncedAlone
	if u.many && slices.ContainsFunc(u.open, added.sharesDevice) {
		return file.Close()
	}
	u.open = append(u.open, added)
	return nil
}

func (f unsyncedFile) sharesDevice(other unsyncedFile) bool { return f.device == other.device }

// Sync returns once every file that was added is on the disk, and closed.
func (u *Unsynced) Sync() (err error) {
	for i, file := range u.open {
		if !u.many {
			err = errors.Join(err, file.Sync())
		} else if !slices.ContainsFunc(u.open[:i], file.sharesDevice) {
			err = errors.Join(err, syncFileSystemOf(file.File))
		}
		err = errors.Join(err, file.Close())
	}
	*u = Unsynced{}
	return err
}

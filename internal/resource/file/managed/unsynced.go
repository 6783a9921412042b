package managed

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Unsynced collects written files and syncs them. A few are synced one by one, and many by syncing
// their file systems.
type Unsynced struct {
	// open has the first few files, and the first on each device.
	open []unsyncedFile
	many bool
}

type unsyncedFile struct {
	*os.File
	device uint64
}

// Add takes ownership of a written file, and closes it by the end of Sync.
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

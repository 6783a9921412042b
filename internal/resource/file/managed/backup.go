package managed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/sys/draft"
)

// Backup copies a file, with its owner, mode and times, to PATH.NUMBER.DATE@TIME~
// and returns that name, or "" if there is no such file.
func Backup(path string, zone *time.Location) (backup string, err error) {
	old := Peek(path, true)
	if !old.IsRegular() {
		return "", nil
	}
	err = at(path, true, func(from place) error {
		return at(path, false, func(named place) error {
			// A copy that was cut short must not pass for a backup.
			draft.Sweep(filepath.Dir(named.path))
			copied := named.sibling(draft.Name())
			err = duplicate(from, copied, old)
			if err == nil {
				backup, err = nameBackup(copied, path, zone)
			}
			if err != nil {
				_ = copied.remove() // the error that led here is the one to report
			}
			return err
		})
	})
	return backup, Failure("make a backup of", path, err)
}

// nameBackup gives a copy of path a name that no other backup has.
func nameBackup(copied place, path string, zone *time.Location) (string, error) {
	stamp := time.Now().In(zone).Format("2006-01-02@15:04:05")
	// Ansible uses its process id, which differs for each task. Ours is the same for a whole run, so
	// count up until the name is free.
	for number := os.Getpid(); ; number++ {
		backup := fmt.Sprintf("%s.%d.%s~", path, number, stamp)
		name := filepath.Base(backup)
		reserved, err := copied.sibling(name).open(unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
		if errors.Is(err, unix.EEXIST) {
			continue
		} else if err != nil {
			return "", err
		}
		reserved.Close()
		return backup, unix.Renameat(copied.folder, copied.name, copied.folder, name)
	}
}

func duplicate(from, to place, like *Status) error {
	in, err := from.open(unix.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := to.open(unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	if err := Pour(out, in); err != nil {
		return err
	}
	mode := like.Mode
	if out.Chown(like.UID, like.GID) != nil { // only root can give a file away
		mode = AfterChown(mode)
	}
	copyExtendedAttributes(from, int(out.Fd()))
	return errors.Join(unix.Fchmod(int(out.Fd()), mode), to.setTimes(like.Accessed, like.Modified), out.Sync())
}

package statefile

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// LockMode says who else may hold a lock.
type LockMode int

// An Exclusive lock has one holder, and a Shared one any number.
const (
	Exclusive LockMode = syscall.LOCK_EX
	Shared    LockMode = syscall.LOCK_SH
)

// ErrInUse means that someone else holds a lock.
var ErrInUse = errors.New("in use")

// Lock waits for a lock on an open file or folder. The lock lasts until the file is closed
// here and in every child that inherited it, so a process that is killed leaves none behind.
func Lock(file *os.File, mode LockMode) error { return flock(file, int(mode)) }

// TryLock is Lock that returns ErrInUse instead of waiting.
func TryLock(file *os.File, mode LockMode) error { return flock(file, int(mode)|syscall.LOCK_NB) }

func flock(file *os.File, how int) error {
	for {
		err := syscall.Flock(int(file.Fd()), how)
		switch {
		case err == nil:
			return nil
		case errors.Is(err, syscall.EWOULDBLOCK):
			return ErrInUse
		case !errors.Is(err, syscall.EINTR):
			return fmt.Errorf("cannot lock %s: %w", file.Name(), err)
		}
	}
}

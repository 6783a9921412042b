package tree

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Node makes a pipe or a device. kind is its S_IFMT bits.
func (w *Writer) Node(e Entry, kind uint32, device uint64) (changed bool, err error) {
	e.Mode &= 0o777 // the other bits mean nothing here
	if now := w.Peek(e.Name); now != nil && !e.accessDiffers(now) {
		raw := now.Sys().(*syscall.Stat_t)
		if uint32(raw.Mode)&unix.S_IFMT == kind && uint64(raw.Rdev) == device { //nolint:unconvert // their types differ by system
			return false, nil
		}
	}
	// The owner and mode are set by name, since opening a device can have side effects.
	return true, w.replace(e.Name, func(parent *os.Root, draft string) error {
		if err := makeNode(parent, draft, kind|0o600, device); err != nil {
			return err
		}
		if err := parent.Lchown(draft, e.UID, e.GID); err != nil {
			return err
		}
		if err := parent.Chmod(draft, os.FileMode(e.Mode)); err != nil {
			return err
		}
		return parent.Chtimes(draft, time.Time{}, e.Modified)
	})
}

package managed

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/sys/delay"
)

// maxBusy bounds the wait for other holders of a file.
const maxBusy = 2 * time.Second

// closeDraft closes a file that was written. If it is a program, it then waits until no child that another call
// was forking holds it open, which would make it "Text file busy". A lock tells, since it lasts until the last copy is closed.
func closeDraft(out *os.File) error {
	info, err := out.Stat()
	if err != nil || info.Mode()&0o111 == 0 || unix.Flock(int(out.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return out.Close()
	}
	if err := out.Close(); err != nil {
		return err
	}
	probe, err := os.OpenFile(out.Name(), os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil //nolint:nilerr // the file is whole, though its mode may not let us read it
	}
	defer probe.Close()
	for range delay.PollFor(context.Background(), time.Millisecond, maxBusy) {
		if unix.Flock(int(probe.Fd()), unix.LOCK_SH|unix.LOCK_NB) != unix.EWOULDBLOCK {
			break
		}
	}
	return nil
}

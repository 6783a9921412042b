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

// closeDraft closes a written file. A child that another call is forking may have inherited its
// descriptor, and running the file would then fail with "Text file busy". So for a program, it takes a
// lock and waits for its release, which happens when the last copy of the descriptor is closed.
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

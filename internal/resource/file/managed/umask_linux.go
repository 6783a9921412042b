package managed

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

var (
	// threadUmasks has the umasks of the threads that have their own, by thread id.
	threadUmasks sync.Map
	// anyThreadUmask spares the usual case a system call.
	anyThreadUmask atomic.Bool
)

func threadUmask() (uint32, bool) {
	if !anyThreadUmask.Load() {
		return 0, false
	}
	mask, isOwn := threadUmasks.Load(unix.Gettid())
	own, _ := mask.(uint32)
	return own, isOwn
}

// onOwnThread runs do on a thread that shares no umask with the others. It stays locked, so Go ends it with the goroutine.
func onOwnThread(mask uint32, do func()) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		thread := unix.Gettid()
		if thread == unix.Getpid() { // Go never ends the main thread, and /proc/self describes it. Holding it forces another.
			done <- onOwnThread(mask, do)
			runtime.UnlockOSThread()
			return
		}
		if err := unix.Unshare(unix.CLONE_FS); err != nil {
			done <- fmt.Errorf("this host does not let one thread have a umask of its own: unshare: %w", err)
			return
		}
		unix.Umask(int(mask))
		anyThreadUmask.Store(true)
		threadUmasks.Store(thread, mask)
		do()
		threadUmasks.Delete(thread)
		done <- nil
	}()
	return <-done
}

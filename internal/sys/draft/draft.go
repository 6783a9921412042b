// Package draft names the temporary files and folders of a writer, so that the
// next writer in the same place can remove those of one that was killed.
//
// A name holds the machine and the pid of its process. No lock is taken, since a
// batch has thousands of drafts, and some of them are links.
package draft

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// machine stands for the set of processes among which a pid has its meaning. The
// files that it reads are Linux's; elsewhere the host's name has to do.
var machine = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	if len(boot) > 0 {
		host = "" // a task may change it
	}
	sum := sha256.Sum256([]byte(host + string(boot) + namespace))
	return fmt.Sprintf("%x", sum[:4])
})

func owner() string { return fmt.Sprintf("%s-%d-", machine(), os.Getpid()) }

// Name returns a new name for a draft, which may be given an extension. It is
// hidden from programs that read a whole conf.d folder. Call Sweep on its folder.
func Name() string { return ".drover-" + owner() + rand.Text() }

// Create opens a new draft in dir, which only this user can read.
func Create(dir string) (*os.File, error) {
	Sweep(dir)
	return os.OpenFile(filepath.Join(dir, Name()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

// Folder makes a private folder in dir, or in the folder for temporary files if
// that is empty. Its purpose is one word in lower case. The caller removes it.
func Folder(dir, purpose string) (string, error) {
	if dir == "" {
		dir = os.TempDir()
	}
	Sweep(dir)
	return os.MkdirTemp(dir, ".drover-"+purpose+"-"+owner())
}

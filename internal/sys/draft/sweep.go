package draft

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// maxIdle is how long a draft may lie unchanged when its process is on
	// another machine or in another container, where its pid means nothing.
	maxIdle = 24 * time.Hour
	// A folder with more entries than largeFolder is read once in a sweepInterval,
	// so that writing all of its files does not take quadratic time.
	largeFolder   = 128
	sweepInterval = time.Minute
)

var (
	draftName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\.drover-(?:[a-z]+-)?([0-9a-f]{8})-([1-9][0-9]{0,8})-[0-9A-Z]+(?:\.|$)`)
	})
	recentlySwept sync.Map // by path; large folders only
)

// Sweep removes the drafts in dir whose writers are gone. It does what it can:
// one that stays is no reason for a write to fail.
func Sweep(dir string) {
	if _, found := recentlySwept.Load(dir); found {
		return
	}
	folder, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return
	}
	defer folder.Close()
	entries := 0
	for err == nil {
		var names []string
		names, err = folder.Readdirnames(largeFolder)
		entries += len(names)
		for _, name := range names {
			if strings.HasPrefix(name, ".drover-") {
				removeIfAbandoned(filepath.Join(dir, name))
			}
		}
	}
	if entries > largeFolder {
		recentlySwept.Store(dir, true)
		time.AfterFunc(sweepInterval, func() { recentlySwept.Delete(dir) })
	}
}

func removeIfAbandoned(path string) {
	parts := draftName().FindStringSubmatch(filepath.Base(path))
	var status unix.Stat_t
	if parts == nil || unix.Lstat(path, &status) != nil {
		return
	}
	pid, _ := strconv.Atoi(parts[2]) // the pattern has checked it
	// Not the time of modification: an unpacked file gets its archive's.
	idle := time.Since(time.Unix(status.Ctim.Unix()))
	switch {
	case !isAbandoned(parts[1], pid, idle):
	case status.Mode&unix.S_IFMT != unix.S_IFDIR:
		_ = unix.Unlink(path)
	case int(status.Uid) == os.Geteuid():
		_ = os.RemoveAll(path)
	}
}

func isAbandoned(writersMachine string, pid int, idle time.Duration) bool {
	if writersMachine == machine() {
		return errors.Is(unix.Kill(pid, 0), unix.ESRCH)
	}
	// What is older than this machine's start was most likely left by its crash.
	var uptime unix.Timespec
	return idle > maxIdle || unix.ClockGettime(unix.CLOCK_MONOTONIC, &uptime) == nil && idle > time.Duration(uptime.Nano())
}

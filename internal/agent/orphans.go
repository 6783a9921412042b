package agent

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"example.com/drover/internal/sys/process"
)

// commands has an empty file, named PID.BIRTH.JOB, for each command that a job is running. If the agent is killed,
// the next one finds them by it. The files need no sync, since no command outlasts the machine.
type commands struct {
	dir string
	log *slog.Logger
}

func (c commands) watcher(id string) process.Watcher {
	return func(pid int) func() {
		path := filepath.Join(c.dir, fmt.Sprintf("%d.%s.%s", pid, process.Birth(pid), id))
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			c.log.Warn("a command is not on record, and would outlive the agent if that were killed", "job", id, "reason", err)
		}
		return func() { _ = os.Remove(path) } // or else the next start does
	}
}

// endOrphans ends the commands that a killed agent left running. It returns the jobs that may still
// have a process.
func (c commands) endOrphans() (survivors map[string]bool, err error) {
	entries, err := os.ReadDir(c.dir)
	if err != nil {
		return nil, err
	}
	survivors = map[string]bool{}
	var ending sync.WaitGroup
	var mu sync.Mutex
	for _, entry := range entries {
		number, rest, _ := strings.Cut(entry.Name(), ".")
		birth, id, _ := strings.Cut(rest, ".")
		pid, err := strconv.Atoi(number)
		if err != nil || pid <= 1 {
			continue
		}
		ending.Go(func() {
			if process.EndOrphan(pid, birth) {
				_ = os.Remove(filepath.Join(c.dir, entry.Name())) // or else the next start does
				return
			}
			c.log.Error("a command of an earlier agent may still be running, and cannot be ended", "job", id, "pid", pid)
			mu.Lock()
			defer mu.Unlock()
			survivors[id] = true
		})
	}
	ending.Wait()
	return survivors, nil
}

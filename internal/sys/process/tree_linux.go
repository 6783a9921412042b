package process

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/prometheus/procfs"
)

// tree follows a session's processes through /proc. It remembers them, since
// one that left the session is known only by its parent, which may die first.
type tree struct {
	leader  int
	started map[int]uint64 // by pid; the start time tells a reused pid apart
}

func newTree(leader int) *tree { return &tree{leader: leader, started: map[int]uint64{}} }

// alive returns the arguments for kill(2) that reach what is left of the tree.
func (t *tree) alive() []int {
	all, err := procfs.AllProcs()
	if err != nil || len(all) == 0 {
		return groupAlive(t.leader)
	}
	children := map[int][]procfs.ProcStat{}
	var members []procfs.ProcStat
	for _, proc := range all {
		stat, err := proc.Stat()
		if err != nil || stat.State == "Z" {
			continue
		}
		if started, known := t.started[stat.PID]; stat.Session == t.leader || known && started == stat.Starttime {
			members = append(members, stat)
		} else {
			children[stat.PPID] = append(children[stat.PPID], stat)
		}
	}
	var pids []int
	for i := 0; i < len(members); i++ {
		pid := members[i].PID
		t.started[pid] = members[i].Starttime
		pids = append(pids, pid)
		members = append(members, children[pid]...)
	}
	return pids
}

var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, the start time is all there is
	return strings.TrimSpace(string(id))
})

// Birth tells a process from any other that has had or will have its pid. It is "" if that is not known, or the process has ended.
func Birth(pid int) string {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return ""
	}
	stat, err := proc.Stat()
	if err != nil || stat.State == "Z" {
		return ""
	}
	return fmt.Sprintf("%s-%d", bootID(), stat.Starttime)
}

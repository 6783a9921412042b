package process

import (
	"errors"
	"syscall"
	"time"
)

const (
	// termGrace is how long processes get to tidy up before SIGKILL.
	termGrace = time.Second
	killGrace = time.Second
)

// EndTree ends the session that leader leads and everything descended from it,
// and reports whether all of that is gone. A daemon that has already detached
// is no longer part of the tree.
func EndTree(leader int) bool {
	tree := newTree(leader)
	return signalUntilGone(tree, syscall.SIGTERM, termGrace) || signalUntilGone(tree, syscall.SIGKILL, killGrace)
}

func signalUntilGone(tree *tree, signal syscall.Signal, grace time.Duration) bool {
	signalled := map[int]bool{}
	for deadline := time.Now().Add(grace); ; time.Sleep(10 * time.Millisecond) {
		alive := tree.alive()
		if len(alive) == 0 {
			return true
		}
		if time.Now().After(deadline) {
			return false
		}
		for _, pid := range alive {
			if !signalled[pid] {
				signalled[pid] = true
				_ = syscall.Kill(pid, signal) // the next round shows whether it worked
			}
		}
	}
}

// groupAlive returns the argument for kill(2) that reaches leader's process
// group, or nothing if the group is empty.
func groupAlive(leader int) []int {
	if errors.Is(syscall.Kill(-leader, 0), syscall.ESRCH) {
		return nil
	}
	return []int{-leader}
}

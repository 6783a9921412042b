package process

import (
	"context"
	"errors"
	"syscall"
	"time"

	"example.com/drover/internal/sys/delay"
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
	for range delay.PollFor(context.Background(), 10*time.Millisecond, grace) {
		alive := tree.alive()
		if len(alive) == 0 {
			return true
		}
		for _, pid := range alive {
			if !signalled[pid] {
				signalled[pid] = true
				_ = syscall.Kill(pid, signal) // the next round shows whether it worked
			}
		}
	}
	return false
}

// groupAlive returns the argument for kill(2) that reaches leader's process
// group, or nothing if the group is empty.
func groupAlive(leader int) []int {
	if errors.Is(syscall.Kill(-leader, 0), syscall.ESRCH) {
		return nil
	}
	return []int{-leader}
}

package transporttest

import (
	"context"
	"time"

	"example.com/drover/internal/protocol/wire"
)

// stubbornTree prints the ids of a shell, its child, and a grandchild that ignores SIGTERM.
const stubbornTree = `sh -c 'trap "" TERM HUP INT; sleep 600 & echo $1 $$ $!; wait' sh $$ & wait`

// CountAlive returns a script that prints how many of some processes still
// run. Where nothing reaps orphans they linger as zombies, which do not count.
func CountAlive(pids string) string {
	return `n=0; for pid in ` + pids + `; do
		if [ -d /proc/self ]; then [ -e /proc/$pid/cwd ]; else kill -0 $pid; fi && n=$((n + 1))
	done; echo $n`
}

func (h *host) startTree(first string) running {
	h.Helper()
	tree := h.start(shell(first + "\n" + stubbornTree))
	h.want("processes at the start", h.sh(CountAlive(tree.firstLine)), "3")
	return tree
}

// awaitGone is for endings that the host has no way to confirm.
func (h *host) awaitGone(pids string) {
	h.Helper()
	for deadline := time.Now().Add(waitLimit); h.sh(CountAlive(pids)) != "0"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatalf("some of the processes %s still run", pids)
		}
	}
}

func testCancelledBeforehand(h *host) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	command := "touch " + h.dir + "/ran"
	for _, call := range []*wire.Call{shell(command), {Shell: &wire.Shell{Command: command}}} {
		_, err := h.call(ctx, call, wire.Streams{})
		h.wantCode(err, wire.Unreachable)
	}
	h.want("what the calls made", h.sh("ls "+h.dir), "")
}

func testCancelEndsTheTree(h *host) {
	bystander := h.start(shell("echo $$; exec sleep 600"))
	tree := h.startTree("")
	tree.cancel()
	_, err := tree.wait()
	h.wantCode(err, wire.Stopped)
	h.want("processes left", h.sh(CountAlive(tree.firstLine)), "0")

	raw := h.start(&wire.Call{Shell: &wire.Shell{Command: "echo $$; exec sleep 600"}})
	raw.cancel()
	_, err = raw.wait()
	h.wantCode(err, wire.Stopped)
	h.want("processes left by a bare command", h.sh(CountAlive(raw.firstLine)), "0")

	h.want("processes of another call", h.sh(CountAlive(bystander.firstLine)), "1")
	bystander.cancel()
	_, err = bystander.wait()
	h.wantCode(err, wire.Stopped)
}

func testCloseEndsTheTree(h *host) {
	tree := h.startTree("")
	h.pool.Disconnect("host")
	_, err := tree.wait()
	h.wantCode(err, wire.Unknown, wire.Stopped)
	h.awaitGone(tree.firstLine)
}

func testDroppedLink(h *host) {
	if h.Drop == nil {
		h.Skip("this transport has no link")
	}
	h.Endpoint.Retries = 3 // which are for connecting alone
	tree := h.startTree("echo ran >>" + h.dir + "/log")
	h.Drop()
	_, err := tree.wait()
	h.wantCode(err, wire.Unknown)
	h.awaitGone(tree.firstLine)
	h.want("the call's runs", h.sh("cat "+h.dir+"/log"), "ran")
}

// Package transporttest holds every transport to the same contract. The suite
// sees the host only through calls, so that it may be this machine or another.
package transporttest

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
)

// waitLimit bounds the wait for what should happen at once.
const waitLimit = time.Minute

// Target is a host, and a way to it.
type Target struct {
	// Dialer is closed when the test ends.
	Dialer   transport.Dialer
	Endpoint transport.Endpoint
	// Become, if set, goes with every call.
	Become *wire.Become
	// Drop cuts the link without a goodbye, leaving the host to be reached
	// again. It is nil only if there is no link.
	Drop func()
}

// Run runs the suite, with a target of its own for each test.
func Run(t *testing.T, newTarget func(*testing.T) Target) {
	for _, c := range []struct {
		name string
		test func(*host)
	}{
		{"Calls", testCalls},
		{"ConcurrentCalls", testConcurrentCalls},
		{"Turns", testTurns},
		{"CancelledTurns", testCancelledTurns},
		{"InvalidUTF8", testInvalidUTF8},
		{"HugeOutput", testHugeOutput},
		{"UploadAndDownload", testUploadAndDownload},
		{"BrokenStreams", testBrokenStreams},
		{"Shell", testShell},
		{"CancelledBeforehand", testCancelledBeforehand},
		{"CancelEndsTheTree", testCancelEndsTheTree},
		{"CloseEndsTheTree", testCloseEndsTheTree},
		{"DroppedLink", testDroppedLink},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(newHost(t, newTarget(t))) })
	}
}

// host is a target as one test sees it.
type host struct {
	*testing.T
	Target
	pool *transport.Pool
	dir  string // a new folder on the host
}

func newHost(t *testing.T, target Target) *host {
	h := &host{T: t, Target: target, pool: transport.NewPool(map[string]transport.Dialer{target.Endpoint.Connection: target.Dialer})}
	t.Cleanup(func() { h.pool.Close() })
	h.dir = h.sh("mktemp -d")
	t.Cleanup(func() { h.sh("rm -r " + h.dir) })
	return h
}

func (h *host) call(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	call.Become = h.Become
	return h.pool.Handler("host", h.Endpoint).Call(ctx, call, streams)
}

// answer makes a call that must be answered, well or not.
func (h *host) answer(call *wire.Call, streams wire.Streams) *value.Dict {
	h.Helper()
	result, err := h.call(context.Background(), call, streams)
	if err != nil {
		h.Fatalf("no answer (%s): %v", wire.CodeOf(err), err)
	}
	return result
}

func shell(script string) *wire.Call {
	return &wire.Call{Function: "shell", Args: value.DictOf("cmd", script)}
}

// sh returns the output of a script that must succeed.
func (h *host) sh(script string) string {
	h.Helper()
	result := h.answer(shell(script), wire.Streams{})
	if value.Truthy(result.Get("failed")) {
		h.Fatalf("%s: %s", script, value.Str(result))
	}
	return result.Text("stdout")
}

// running is a call in progress.
type running struct {
	firstLine string
	cancel    context.CancelFunc
	wait      func() (*value.Dict, error)
}

// start returns once a call has printed a line, which it thus does live.
func (h *host) start(call *wire.Call) running {
	h.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	h.Cleanup(cancel)
	output := &lineWatcher{first: make(chan string, 1)}
	wait := sync.OnceValues(func() (*value.Dict, error) {
		defer close(output.first)
		return h.call(ctx, call, wire.Streams{Stdout: output})
	})
	go func() { _, _ = wait() }() // the test asks again
	line, ok := <-output.first
	if !ok {
		result, err := wait()
		h.Fatalf("the call ended without live output: %s, %v", value.Str(result), err)
	}
	return running{line, cancel, wait}
}

type lineWatcher struct {
	first chan string
	text  string
	seen  bool
}

func (w *lineWatcher) Write(data []byte) (int, error) {
	w.text += string(data)
	if line, _, whole := strings.Cut(w.text, "\n"); whole && !w.seen {
		w.seen = true
		w.first <- strings.TrimSpace(line)
	}
	return len(data), nil
}

func (h *host) wantCode(err error, codes ...wire.Code) {
	h.Helper()
	for _, code := range codes {
		if wire.CodeOf(err) == code {
			return
		}
	}
	h.Fatalf("got the code %q (%v), want one of %q", wire.CodeOf(err), err, codes)
}

func (h *host) want(what string, got, want any) {
	h.Helper()
	if got != want {
		h.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

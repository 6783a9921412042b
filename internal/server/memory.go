package server

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"example.com/drover/internal/sys/delay"
)

// returnMemory gives back what a burst of work has left, once that is over. Go keeps room for twice
// what is live, which for a large fleet is mostly connections that lie idle for hours.
func returnMemory(ctx context.Context) {
	const (
		interval     = 5 * time.Second
		quiet, burst = 8 << 20, 256 << 20 // bytes allocated in an interval, and since the last return
	)
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	var atLastLook, atLastReturn uint64
	for delay.Sleep(ctx, interval) == nil {
		metrics.Read(allocated)
		total := allocated[0].Value.Uint64()
		if total-atLastLook < quiet && total-atLastReturn > burst {
			debug.FreeOSMemory()
			atLastReturn = total
		}
		atLastLook = total
	}
}

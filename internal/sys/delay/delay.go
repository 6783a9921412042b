// Package delay waits under a context.
package delay

import (
	"context"
	"time"
)

// Sleep waits, or returns the reason why ctx ended first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Package delay sleeps, polls and retries under a context.
//
// Poll, PollFor, Retry and RetryUntil are ranged over, and the loop's body is the attempt. The first
// attempt is made at once, even if the context has ended, so a loop that runs out has always tried.
// context.Cause tells whether the context ended it.
package delay

import (
	"context"
	"iter"
	"time"
)

// Sleep waits for d. It stops early if ctx ends, and then returns the cause.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// Retry counts attempts from 0 until ctx ends. The pause between them doubles from first up to longest.
func Retry(ctx context.Context, first, longest time.Duration) iter.Seq[int] {
	return func(yield func(int) bool) {
		pause := first
		for attempt := 0; yield(attempt) && Sleep(ctx, pause) == nil; attempt++ {
			pause = min(2*pause, longest)
		}
	}
}

// RetryUntil is Retry with a deadline. The last pause is shortened, so that the last attempt
// is made at the deadline. Unlike a context's deadline, it never interrupts an attempt.
func RetryUntil(ctx context.Context, first, longest time.Duration, deadline time.Time) iter.Seq[int] {
	return func(yield func(int) bool) {
		pause := first
		for attempt := 0; yield(attempt); attempt++ {
			left := time.Until(deadline)
			if left <= 0 || Sleep(ctx, min(pause, left)) != nil {
				return
			}
			pause = min(2*pause, longest)
		}
	}
}

// Poll is Retry with a constant pause.
func Poll(ctx context.Context, interval time.Duration) iter.Seq[int] {
	return Retry(ctx, interval, interval)
}

// PollFor is Poll that ends after the first attempt to finish past the timeout.
// Unlike a context's deadline, the timeout never interrupts an attempt.
func PollFor(ctx context.Context, interval, timeout time.Duration) iter.Seq[int] {
	return func(yield func(int) bool) {
		began := time.Now()
		for attempt := range Poll(ctx, interval) {
			if !yield(attempt) || time.Since(began) >= timeout {
				return
			}
		}
	}
}

package delay

import (
	"context"
	"errors"
	"iter"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestWhenAttemptsAreMade(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		attempts func(context.Context) iter.Seq[int]
		lifetime time.Duration
		want     []time.Duration
	}{
		"retry":         {func(ctx context.Context) iter.Seq[int] { return Retry(ctx, s, 5*s) }, 20 * s, []time.Duration{0, s, 3 * s, 7 * s, 12 * s, 17 * s}},
		"poll":          {func(ctx context.Context) iter.Seq[int] { return Poll(ctx, 2*s) }, 5 * s, []time.Duration{0, 2 * s, 4 * s}},
		"timeout":       {func(ctx context.Context) iter.Seq[int] { return PollFor(ctx, 2*s, 3*s) }, 20 * s, []time.Duration{0, 2 * s, 4 * s}},
		"deadline":      {func(ctx context.Context) iter.Seq[int] { return RetryUntil(ctx, s, 5*s, time.Now().Add(4*s)) }, 20 * s, []time.Duration{0, s, 3 * s, 4 * s}},
		"no time":       {func(ctx context.Context) iter.Seq[int] { return PollFor(ctx, s, 0) }, 20 * s, []time.Duration{0}},
		"ended already": {func(ctx context.Context) iter.Seq[int] { return Poll(ctx, 0) }, 0, []time.Duration{0}},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.lifetime)
			defer cancel()
			began := time.Now()
			var got []time.Duration
			for attempt := range c.attempts(ctx) {
				if attempt != len(got) {
					t.Errorf("%s: attempt %d has the number %d", name, len(got), attempt)
				}
				got = append(got, time.Since(began))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%s: tried at %v, want %v", name, got, c.want)
			}
		})
	}
}

func TestSleepReturnsTheCause(t *testing.T) {
	cause := errors.New("stopped")
	ctx, cancel := context.WithCancelCause(t.Context())
	if err := Sleep(ctx, 0); err != nil {
		t.Error(err)
	}
	cancel(cause)
	if err := Sleep(ctx, time.Hour); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

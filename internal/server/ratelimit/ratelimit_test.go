package ratelimit

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

func TestABurstAndThenOneForEachInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := New(3, time.Second)
		for i, want := range []time.Duration{0, 0, 0, time.Second, time.Second} {
			if got := table.Take("a"); got != want {
				t.Errorf("take %d waits %v, not %v", i, got, want)
			}
		}
		if table.Take("b") != 0 {
			t.Error("one key has spent another's")
		}
		time.Sleep(time.Second)
		if first, second := table.Take("a"), table.Take("a"); first != 0 || second != time.Second {
			t.Errorf("after an interval, the waits are %v and %v", first, second)
		}
	})
}

func TestKeysThatOweNothingAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := New(3, time.Millisecond)
		for i := range 10_000 {
			table.Charge(strconv.Itoa(i))
			time.Sleep(time.Millisecond)
		}
		if len(table.fullAt) > 2000 {
			t.Errorf("%d keys are kept", len(table.fullAt))
		}
	})
}

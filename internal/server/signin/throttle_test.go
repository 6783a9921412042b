package signin

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"example.com/drover/internal/protocol/api"
)

func TestGuessesAreSlowedWithoutLockingTheUserOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, _ := slowGate()
		for _, user := range []string{"ann", "Ann", "ANN", "aNn", "anN"} {
			if got := gate.try(t, "stranger", user, "wrong"); got != api.Unauthenticated {
				t.Fatalf("%s: got %q", user, got)
			}
		}
		_, err := gate.Check(t.Context(), "stranger", &api.Login{User: "ann", Password: "right"})
		refusal, _ := errors.AsType[*api.Error](err)
		if refusal == nil || refusal.Code != api.RateLimited || refusal.RetryAfter != 20 {
			t.Fatalf("the sixth try gives %#v", err)
		}
		if got := gate.try(t, "home", "ann", "right") + gate.try(t, "stranger", "bob", "right"); got != "" {
			t.Errorf("another address or account gives %q", got)
		}
		time.Sleep(20 * time.Second)
		if first, second := gate.try(t, "stranger", "ann", "wrong"), gate.try(t, "stranger", "ann", "wrong"); first != api.Unauthenticated || second != api.RateLimited {
			t.Errorf("after the wait: %q, then %q", first, second)
		}
	})
}

func TestSpreadGuessesAreLimitedToo(t *testing.T) {
	for want, nth := range map[int]func(string) attempt{
		30: func(n string) attempt { return attempt{"stranger", n} },
		50: func(n string) attempt { return attempt{n, "ann"} },
	} {
		synctest.Test(t, func(t *testing.T) {
			guesses, made := newThrottle(), 0
			for ; made < 100 && guesses.admit(nth(fmt.Sprint(made))) == nil; made++ {
				guesses.count(nth(fmt.Sprint(made)))
			}
			time.Sleep(5 * time.Second)
			if later := guesses.admit(nth("next")); made != want || later != nil {
				t.Errorf("%d guesses are admitted, want %d; later: %v", made, want, later)
			}
		})
	}
}

func TestParallelTries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, backend := slowGate()
		var tries sync.WaitGroup
		for range 100 {
			tries.Go(func() {
				if got := gate.try(t, "a", "ann", "right"); got != "" {
					t.Errorf("a right password gives %q", got)
				}
			})
		}
		tries.Wait()
		backend.asked.Store(0)
		for range 100 {
			tries.Go(func() { gate.try(t, "a", "ann", "wrong") })
		}
		tries.Wait()
		if got := backend.asked.Load(); got < 5 || got >= 5+atOnce {
			t.Errorf("%d guesses were checked", got)
		}
	})
}

func TestHangingUpDoesNotHideAGuess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, _ := slowGate()
		gone, hangUp := context.WithCancel(t.Context())
		hangUp()
		for range 5 {
			_, err := gate.Check(gone, "a", &api.Login{User: "ann", Password: "wrong"})
			wantError(t, "a guess", err, ErrDenied.Error())
		}
		if got := gate.try(t, "a", "ann", "right"); got != api.RateLimited {
			t.Errorf("got %q", got)
		}
	})
}

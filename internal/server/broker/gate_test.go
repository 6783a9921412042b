package broker

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAHeldGateLetsNoHandshakeBegin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate()
		release := g.hold()
		if g.enter(t.Context(), time.Minute) == nil {
			t.Error("a handshake began")
		}
		began := time.Now()
		time.AfterFunc(time.Second, release)
		if err := g.enter(t.Context(), time.Minute); err != nil || time.Since(began) != time.Second {
			t.Errorf("after %v: %v", time.Since(began), err)
		}
	})
}

func TestSlowHandshakesHoldTheGateOnlyForTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, began := newGate(), time.Now()
		for i := range cap(g.slots) + 1 {
			if err := g.enter(t.Context(), time.Minute); err != nil || time.Since(began) != time.Duration(i/cap(g.slots))*longestTurn {
				t.Fatalf("handshake %d, after %v: %v", i, time.Since(began), err)
			}
		}
	})
}

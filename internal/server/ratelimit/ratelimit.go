// Package ratelimit limits how often each of many senders may do something.
package ratelimit

import (
	"maps"
	"sync"
	"time"
)

// Table lets each key spend a burst at once, and then one for each interval. It is safe for concurrent use.
type Table struct {
	interval, burst time.Duration

	mu sync.Mutex
	// fullAt is when each key will have its whole burst again. After that, the key can be forgotten.
	fullAt  map[string]time.Time
	sweepAt int
}

// New returns a table in which nothing is spent.
func New(burst int, interval time.Duration) *Table {
	return &Table{interval: interval, burst: time.Duration(burst) * interval, fullAt: map[string]time.Time{}}
}

// Wait returns how long it is until key may spend one, or 0.
func (t *Table) Wait(key string) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.wait(key)
}

// Charge spends one, whether or not there is one.
func (t *Table) Charge(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.charge(key)
}

// Take spends one, or returns how long it is until it could.
func (t *Table) Take(key string) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	wait := t.wait(key)
	if wait == 0 {
		t.charge(key)
	}
	return wait
}

func (t *Table) owed(key string) time.Duration { return max(time.Until(t.fullAt[key]), 0) }

func (t *Table) wait(key string) time.Duration { return max(t.owed(key)+t.interval-t.burst, 0) }

func (t *Table) charge(key string) {
	now := time.Now()
	t.fullAt[key] = now.Add(t.owed(key) + t.interval)
	if len(t.fullAt) > t.sweepAt {
		maps.DeleteFunc(t.fullAt, func(_ string, fullAt time.Time) bool { return fullAt.Before(now) })
		t.sweepAt = 2*len(t.fullAt) + 1024
	}
}

package httpapi

import (
	"sync"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/ratelimit"
)

// maxAtOnce bounds the requests of one sender that are under way, streams among them.
const maxAtOnce = 512

// Limits bound the requests of each user, and those that each address makes before it is one.
type Limits struct {
	rate *ratelimit.Table

	mu       sync.Mutex
	underWay map[string]int
}

// NewLimits admits some requests a second, after ten seconds' worth at once.
func NewLimits(perSecond int) *Limits {
	return &Limits{rate: ratelimit.New(10*perSecond, time.Second/time.Duration(perSecond)), underWay: map[string]int{}}
}

func (l *Limits) admit(sender string, op *Operation) (leave func(), err error) {
	if op.Route == relayRoute { // a play has one for each host, and each agent bounds its own
		return func() {}, nil
	}
	if wait := l.rate.Take(sender); wait > 0 {
		return nil, api.TooOften(wait, "too many requests in a short time")
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.underWay[sender] >= maxAtOnce {
		return nil, api.TooOften(0, "too many requests at once")
	}
	l.underWay[sender]++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.underWay[sender]--
		if l.underWay[sender] == 0 {
			delete(l.underWay, sender)
		}
	}, nil
}

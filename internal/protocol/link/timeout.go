package link

import (
	"strings"
	"time"
)

const (
	// HandshakeTimeout is long because a whole fleet may be queueing after a restart.
	HandshakeTimeout = 15 * time.Second
	// LongestHandshake is for an agent that has no other server to turn to.
	LongestHandshake = time.Minute

	timeoutPrefix = "drover-waits/"
)

// OfferTimeout is an ALPN name that says how long a client waits, so that a busy
// server need neither send it away early, nor work for one that has left.
func OfferTimeout(timeout time.Duration) string { return timeoutPrefix + timeout.String() }

// OfferedTimeout reads that among the names that a client has offered.
func OfferedTimeout(offered []string) time.Duration {
	for _, name := range offered {
		text, isOurs := strings.CutPrefix(name, timeoutPrefix)
		if said, err := time.ParseDuration(text); isOurs && err == nil && said > 0 {
			return min(said, LongestHandshake)
		}
	}
	return HandshakeTimeout
}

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

	patiencePrefix = "drover-waits/"
)

// OfferPatience is an ALPN name that says how long a client waits, so that a busy
// server need neither send it away early, nor work for one that has left.
func OfferPatience(timeout time.Duration) string { return patiencePrefix + timeout.String() }

// Patience reads that among the names that a client has offered.
func Patience(offered []string) time.Duration {
	for _, name := range offered {
		text, isOurs := strings.CutPrefix(name, patiencePrefix)
		if said, err := time.ParseDuration(text); isOurs && err == nil && said > 0 {
			return min(said, LongestHandshake)
		}
	}
	return HandshakeTimeout
}

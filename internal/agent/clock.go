package agent

import (
	"sync"
	"time"
)

// serverClock tells the server's time without the host's wall clock, which may
// be wrong or be set at any moment.
type serverClock struct {
	mu     sync.Mutex
	server time.Time
	asked  time.Time
}

// set records the server's time as of when the request was sent. The clock can then only be ahead, so
// no job starts after its expiry.
func (c *serverClock) set(server, asked time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.server, c.asked = server, asked
}

// now is the zero time until a server has answered.
func (c *serverClock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.asked.IsZero() {
		return time.Time{}
	}
	return c.server.Add(time.Since(c.asked))
}

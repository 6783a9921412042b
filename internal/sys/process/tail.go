package process

import (
	"strings"
	"sync"
)

const tailSize = 2 << 10

// Tail keeps the end of a long-lived program's stderr, for an error message.
// It is safe for concurrent use.
type Tail struct {
	mu   sync.Mutex
	last []byte
}

func (t *Tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = append(t.last, data...)
	t.last = t.last[max(0, len(t.last)-tailSize):]
	return len(data), nil
}

// String returns the text on one line.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(strings.Fields(string(t.last)), " ")
}

package report

import (
	"io"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/lang/printable"
)

const (
	// flushDelay is how long output waits for more to join it in one write.
	flushDelay = 20 * time.Millisecond
	// flushSize is how much output waits at most.
	flushSize = 64 << 10
	eraseLine = "\r\x1b[K"
)

type stream int

const (
	stdout stream = iota
	stderr
)

// Streams are where a Console writes.
type Streams struct {
	Out, Err           io.Writer
	OutColor, ErrColor bool
	// Width returns the columns of Out. It is nil unless Out is a terminal.
	Width func() int
	// Log, unless nil, is given each message without colour.
	Log func(message string)
}

// Console is the operator's screen. It buffers output, keeps the order between
// its two streams, and keeps a status line below them. It is safe for
// concurrent use.
type Console struct {
	streams Streams

	mu          sync.Mutex
	pending     []chunk
	size        int
	timer       *time.Timer // set while a flush is due
	status      []byte
	statusShown bool
	holds       int
	warned      map[string]bool
	err         error
}

type chunk struct {
	to   stream
	data []byte
}

// NewConsole returns a console, which must be flushed at the end.
func NewConsole(streams Streams) *Console {
	return &Console{streams: streams, warned: map[string]bool{}}
}

// IsTerminal reports whether standard output is a terminal.
func (c *Console) IsTerminal() bool { return c.streams.Width != nil }

// Print writes text to standard output.
func (c *Console) Print(text string) { c.print(stdout, span{plain, text}) }

// Note writes a line to standard error.
func (c *Console) Note(text string) { c.print(stderr, span{plain, ended(text)}) }

// Error writes a failure to standard error.
func (c *Console) Error(text string) { c.print(stderr, span{red, ended(text)}) }

// Warn writes a warning to standard error, unless it has done so before.
func (c *Console) Warn(text string) { c.warnOnce("[WARNING]: " + text) }

func (c *Console) warnOnce(text string) {
	c.mu.Lock()
	seen := c.warned[text]
	c.warned[text] = true
	c.mu.Unlock()
	if !seen {
		c.print(stderr, span{purple, ended(text)})
	}
}

// Hold clears the status line and keeps the screen still, for a prompt, until
// release is called.
func (c *Console) Hold() (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.write(nil)
	c.holds++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.holds--
		c.write(nil)
	}
}

// Flush writes all that is waiting and clears the status line. It returns the
// first error that standard output has given.
func (c *Console) Flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status = nil
	c.write(nil)
	return c.err
}

func (c *Console) line(tint color, text string) { c.print(stdout, span{tint, ended(text)}) }

func (c *Console) print(to stream, spans ...span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log(spans)
	if len(c.pending) == 0 || c.pending[len(c.pending)-1].to != to {
		c.pending = append(c.pending, chunk{to: to})
	}
	last := &c.pending[len(c.pending)-1]
	for _, s := range spans {
		last.data = s.appendTo(last.data, to == stdout && c.streams.OutColor || to == stderr && c.streams.ErrColor)
		c.size += len(s.text)
	}
	if c.size >= flushSize {
		c.write(c.status)
	} else if c.timer == nil {
		c.timer = time.AfterFunc(flushDelay, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.write(c.status)
		})
	}
}

func (c *Console) log(spans []span) {
	if c.streams.Log == nil {
		return
	}
	var text []byte
	for _, s := range spans {
		text = s.appendTo(text, false)
	}
	if message := strings.Trim(string(text), "\n"); message != "" {
		c.streams.Log(message)
	}
}

// setStatus replaces the status line, cutting it so that it cannot wrap.
func (c *Console) setStatus(spans ...span) {
	var status []byte
	room := c.streams.Width() - 1
	for _, s := range spans {
		runes := []rune(strings.NewReplacer("\n", " ", "\t", " ").Replace(printable.Text(s.text)))
		if len(runes) > room && room > 0 {
			runes = append(runes[:room-1], '…')
		}
		if room > 0 {
			status = span{s.color, string(runes)}.appendTo(status, c.streams.OutColor)
		}
		room -= len(runes)
	}
	if len(status) > 0 {
		// Wide characters could still wrap, so the terminal is told not to.
		status = []byte("\x1b[?7l" + string(status) + "\x1b[?7h")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status = status
	c.write(status)
}

// write sends what is waiting, with status below it. The caller holds the lock.
func (c *Console) write(status []byte) {
	if c.timer != nil {
		c.timer.Stop()
		c.timer = nil
	}
	if c.holds > 0 {
		return
	}
	if c.statusShown && len(c.pending) > 0 {
		c.send(stdout, []byte(eraseLine))
		c.statusShown = false
	}
	for _, waiting := range c.pending {
		c.send(waiting.to, waiting.data)
	}
	c.pending, c.size = nil, 0
	if c.statusShown || len(status) > 0 {
		c.send(stdout, append([]byte(eraseLine), status...))
	}
	c.statusShown = len(status) > 0
}

func (c *Console) send(to stream, data []byte) {
	if to == stderr {
		_, _ = c.streams.Err.Write(data) // there is nowhere left to report it
	} else if _, err := c.streams.Out.Write(data); c.err == nil {
		c.err = err
	}
}

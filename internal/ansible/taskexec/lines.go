package taskexec

import (
	"bytes"
	"sync"

	"example.com/drover/internal/protocol/event"
)

// maxLine is where output that has no line ends is broken.
const maxLine = 64 << 10

// lineWriter turns a command's output into events, a line at a time, so that
// hosts do not interleave within a line and no secret is cut in two.
type lineWriter struct {
	mu      sync.Mutex
	pending []byte
	emit    func(line []byte)
}

func (s *step) lines(stderr bool) *lineWriter {
	return &lineWriter{emit: func(line []byte) {
		s.Sink(event.Output{Task: s.Info, Host: s.Host.Name, Stderr: stderr, Line: string(bytes.TrimRight(line, "\r\n"))})
	}}
}

func (w *lineWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for piece := range bytes.Lines(data) {
		w.pending = append(w.pending, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(w.pending) >= maxLine {
			w.emit(w.pending)
			w.pending = w.pending[:0]
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.pending) > 0 {
		w.emit(w.pending)
	}
}

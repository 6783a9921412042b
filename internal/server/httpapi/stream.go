package httpapi

import (
	"encoding/json"
	"io"
	"net/http"
	"sync"
	"time"

	"example.com/drover/internal/protocol/api"
)

// stallLimit is how long a client may leave a response unread before it is
// dropped. It loses nothing: a stream resumes at its cursor.
const stallLimit = time.Minute

// SetWriteDeadline gives the client stallLimit to read what is written next.
func SetWriteDeadline(w http.ResponseWriter) error {
	return http.NewResponseController(w).SetWriteDeadline(time.Now().Add(stallLimit))
}

// Stream is a response that is written bit by bit. Blank lines show that it is alive.
type Stream struct {
	out       http.ResponseWriter
	heartbeat *time.Timer

	mu     sync.Mutex
	closed bool
}

// Stream begins the response if need be.
func (r *Request) Stream(contentType string) *Stream {
	if r.streaming == nil {
		r.Out.Header().Set("Content-Type", contentType)
		r.Out.Header().Set("X-Accel-Buffering", "no") // or nginx holds it back
		s := &Stream{out: r.Out}
		s.mu.Lock()
		s.heartbeat = time.AfterFunc(api.Heartbeat, func() { _ = s.values(nil) }) // the request's context ends with its connection
		s.mu.Unlock()
		r.streaming = s
	}
	return r.streaming
}

// EndStream reports whether the response had begun as a stream, to which nothing more is now written.
func (r *Request) EndStream() bool {
	if r.streaming != nil {
		r.streaming.close(nil)
	}
	return r.streaming != nil
}

// send writes one JSON value to a line.
func (r *Request) send(values ...any) error { return r.Stream("application/x-ndjson").values(values) }

func (s *Stream) values(values []any) error {
	return s.Write(func(w io.Writer) (err error) {
		if len(values) == 0 {
			_, err = io.WriteString(w, "\n")
			return err
		}
		encoder := json.NewEncoder(w)
		for _, v := range values {
			if err := encoder.Encode(v); err != nil {
				return err
			}
		}
		return nil
	})
}

// Write calls write, and flushes what it has written.
func (s *Stream) Write(write func(io.Writer) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return http.ErrHandlerTimeout
	}
	if err := SetWriteDeadline(s.out); err != nil {
		return err
	} else if err := write(s.out); err != nil {
		return err
	}
	s.heartbeat.Reset(api.Heartbeat)
	return http.NewResponseController(s.out).Flush()
}

// close sends last, unless it is nil.
func (s *Stream) close(last any) {
	if last != nil {
		_ = s.values([]any{last}) // nobody is left to tell
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.heartbeat.Stop()
}

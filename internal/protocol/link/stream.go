package link

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"example.com/drover/internal/protocol/wire"
)

// The kinds of a stream's frames.
const (
	streamOpen   Kind = iota + 1 // an Ask
	streamData                   // bytes
	streamCredit                 // the reader has consumed this many bytes
	streamClose                  // why, or nothing if all is well
)

const (
	chunkSize = 128 << 10
	// window is how much of a stream may be unread, and so what one can make the peer hold.
	window = 1 << 20
	// MaxAgentStreams is how many streams an agent may have open.
	MaxAgentStreams = 16
	// maxAgentRequests is how many of an agent's the server works on. Those whose streams were given up may still be at work.
	maxAgentRequests = 2 * MaxAgentStreams
	// maxServerRequests bounds the plays on one agent.
	maxServerRequests = 512
	// missingMark begins the reason of a stream whose error is fs.ErrNotExist.
	missingMark = "\x00"
)

// Stream carries bytes both ways, as fast as they are read. One goroutine may
// read while another writes.
type Stream struct {
	session *Session
	id      uint32
	// ctx ends when either side closes the stream.
	ctx                context.Context
	cancel             context.CancelCauseFunc
	readable, writable chan struct{}

	mu                 sync.Mutex
	unread             bytes.Buffer
	consumed, inFlight int
}

// newStream needs s.mu.
func (s *Session) newStream(id uint32) *Stream {
	stream := &Stream{session: s, id: id, readable: make(chan struct{}, 1), writable: make(chan struct{}, 1)}
	stream.ctx, stream.cancel = context.WithCancelCause(context.Background())
	if s.streams == nil {
		s.streams = map[uint32]*Stream{}
	}
	s.streams[id] = stream
	go func() {
		select {
		case <-s.ended:
			stream.cancel(fmt.Errorf("the connection was lost: %v", s.Err())) //nolint:errorlint // its EOF must not pass for the stream's
		case <-stream.ctx.Done():
		}
	}()
	return stream
}

// Open starts a stream. If the peer refuses it, reading says why.
func (s *Session) Open(ask *Ask) (*Stream, error) {
	s.mu.Lock()
	s.lastStream += 2
	stream := s.newStream(s.lastStream)
	s.mu.Unlock()
	if err := s.sendJSON(streamOpen, stream.id, ask); err != nil {
		stream.Close()
		return nil, err
	}
	return stream, nil
}

func (s *Session) receiveForStream(kind Kind, id uint32, payload []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	stream := s.streams[id]
	switch {
	case s.err != nil:
	case kind == streamOpen && (stream != nil || Side(id%2) == s.side):
		return errors.New("the peer opened a stream under a number that is not free")
	case kind == streamOpen:
		return s.accept(id, payload)
	case stream == nil: // a late frame of one that was closed here
	case kind == streamClose:
		delete(s.streams, id)
		stream.cancel(closeReason(string(payload)))
	default:
		return stream.receive(kind, payload)
	}
	return nil
}

// accept needs s.mu.
func (s *Session) accept(id uint32, payload []byte) error {
	limit := maxServerRequests
	if s.side == ServerSide {
		limit = maxAgentRequests
	}
	s.serving++
	if s.serving > 2*limit {
		return errors.New("the peer opens streams faster than they can be refused")
	}
	stream, refused := s.newStream(id), s.serving > limit
	go func() {
		err := fmt.Errorf("more than %d requests at once", limit)
		if !refused {
			err = Decode(payload, func(ask *Ask) error { return s.handler.Serve(ask, stream) })
		}
		s.mu.Lock()
		s.serving--
		s.mu.Unlock()
		stream.closeWith(err)
	}()
	return nil
}

func (s *Stream) receive(kind Kind, payload []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case kind == streamCredit && len(payload) == 4:
		s.inFlight -= int(min(binary.BigEndian.Uint32(payload), uint32(s.inFlight)))
		wake(s.writable)
	case kind == streamData && s.unread.Len()+len(payload) > window:
		return errors.New("the peer sent more than there was room for")
	case kind == streamData:
		s.unread.Write(payload)
		wake(s.readable)
	}
	return nil
}

func wake(waiter chan struct{}) {
	select {
	case waiter <- struct{}{}:
	default:
	}
}

// Context ends when either side closes the stream, or the session ends.
func (s *Stream) Context() context.Context { return s.ctx }

// Read returns io.EOF only if the peer closed the stream without an error.
func (s *Stream) Read(p []byte) (int, error) {
	for {
		closed := context.Cause(s.ctx) // first, since data precedes the close
		s.mu.Lock()
		n, _ := s.unread.Read(p)
		s.consumed += n
		credit := 0
		if s.consumed >= window/4 {
			credit, s.consumed = s.consumed, 0
		}
		s.mu.Unlock()
		if credit > 0 && closed == nil {
			_ = s.session.sendFrame(streamCredit, s.id, binary.BigEndian.AppendUint32(nil, uint32(credit))) // the next read sees it
		}
		if n > 0 || len(p) == 0 {
			return n, nil
		} else if closed != nil {
			return 0, closed
		}
		select {
		case <-s.readable:
		case <-s.ctx.Done():
		}
	}
}

func (s *Stream) Write(p []byte) (written int, err error) {
	for written < len(p) {
		if s.ctx.Err() != nil {
			return written, context.Cause(s.ctx)
		}
		s.mu.Lock()
		size := min(len(p)-written, chunkSize, window-s.inFlight)
		s.inFlight += size
		s.mu.Unlock()
		if size == 0 {
			select {
			case <-s.writable:
			case <-s.ctx.Done():
			}
		} else if err := s.session.sendFrame(streamData, s.id, p[written:written+size]); err != nil {
			return written, err
		}
		written += size
	}
	return written, nil
}

// Close ends the stream in both directions.
func (s *Stream) Close() error {
	s.closeWith(nil)
	return nil
}

func (s *Stream) closeWith(err error) {
	s.session.mu.Lock()
	open := s.session.streams[s.id] == s
	if open {
		delete(s.session.streams, s.id)
	}
	s.session.mu.Unlock()
	s.cancel(io.ErrClosedPipe)
	var reason string
	if errors.Is(err, fs.ErrNotExist) {
		reason = missingMark
	} else if errors.Is(err, ErrRefused) {
		reason = refusedMark
	}
	if err != nil {
		reason += fmt.Sprintf("%.4000s", err)
	}
	if open {
		_ = s.session.sendFrame(streamClose, s.id, []byte(reason)) // without a session it is closed anyway
	}
}

func closeReason(reason string) error {
	if text, missing := strings.CutPrefix(reason, missingMark); missing {
		return wire.MissingError(text)
	} else if text, refused := strings.CutPrefix(reason, refusedMark); refused {
		return Refusal(text)
	} else if reason != "" {
		return errors.New(reason)
	}
	return io.EOF
}

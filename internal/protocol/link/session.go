package link

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"sync"
)

// A frame is a kind (1 byte), its place in the session (4), its stream (4), the
// payload, and a MAC over those and the direction.
const (
	headerSize = 9
	macSize    = 16
	// MaxFrame is the most that NATS is set to carry.
	MaxFrame = 1 << 20
	// MaxMessage bounds a message or an Ask, as JSON.
	MaxMessage = MaxFrame - headerSize - macSize
	// maxBacklog bounds the messages that wait for the handler.
	maxBacklog = 16 << 20
)

// Side is one end of a session.
type Side byte

// The sides. Each numbers the streams that it opens with its own parity.
const (
	ServerSide Side = iota
	AgentSide
)

// Handler is told what the peer sends.
type Handler interface {
	// Message is called for one message at a time, in order. An error ends the session.
	Message(kind Kind, payload []byte) error
	// Serve answers a stream, which is closed with its error.
	Serve(ask *Ask, stream *Stream) error
}

// Session is safe for concurrent use. At rest it has no goroutine, since a
// server holds one for each of many thousands of agents.
type Session struct {
	side    Side
	publish func([]byte) error
	handler Handler
	ended   chan struct{}
	onEnd   func(error)
	traffic *Traffic // may be nil

	sending sync.Mutex
	signer  hash.Hash
	sent    uint32

	// These belong to the caller of Receive.
	verifier hash.Hash
	received uint32

	mu         sync.Mutex
	err        error // why ended is closed
	backlog    []message
	held       int // bytes in backlog
	draining   bool
	streams    map[uint32]*Stream
	lastStream uint32
	serving    int
}

type message struct {
	kind    Kind
	payload []byte
}

// NewSession returns a session that sends frames through publish. onEnd is
// called once, and must close the connection.
func NewSession(side Side, secret string, publish func([]byte) error, handler Handler, onEnd func(error)) *Session {
	return &Session{
		side: side, publish: publish, handler: handler, onEnd: onEnd, ended: make(chan struct{}), lastStream: uint32(side),
		signer: hmac.New(sha256.New, []byte(secret)), verifier: hmac.New(sha256.New, []byte(secret)),
	}
}

// Ended is closed when the session is over. Err then says why.
func (s *Session) Ended() <-chan struct{} { return s.ended }

// Err is nil while the session lasts.
func (s *Session) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// End ends the session and its streams. Nothing more reaches the handler.
func (s *Session) End(reason error) {
	s.mu.Lock()
	first := s.err == nil
	if first {
		s.err, s.backlog = reason, nil
		close(s.ended)
	}
	s.mu.Unlock()
	if first && s.traffic != nil {
		s.traffic.open.Add(-1)
	}
	if first {
		s.onEnd(reason)
	}
}

// ErrTooLarge is the error of a message past MaxMessage. The session goes on.
var ErrTooLarge = errors.New("the message takes more than 1 MiB")

// Send sends a message. One that is JSON already goes as it is.
func (s *Session) Send(kind Kind, v any) error { return s.sendJSON(kind, 0, v) }

func (s *Session) sendJSON(kind Kind, stream uint32, v any) (err error) {
	payload, encoded := v.(json.RawMessage)
	if !encoded {
		if payload, err = json.Marshal(v); err != nil {
			return err
		}
	}
	if len(payload) > MaxMessage {
		return ErrTooLarge
	}
	return s.sendFrame(kind, stream, payload)
}

func (s *Session) sendFrame(kind Kind, stream uint32, payload []byte) error {
	if err := s.Err(); err != nil {
		return err
	}
	s.sending.Lock()
	s.sent++
	frame := append(make([]byte, 0, headerSize+len(payload)+sha256.Size), byte(kind))
	frame = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(frame, s.sent), stream)
	frame = append(frame, payload...)
	if s.traffic != nil {
		s.traffic.sent.add(len(frame) + macSize)
	}
	err := s.publish(appendMAC(frame, s.signer, s.side, frame))
	s.sending.Unlock()
	if err != nil {
		s.End(err)
	}
	return err
}

func appendMAC(to []byte, mac hash.Hash, from Side, content []byte) []byte {
	mac.Reset()
	mac.Write([]byte{byte(from)})
	mac.Write(content)
	return mac.Sum(to)[:len(to)+macSize]
}

// Receive takes a frame, and keeps it. It never blocks, and is not called concurrently.
func (s *Session) Receive(frame []byte) {
	if len(frame) < headerSize+macSize {
		return
	}
	content, mac := frame[:len(frame)-macSize], frame[len(frame)-macSize:]
	place := binary.BigEndian.Uint32(frame[1:])
	// Whoever forges or repeats a frame must not even end the session.
	if !hmac.Equal(mac, appendMAC(nil, s.verifier, 1-s.side, content)) || int32(place-s.received) <= 0 {
		return
	}
	if s.traffic != nil {
		s.traffic.received.add(len(frame))
	}
	var err error
	switch kind, stream := Kind(frame[0]), binary.BigEndian.Uint32(frame[5:]); {
	case place != s.received+1:
		err = errors.New("a frame was lost")
	case stream != 0:
		err = s.receiveForStream(kind, stream, content[headerSize:])
	default:
		err = s.enqueue(message{kind, content[headerSize:]})
	}
	s.received = place
	if err != nil {
		s.End(err)
	}
}

func (m message) weight() int { return len(m.payload) + 128 }

func (s *Session) enqueue(m message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held += m.weight()
	if s.held > maxBacklog {
		return fmt.Errorf("the peer is more than %d MiB of messages ahead", maxBacklog>>20)
	}
	if s.err == nil {
		s.backlog = append(s.backlog, m)
		if !s.draining {
			s.draining = true
			go s.drain()
		}
	}
	return nil
}

func (s *Session) drain() {
	for {
		s.mu.Lock()
		if len(s.backlog) == 0 {
			s.backlog, s.draining = nil, false
			s.mu.Unlock()
			return
		}
		m := s.backlog[0]
		s.backlog[0] = message{} // so that its payload can be freed
		s.backlog = s.backlog[1:]
		s.held -= m.weight()
		s.mu.Unlock()
		if err := s.handler.Message(m.kind, m.payload); err != nil {
			s.End(err)
		}
	}
}

// Decode reads a message, and passes it on.
func Decode[T any](payload []byte, handle func(*T) error) error {
	v := new(T)
	if err := json.Unmarshal(payload, v); err != nil {
		return fmt.Errorf("a malformed %T: %w", *v, err)
	}
	return handle(v)
}

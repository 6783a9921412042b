package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
)

// A frame is a kind (1 byte), the number of its call (4), the length of its
// payload (4), and the payload.
type frame struct {
	kind    kind
	id      uint32
	payload []byte
}

type kind byte

const (
	kindPart      kind = iota + 1 // a leading piece of a message too long for one frame
	kindCredit                    // the peer has consumed this many bytes of data
	kindCall                      // to the host: a request, as JSON
	kindCancel                    // to the host
	kindUpload                    // to the host: data
	kindUploadEnd                 // to the host: why the upload failed, or nothing
	kindPull                      // from the host: the indexes of the files it wants
	kindStdout                    // from the host: data
	kindStderr                    // from the host: data
	kindDownload                  // from the host: data
	kindResult                    // from the host: the result, as JSON
	kindError                     // from the host: an Error, as JSON
	kindAsk                       // from the host, in a call with a Guest: a question, which is answered as an upload
)

const (
	headerSize = 9
	maxPayload = 256 << 10
	// MaxMessage bounds a call or a result. Files travel outside it.
	MaxMessage = 512 << 20
	// window is how much data of one call may be in flight, and so the most
	// that a slow consumer makes its side hold.
	window = 2 << 20
	// maxCalls bounds the calls that run at once on one link.
	maxCalls = 4096
)

// link multiplexes calls over a byte stream. Its reader never waits for a
// consumer, so one slow call holds up no other, nor a cancellation.
type link struct {
	outgoing chan []byte
	broken   chan struct{}

	mu        sync.Mutex
	err       error // why broken is closed
	exchanges map[uint32]*exchange
}

func newLink(w io.Writer) *link {
	l := &link{outgoing: make(chan []byte, 4), broken: make(chan struct{}), exchanges: map[uint32]*exchange{}}
	go l.write(w)
	return l
}

// write has a goroutine of its own so that a peer which stops reading cannot
// keep a caller from giving up.
func (l *link) write(w io.Writer) {
	for {
		select {
		case data := <-l.outgoing:
			if _, err := w.Write(data); err != nil {
				l.fail(err)
				return
			}
		case <-l.broken:
			return
		}
	}
}

func (l *link) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = err
		close(l.broken)
	}
}

// read hands each frame to its exchange until the stream ends. A frame of no
// known exchange goes to unknown, which returns nil to drop it.
func (l *link) read(r io.Reader, unknown func(frame) (*exchange, error)) {
	buffered := bufio.NewReader(r)
	for {
		f, err := readFrame(buffered)
		if err == nil {
			err = l.route(f, unknown)
		}
		if err != nil {
			l.fail(err)
			return
		}
	}
}

func (l *link) route(f frame, unknown func(frame) (*exchange, error)) (err error) {
	l.mu.Lock()
	x := l.exchanges[f.id]
	l.mu.Unlock()
	if x == nil {
		x, err = unknown(f)
		if x == nil {
			return err
		}
	}
	return x.deliver(f)
}

var errMalformed = errors.New("the peer sent something that is not a frame")

func readFrame(r io.Reader) (frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return frame{}, err
	}
	f := frame{kind: kind(header[0]), id: binary.BigEndian.Uint32(header[1:])}
	size := binary.BigEndian.Uint32(header[5:])
	if f.kind < kindPart || f.kind > kindAsk || size > maxPayload {
		return frame{}, fmt.Errorf("%w: %q", errMalformed, header)
	}
	f.payload = make([]byte, size)
	_, err := io.ReadFull(r, f.payload)
	return f, err
}

func (f frame) encode() []byte {
	data := append(make([]byte, 0, headerSize+len(f.payload)), byte(f.kind))
	data = binary.BigEndian.AppendUint32(data, f.id)
	data = binary.BigEndian.AppendUint32(data, uint32(len(f.payload)))
	return append(data, f.payload...)
}

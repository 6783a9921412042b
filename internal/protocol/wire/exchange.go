package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
)

// exchange is one side of one call.
type exchange struct {
	link   *link
	id     uint32
	closed chan struct{}
	// cancel, on the host, is called for a cancel frame, ahead of the inbox.
	cancel    func()
	cancelled atomic.Bool

	arrived, credited chan struct{} // wake receive and sendData
	sending           sync.Mutex    // one sendData at a time, so that no wake-up is lost
	consumed          int           // data received and not yet credited; receive's own

	mu       sync.Mutex
	inbox    []frame
	held     int      // bytes in inbox and parts
	parts    [][]byte // the kindPart frames so far, apart since growing one slice takes five times the memory
	inFlight int      // data sent and not yet credited
}

var errAbandoned = errors.New("the call is over")

func (l *link) open(id uint32) (*exchange, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return nil, l.err
	}
	if len(l.exchanges) >= maxCalls {
		return nil, fmt.Errorf("more than %d calls at once on one host", maxCalls)
	}
	x := &exchange{
		link: l, id: id, closed: make(chan struct{}),
		arrived: make(chan struct{}, 1), credited: make(chan struct{}, 1),
	}
	l.exchanges[id] = x
	return x, nil
}

// close ends the exchange and wakes whoever waits on it. It may be called twice.
func (x *exchange) close() {
	x.link.mu.Lock()
	defer x.link.mu.Unlock()
	if x.link.exchanges[x.id] == x {
		delete(x.link.exchanges, x.id)
		close(x.closed)
	}
}

func wake(waiter chan struct{}) {
	select {
	case waiter <- struct{}{}:
	default:
	}
}

func (k kind) isData() bool {
	return k == kindUpload || k == kindStdout || k == kindStderr || k == kindDownload
}

// deliver takes a frame from the link's reader, and never blocks.
func (x *exchange) deliver(f frame) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case f.kind == kindCancel && x.cancel != nil:
		x.cancel()
	case f.kind == kindCredit && len(f.payload) == 4:
		x.inFlight -= int(min(binary.BigEndian.Uint32(f.payload), uint32(x.inFlight)))
		wake(x.credited)
	case x.held+len(f.payload) > MaxMessage+2*window:
		return fmt.Errorf("the peer sent a message of more than %d MiB", MaxMessage>>20)
	case f.kind == kindPart:
		x.parts = append(x.parts, f.payload)
		x.held += headerSize + len(f.payload)
	default:
		x.held += headerSize + len(f.payload)
		if x.parts != nil && !f.kind.isData() {
			x.held -= headerSize * len(x.parts)
			f.payload, x.parts = bytes.Join(append(x.parts, f.payload), nil), nil
		}
		x.inbox = append(x.inbox, f)
		wake(x.arrived)
	}
	return nil
}

// receive returns the next message or piece of data. What has arrived is still
// returned after the link breaks.
func (x *exchange) receive() (frame, error) {
	if x.consumed >= window/4 {
		// If this fails, so does the wait below.
		_ = x.sendFrame(kindCredit, binary.BigEndian.AppendUint32(nil, uint32(x.consumed)))
		x.consumed = 0
	}
	for {
		if f, ok := x.take(); ok {
			return f, nil
		}
		if err := x.wait(x.arrived); err != nil {
			if f, ok := x.take(); ok {
				return f, nil
			}
			return frame{}, err
		}
	}
}

func (x *exchange) take() (frame, bool) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if len(x.inbox) == 0 {
		return frame{}, false
	}
	f := x.inbox[0]
	x.inbox[0] = frame{} // so that its payload can be freed
	x.inbox = x.inbox[1:]
	x.held -= headerSize + len(f.payload)
	if f.kind.isData() {
		x.consumed += len(f.payload)
	}
	return f, true
}

func (x *exchange) wait(signal chan struct{}) error {
	select {
	case <-signal:
		return nil
	case <-x.closed:
		return errAbandoned
	case <-x.link.broken:
		return x.link.err
	}
}

func (x *exchange) sendFrame(k kind, payload []byte) error {
	select {
	case x.link.outgoing <- frame{k, x.id, payload}.encode():
		return nil
	case <-x.closed:
		return errAbandoned
	case <-x.link.broken:
		return x.link.err
	}
}

// send sends a whole message. After an error the peer has not acted on it.
func (x *exchange) send(k kind, message []byte) error {
	for ; len(message) > maxPayload; message = message[maxPayload:] {
		if err := x.sendFrame(kindPart, message[:maxPayload]); err != nil {
			return err
		}
	}
	return x.sendFrame(k, message)
}

// sendData sends data as fast as the peer consumes it.
func (x *exchange) sendData(k kind, data []byte) error {
	x.sending.Lock()
	defer x.sending.Unlock()
	for len(data) > 0 {
		x.mu.Lock()
		size := min(len(data), maxPayload, window-x.inFlight)
		x.inFlight += size
		x.mu.Unlock()
		var err error
		if size == 0 {
			err = x.wait(x.credited)
		} else {
			err = x.sendFrame(k, data[:size])
		}
		if err != nil {
			return err
		}
		data = data[size:]
	}
	return nil
}

func (x *exchange) writer(k kind) io.Writer { return dataWriter{x, k} }

type dataWriter struct {
	exchange *exchange
	kind     kind
}

func (w dataWriter) Write(data []byte) (int, error) {
	if err := w.exchange.sendData(w.kind, data); err != nil {
		return 0, err
	}
	return len(data), nil
}

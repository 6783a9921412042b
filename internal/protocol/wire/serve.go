package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"time"

	"example.com/drover/internal/lang/value"
)

// Serve runs the calls that arrive on r until the stream breaks or ctx ends.
// It then cancels those still running, and gives them CancelGrace to stop.
func Serve(ctx context.Context, r io.Reader, w io.Writer, handler Handler) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	l := newLink(w)
	var running sync.WaitGroup
	var adding sync.Mutex // no call is added once the wait below has begun

	go l.read(r, func(f frame) (*exchange, error) {
		if f.kind != kindCall && f.kind != kindPart {
			return nil, nil // a late frame of a finished call
		}
		adding.Lock()
		defer adding.Unlock()
		x, err := l.open(f.id)
		if err != nil {
			return nil, err
		}
		callCtx, cancel := context.WithCancel(ctx)
		x.cancel = func() { x.cancelled.Store(true); cancel() }
		running.Go(func() {
			defer cancel()
			defer x.close()
			answer(callCtx, x, handler)
		})
		return x, nil
	})

	select {
	case <-l.broken:
	case <-ctx.Done():
		l.fail(io.EOF)
	}
	stop()
	stopped := make(chan struct{})
	go func() {
		adding.Lock()
		defer adding.Unlock()
		running.Wait()
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-time.After(CancelGrace):
	}
	if errors.Is(l.err, io.EOF) {
		return nil
	}
	return l.err
}

func answer(ctx context.Context, x *exchange, handler Handler) {
	f, err := x.receive()
	if err != nil {
		return
	}
	var req request
	if err := json.Unmarshal(f.payload, &req); err != nil {
		x.link.fail(fmt.Errorf("%w: %w", errMalformed, err))
		return
	}
	if req.After != 0 {
		if err := x.awaitTurn(ctx, req.After); err != nil {
			_ = x.send(encodeAnswer(nil, err)) // nobody is left to tell
			return
		}
	}
	controller := &puller{exchange: x, cancelled: ctx.Err}
	streams := Streams{Download: x.writer(kindDownload), Upload: controller.pull}
	if req.Guest != nil {
		streams.Ask = func(question []byte, w io.Writer) error { return controller.request(kindAsk, question, w) }
	}
	if req.Live {
		streams.Stdout = x.writer(kindStdout)
		streams.Stderr = x.writer(kindStderr)
	}
	call := req.withText(restore)
	_ = x.send(encodeAnswer(handler.Call(ctx, &call, streams))) // nobody is left to tell
}

func encodeAnswer(result *value.Dict, err error) (kind, []byte) {
	if err != nil {
		reason := Error{Code: cmp.Or(CodeOf(err), Unknown), Message: err.Error(), Partial: PartialOf(err)}
		message, err := json.Marshal(reason)
		if err != nil || len(message) > MaxMessage {
			reason.Partial = nil
			message, _ = json.Marshal(reason) // two strings always encode
		}
		return kindError, message
	}
	message, err := result.MarshalJSON()
	if err == nil && len(message) > MaxMessage {
		err = fmt.Errorf("it takes more than %d MiB", MaxMessage>>20)
	}
	if err != nil {
		return encodeAnswer(nil, fmt.Errorf("the call ran, but its result cannot be sent: %w", err))
	}
	return kindResult, message
}

// puller asks the controller for file content.
type puller struct {
	exchange  *exchange
	cancelled func() error
	// cut is set once an upload was left half read: what follows on the
	// exchange is the rest of that one.
	cut error
}

func (p *puller) pull(indexes []int, w io.Writer) error {
	wanted, err := json.Marshal(indexes)
	if err != nil {
		return err
	}
	return p.request(kindPull, wanted, w)
}

// missingMark begins the reason of an upload whose error is fs.ErrNotExist.
const missingMark = "\x00"

// MissingError is a peer's fs.ErrNotExist, in the peer's words.
type MissingError string

func (e MissingError) Error() string { return string(e) }

// Is implements errors.Is.
func (MissingError) Is(target error) bool { return target == fs.ErrNotExist }

func (p *puller) request(k kind, message []byte, w io.Writer) error {
	if p.cut != nil {
		return p.cut
	}
	err := p.exchange.send(k, message)
	for err == nil {
		var f frame
		if f, err = p.exchange.receive(); err != nil {
			break
		}
		if f.kind == kindUploadEnd && len(f.payload) > 0 {
			if reason, isMissing := strings.CutPrefix(string(f.payload), missingMark); isMissing {
				return MissingError(reason)
			}
			return errors.New(string(f.payload))
		} else if f.kind == kindUploadEnd {
			return nil
		}
		_, err = w.Write(f.payload)
		if err == nil {
			err = p.cancelled()
		}
	}
	p.cut = err
	return err
}

package wire

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"example.com/drover/internal/lang/value"
)

// CancelGrace is how long a host has to confirm that a cancelled call has ended.
const CancelGrace = 5 * time.Second

// request is the payload of a call frame.
type request struct {
	Call
	// Live asks for output as it happens.
	Live bool `json:"live,omitempty"`
	// After is the id of a call that must be answered before this one starts.
	After uint32 `json:"after,omitempty"`
}

// Client is the Handler at the controller's end of a byte stream.
type Client struct {
	link   *link
	closer func()
	lastID atomic.Uint32
}

// NewClient speaks to a peer that runs Serve. closer ends the stream; it is
// called once, by Close or when the stream breaks.
func NewClient(r io.Reader, w io.Writer, closer func()) *Client {
	c := &Client{link: newLink(w), closer: sync.OnceFunc(closer)}
	go func() {
		c.link.read(r, func(frame) (*exchange, error) { return nil, nil }) // a late frame of an abandoned call
		c.closer()
	}()
	return c
}

// Close ends the stream. The host stops whatever is still running.
func (c *Client) Close() error {
	c.link.fail(errors.New("the connection was closed"))
	c.closer()
	return nil
}

// Alive reports whether the stream was still whole when last heard from.
func (c *Client) Alive() bool {
	select {
	case <-c.link.broken:
		return false
	default:
		return true
	}
}

// Call implements Handler.
func (c *Client) Call(ctx context.Context, call *Call, streams Streams) (*value.Dict, error) {
	after := streams.Turn.follows(ctx, c)
	if ctx.Err() != nil {
		return nil, NotStarted(ctx)
	}
	message, err := json.Marshal(request{call.withText(protect), streams.Stdout != nil, after})
	if err == nil && len(message) > MaxMessage {
		err = fmt.Errorf("they take more than %d MiB", MaxMessage>>20)
	}
	if err != nil {
		return value.DictOf("failed", true, "msg", "the arguments cannot be sent: "+err.Error()), nil
	}
	x, err := c.link.open(c.lastID.Add(1))
	if err != nil {
		return nil, Errorf(Unreachable, "the connection was lost before the call started: %v", err)
	}
	var uploading sync.WaitGroup
	defer uploading.Wait()
	defer x.close()

	defer context.AfterFunc(ctx, func() { time.AfterFunc(CancelGrace, x.close) })()
	if err := x.send(kindCall, message); err != nil {
		return nil, Errorf(Unreachable, "the connection was lost before the call started: %v", err)
	}
	streams.Turn.markSent(c, x.id)
	defer context.AfterFunc(ctx, func() { _ = x.send(kindCancel, nil) })() // awaitAnswer sees a broken link

	result, err := awaitAnswer(x, streams, &uploading)
	switch {
	case err == nil || CodeOf(err) != "":
		return result, err
	case errors.Is(err, errAbandoned):
		return nil, Errorf(Unknown, "the host did not confirm within %v that the call has ended; it may still be running", CancelGrace)
	case errors.Is(err, io.EOF):
		return nil, Errorf(Unknown, "the connection was lost during the call, which may have run")
	}
	return nil, Errorf(Unknown, "the connection was lost during the call, which may have run: %v", err)
}

func awaitAnswer(x *exchange, streams Streams, uploading *sync.WaitGroup) (*value.Dict, error) {
	var downloadErr error
	for {
		f, err := x.receive()
		if err != nil {
			return nil, err
		}
		switch f.kind {
		case kindStdout:
			show(streams.Stdout, f.payload)
		case kindStderr:
			show(streams.Stderr, f.payload)
		case kindDownload:
			if downloadErr == nil && streams.Download != nil {
				_, downloadErr = streams.Download.Write(f.payload)
				if downloadErr != nil {
					_ = x.send(kindCancel, nil) // the next receive sees a broken link
				}
			}
		case kindPull:
			uploading.Wait()
			uploading.Go(func() { upload(x, f.payload, streams.uploadWanted) })
		case kindAsk:
			if streams.Ask == nil {
				return nil, errMalformed
			}
			uploading.Wait()
			uploading.Go(func() { upload(x, f.payload, streams.Ask) })
		default:
			if downloadErr != nil {
				return value.DictOf("failed", true, "msg", "cannot save the file: "+downloadErr.Error()), nil
			}
			return decodeAnswer(f)
		}
	}
}

func show(viewer io.Writer, output []byte) {
	if viewer != nil {
		_, _ = viewer.Write(output) // the result has it too
	}
}

// uploadWanted writes the files whose indexes a host has sent.
func (s Streams) uploadWanted(wanted []byte, w io.Writer) error {
	var indexes []int
	if err := json.Unmarshal(wanted, &indexes); err != nil {
		return err
	}
	if s.Upload == nil {
		return errors.New("no file is on offer")
	}
	return s.Upload(indexes, w)
}

func upload(x *exchange, request []byte, answer func([]byte, io.Writer) error) {
	buffered := bufio.NewWriterSize(x.writer(kindUpload), 128<<10) // many small files share a frame
	err := answer(request, buffered)
	if err == nil {
		err = buffered.Flush()
	}
	var reason []byte
	if err != nil {
		reason = []byte(err.Error())
	}
	if errors.Is(err, fs.ErrNotExist) {
		reason = append([]byte(missingMark), reason...)
	}
	_ = x.send(kindUploadEnd, reason) // awaitAnswer sees a broken link
}

func decodeAnswer(f frame) (*value.Dict, error) {
	switch f.kind {
	case kindResult:
		result := new(value.Dict)
		if err := result.UnmarshalJSON(f.payload); err != nil {
			return nil, Errorf(Unknown, "the host's result cannot be read: %v", err)
		}
		return result, nil
	case kindError:
		if reason := new(Error); json.Unmarshal(f.payload, reason) == nil && reason.Code != "" {
			return nil, reason
		}
	}
	return nil, errMalformed
}

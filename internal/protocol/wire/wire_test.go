package wire

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"io"
	"maps"
	"slices"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line may choose another

type handlerFunc func(context.Context, *Call, Streams) (*value.Dict, error)

func (h handlerFunc) Call(ctx context.Context, call *Call, streams Streams) (*value.Dict, error) {
	return h(ctx, call, streams)
}

// connect returns a client whose peer is host, over pipes in memory.
func connect(host func(r io.Reader, w io.Writer)) *Client {
	fromClient, toHost := io.Pipe()
	fromHost, toClient := io.Pipe()
	go func() {
		defer toClient.Close()
		host(fromClient, toClient)
	}()
	return NewClient(fromHost, toHost, func() { toHost.Close(); fromHost.Close() })
}

func serving(handler handlerFunc) *Client {
	return connect(func(r io.Reader, w io.Writer) { _ = Serve(context.Background(), r, w, handler) })
}

func anyBytes() *rapid.Generator[[]byte] { return rapid.SliceOfN(rapid.Byte(), 0, 40) }

func anyText() *rapid.Generator[string] {
	return rapid.OneOf(rapid.String(), rapid.Map(anyBytes(), func(data []byte) string { return string(data) }))
}

// anyFrame has few ids and some meaningful payloads, so that frames meet a call.
func anyFrame() *rapid.Generator[frame] {
	meaningful := rapid.SampledFrom([]string{"", "{}", "null", "[0]", "[-1]", `{"code":""}`, `{"code":"stopped"}`, `{"function":"f"}`, "\xff\xff\xff\xff"})
	payload := rapid.OneOf(anyBytes(), rapid.Map(meaningful, func(text string) []byte { return []byte(text) }))
	return rapid.Custom(func(t *rapid.T) frame {
		return frame{kind(rapid.ByteRange(byte(kindPart), byte(kindError)).Draw(t, "kind")), rapid.Uint32Range(1, 2).Draw(t, "id"), payload.Draw(t, "payload")}
	})
}

// anyStream is well-formed frames and then noise.
func anyStream(t *rapid.T) []byte {
	var stream []byte
	for _, f := range rapid.SliceOfN(anyFrame(), 0, 8).Draw(t, "frames") {
		stream = append(stream, f.encode()...)
	}
	return append(stream, anyBytes().Draw(t, "noise")...)
}

func TestFrameIsReadWholeOrNotAtAll(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := anyFrame().Draw(t, "frame")
		data := sent.encode()
		got, err := readFrame(iotest.OneByteReader(bytes.NewReader(data)))
		if err != nil || got.kind != sent.kind || got.id != sent.id || !bytes.Equal(got.payload, sent.payload) {
			t.Fatalf("got %v, %v", got, err)
		}
		cut := rapid.IntRange(0, len(data)-1).Draw(t, "cut")
		if _, err := readFrame(bytes.NewReader(data[:cut])); err == nil {
			t.Fatal("a frame that was cut short was accepted")
		}
	})
}

func TestOversizedFrameIsRefusedFromItsHeader(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.Uint32Min(maxPayload+1).Draw(t, "size")
		header := binary.BigEndian.AppendUint32([]byte{byte(kindResult), 0, 0, 0, 1}, size)
		if _, err := readFrame(bytes.NewReader(header)); !errors.Is(err, errMalformed) {
			t.Fatalf("got %v", err)
		}
	})
}

func TestAnyReplyGivesAResultOrACode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		reply := anyStream(t)
		client := connect(func(r io.Reader, w io.Writer) {
			_, _ = readFrame(r)
			go func() { _, _ = io.Copy(io.Discard, r) }()
			_, _ = w.Write(reply)
		})
		defer client.Close()
		result, err := client.Call(context.Background(), &Call{Function: "f"}, Streams{})
		if (result == nil) == (err == nil) || err != nil && CodeOf(err) == "" {
			t.Fatalf("got %v and %#v", result, err)
		}
		if CodeOf(err) == Unreachable {
			t.Fatalf("a call that was sent is said to be safe to send again: %v", err)
		}
	})
}

func TestAnyRequestLetsServeEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		err := Serve(context.Background(), bytes.NewReader(anyStream(t)), io.Discard, handlerFunc(func(_ context.Context, _ *Call, streams Streams) (*value.Dict, error) {
			return value.NewDict(0), streams.Upload([]int{0}, io.Discard)
		}))
		if err != nil && !errors.Is(err, errMalformed) && !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("got %v", err)
		}
	})
}

func TestEveryByteOfACallArrives(t *testing.T) {
	received := make(chan *Call, 1)
	client := serving(func(_ context.Context, call *Call, _ Streams) (*value.Dict, error) {
		received <- call
		return call.Args, nil
	})
	defer client.Close()
	rapid.Check(t, func(t *rapid.T) {
		text := anyText().Draw(t, "text")
		sent := &Call{
			Args: value.DictOf("a", text), Env: map[string]string{"A": text}, Shell: &Shell{text}, Files: []File{{Name: text, Target: text}},
		}
		result, err := client.Call(context.Background(), sent, Streams{})
		if err != nil || result.Get("a") != text {
			t.Fatalf("got %v, %v", result, err)
		}
		if got := <-received; !maps.Equal(got.Env, sent.Env) || *got.Shell != *sent.Shell || !slices.Equal(got.Files, sent.Files) {
			t.Fatalf("the host got %+v", got)
		}
	})
}

func TestSizesAroundTheFrameAndTheWindow(t *testing.T) {
	client := serving(func(_ context.Context, call *Call, streams Streams) (*value.Dict, error) {
		return call.Args, streams.Upload([]int{0}, streams.Download)
	})
	defer client.Close()
	const overhead = len(`{"a":""}`)
	for _, size := range []int{overhead, maxPayload - 1, maxPayload, maxPayload + 1, window, window + 1} {
		content := bytes.Repeat([]byte("0123456789"), size/10+1)[:size]
		var back bytes.Buffer
		result, err := client.Call(t.Context(), &Call{Args: value.DictOf("a", string(content[overhead:]))}, Streams{
			Download: &back,
			Upload: func(_ []int, w io.Writer) error {
				_, err := w.Write(content)
				return err
			},
		})
		if err != nil || result.Text("a") != string(content[overhead:]) || !bytes.Equal(back.Bytes(), content) {
			t.Errorf("%d bytes: %d came back, with the error %v", size, back.Len(), err)
		}
	}
}

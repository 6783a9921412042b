package fuzz

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
)

// frame is spelt in the input as a byte each of kind, id and length, and a
// payload: at random, hardly any bytes would have a good header or MAC.
type frame struct {
	kind, id byte
	payload  string
}

func spell(frames ...frame) (data []byte) {
	for _, f := range frames {
		data = append(append(data, f.kind, f.id, byte(len(f.payload))), f.payload...)
	}
	return data
}

func framesIn(data []byte) (frames []frame) {
	for len(data) >= 3 {
		end := min(3+int(data[2]), len(data))
		frames, data = append(frames, frame{data[0], data[1], string(data[3:end])}), data[end:]
	}
	return frames
}

func (f frame) encode(second, third int) []byte {
	return append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32([]byte{f.kind}, uint32(second)), uint32(third)), f.payload...)
}

func FuzzFrames(f *testing.F) {
	f.Add(spell(frame{1, 1, `{"function":"copy",`}, frame{3, 1, `"args":{"a":[1.5,"\udc80"]},"env":{"A":"\u0000gA=="},"files":[{"name":"f"}],"live":true}`},
		frame{5, 1, "content"}, frame{6, 1, ""}, frame{2, 1, "\x00\x00\x00\x09"}, frame{4, 1, ""}))
	f.Add(spell(frame{8, 1, "out"}, frame{7, 1, "[0]"}, frame{10, 1, "file"}, frame{11, 1, `{"changed":true,"n":1e999}`}))
	f.Add(spell(frame{12, 1, `{"code":"unreachable","message":"no"}`}))
	f.Add(spell(frame{1, 0, `{"protocol":1}`}, frame{3, 0, `{"grains":{"os":"x"}}`}, frame{8, 0, `{"id":"1","return":{}}`}, frame{11, 0, "web1 7\nframe"},
		frame{1, 1, `{"event":{"tag":"a/b","data":{}}}`}, frame{2, 1, "data"}, frame{3, 1, "\x00\x00\x00\x01"}, frame{4, 1, "\x00gone"}))
	f.Add(frame{3, 1, `{"function":"ping"}`}.encode(1, 19))
	f.Fuzz(func(t *testing.T, data []byte) {
		// The bubble fails if a goroutine outlives its connection.
		synctest.Test(t, func(t *testing.T) {
			frames := framesIn(data)
			var stream []byte
			for _, f := range frames {
				stream = append(stream, f.encode(int(f.id), len(f.payload))...)
			}
			for _, input := range [][]byte{stream, data} {
				feedHost(t, input)
				feedController(t, input)
			}
			checkEcho(t, string(data))
			feedSession(t, frames, data)
		})
	})
}

// thenHangUp lets all that was read be acted on before the stream ends.
type thenHangUp struct{ hangUp chan struct{} }

func (r thenHangUp) Read([]byte) (int, error) {
	<-r.hangUp
	return 0, io.EOF
}

type hostFunc func(*wire.Call, wire.Streams) *value.Dict

func (h hostFunc) Call(_ context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	return h(call, streams), nil
}

func feedHost(t *testing.T, input []byte) {
	end := thenHangUp{make(chan struct{})}
	go func() {
		_ = wire.Serve(t.Context(), io.MultiReader(bytes.NewReader(input), end), io.Discard, hostFunc(func(call *wire.Call, streams wire.Streams) *value.Dict {
			if call.Args != nil && value.HasDeferred(call.Args) {
				t.Errorf("the arguments hold a template: %s", value.Repr(call.Args))
			}
			return value.DictOf("failed", len(call.Files) > 0 && streams.Upload([]int{0}, io.Discard) != nil)
		}))
	}()
	synctest.Wait()
	close(end.hangUp)
	synctest.Wait()
}

func feedController(t *testing.T, input []byte) {
	r, w := io.Pipe()
	client := wire.NewClient(r, io.Discard, func() { r.Close() })
	defer client.Close()
	go func() {
		synctest.Wait() // for the call to be sent
		_, _ = w.Write(input)
		w.Close()
	}()
	result, err := client.Call(t.Context(), &wire.Call{Function: "ping"}, wire.Streams{Stdout: io.Discard, Download: io.Discard})
	switch code := wire.CodeOf(err); {
	case err == nil && (result == nil || value.HasDeferred(result)):
		t.Fatalf("the result is missing, or holds a template: %s", value.Repr(result))
	case err != nil && code == "":
		t.Fatalf("the host has no outcome: %v", err)
	}
}

func checkEcho(t *testing.T, text string) {
	fromClient, toHost := io.Pipe()
	fromHost, toClient := io.Pipe()
	go func() {
		_ = wire.Serve(t.Context(), fromClient, toClient, hostFunc(func(call *wire.Call, _ wire.Streams) *value.Dict {
			return value.DictOf("arg", call.Args.Get("arg"), "env", call.Env["A"])
		}))
	}()
	client := wire.NewClient(fromHost, toHost, func() { toHost.Close(); fromHost.Close() })
	defer synctest.Wait()
	defer client.Close()
	result, err := client.Call(t.Context(), &wire.Call{Args: value.DictOf("arg", text), Env: map[string]string{"A": text}}, wire.Streams{})
	if err != nil || !value.Equal(result, value.DictOf("arg", text, "env", text)) {
		t.Fatalf("sent there and back, it is %s, %v", value.Repr(result), err)
	}
}

type listener struct{ heard []frame }

func (l *listener) Message(kind link.Kind, payload []byte) error {
	l.heard = append(l.heard, frame{byte(kind), 0, string(payload)})
	if kind == link.KindCarry {
		_, _ = link.DecodeCarried(payload)
	} else if message := map[link.Kind]any{link.KindHello: new(link.Hello), link.KindProfile: new(link.Profile), link.KindOrder: new(link.Order), link.KindReturn: new(link.Return)}[kind]; message != nil {
		_ = json.Unmarshal(payload, message)
	}
	return nil
}

func (*listener) Serve(ask *link.Ask, stream *link.Stream) error {
	if ask.Event != nil {
		_, _ = link.HostEvent("web1", ask.Event.Tag, ask.Event.Data)
	}
	_, err := io.Copy(stream, stream)
	return err
}

// feedSession holds that signed messages are heard once and in order, and forged ones never.
func feedSession(t *testing.T, frames []frame, forged []byte) {
	const secret = "not in any seed"
	var handler listener
	session := link.NewSession(link.ServerSide, secret, func([]byte) error { return nil }, &handler, func(error) {})
	defer session.End(errors.New("the test is over"))
	session.Receive(forged)
	if session.Err() != nil {
		t.Fatalf("a forged frame ended the session: %v", session.Err())
	}
	var want []frame
	for i, f := range frames {
		signed, mac := f.encode(i+1, int(f.id)), hmac.New(sha256.New, []byte(secret))
		mac.Write(append([]byte{byte(link.AgentSide)}, signed...))
		signed = append(signed, mac.Sum(nil)[:16]...)
		if f.id == 0 && session.Err() == nil {
			want = append(want, f)
		}
		session.Receive(signed)
		session.Receive(signed)
		synctest.Wait()
	}
	synctest.Wait()
	if !slices.Equal(handler.heard, want) {
		t.Fatalf("sent %v, and heard %v", want, handler.heard)
	}
}

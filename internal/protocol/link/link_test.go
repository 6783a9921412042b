package link

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

type recorder struct {
	serve func(*Ask, *Stream) error
	mu    sync.Mutex
	heard []string
}

func (r *recorder) Message(_ Kind, payload []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.heard = append(r.heard, string(payload))
	return nil
}

func (r *recorder) Serve(ask *Ask, stream *Stream) error { return r.serve(ask, stream) }

func session(side Side, secret string, handler Handler, publish func([]byte)) *Session {
	return NewSession(side, secret, func(frame []byte) error { publish(frame); return nil }, handler, func(error) {})
}

// pair returns an agent's end, joined to a server's that answers with serve.
func pair(t *testing.T, serve func(*Ask, *Stream) error) (agent *Session) {
	server := session(ServerSide, "secret", &recorder{serve: serve}, func(frame []byte) { agent.Receive(frame) })
	agent = session(AgentSide, "secret", new(recorder), server.Receive)
	t.Cleanup(func() { agent.End(io.EOF); server.End(io.EOF) })
	return agent
}

func framesOf(side Side, secret string, count int) (frames [][]byte) {
	sender := session(side, secret, nil, func(frame []byte) { frames = append(frames, frame) })
	for i := range count {
		_ = sender.Send(KindOrder, i)
	}
	return frames
}

func TestOnlyThePeersOwnFramesCountAndEachOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler, frames := new(recorder), framesOf(ServerSide, "secret", 4)
		agent := session(AgentSide, "secret", handler, nil)
		altered := slices.Clone(frames[0])
		altered[headerSize]++
		for _, frame := range [][]byte{
			framesOf(ServerSide, "another agent's", 1)[0], framesOf(AgentSide, "secret", 1)[0], altered, nil, frames[0], frames[0], frames[1],
		} {
			agent.Receive(frame)
		}
		synctest.Wait()
		if !slices.Equal(handler.heard, []string{"0", "1"}) || agent.Err() != nil {
			t.Errorf("heard %q, %v", handler.heard, agent.Err())
		}
		agent.Receive(frames[3])
		if agent.Err() == nil {
			t.Error("a lost frame was not noticed")
		}
	})
}

func TestAStreamHoldsBackAWriterThatIsNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		content, finished := bytes.Repeat([]byte("0123456789"), window), false
		stream, _ := pair(t, func(_ *Ask, s *Stream) error {
			_, err := s.Write(content)
			finished = true
			return err
		}).Open(&Ask{})
		synctest.Wait()
		if finished || stream.unread.Len() != window {
			t.Errorf("%d bytes wait, and finished is %v", stream.unread.Len(), finished)
		}
		if got, err := io.ReadAll(stream); err != nil || !bytes.Equal(got, content) {
			t.Errorf("got %d bytes, %v", len(got), err)
		}
	})
}

func TestAStreamThatIsCutShortIsNoEOF(t *testing.T) {
	agent := pair(t, func(ask *Ask, s *Stream) error {
		if ask.File != nil {
			return fmt.Errorf("motd: %w", fs.ErrNotExist)
		}
		<-s.Context().Done()
		return nil
	})
	missing, _ := agent.Open(&Ask{File: &FileAsk{}})
	if _, err := io.ReadAll(missing); !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), "motd") {
		t.Error(err)
	}
	cut, _ := agent.Open(&Ask{})
	agent.End(io.EOF)
	if _, err := io.ReadAll(cut); err == nil || errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestNoFramesBreakASession(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		server := session(ServerSide, "secret", &recorder{serve: func(_ *Ask, s *Stream) error { <-s.Context().Done(); return nil }}, func([]byte) {})
		defer server.End(io.EOF)
		agent := session(AgentSide, "secret", nil, server.Receive)
		payload := rapid.OneOf(rapid.SliceOf(rapid.Byte()), rapid.Just([]byte("{}")), rapid.Just(binary.BigEndian.AppendUint32(nil, 1<<31)), rapid.Just(make([]byte, window/2)))
		for range rapid.IntRange(0, 40).Draw(t, "count") {
			_ = agent.sendFrame(Kind(rapid.IntRange(0, 6).Draw(t, "kind")), rapid.Uint32Range(0, 3).Draw(t, "stream"), payload.Draw(t, "payload"))
		}
		server.mu.Lock()
		defer server.mu.Unlock()
		for _, stream := range server.streams {
			if stream.unread.Len() > window || stream.inFlight < 0 {
				t.Fatalf("%d unread, %d in flight", stream.unread.Len(), stream.inFlight)
			}
		}
	})
}

func TestOfferedTimeoutIsReadBackAndBounded(t *testing.T) {
	for offered, want := range map[string]time.Duration{
		OfferTimeout(8 * time.Second): 8 * time.Second, OfferTimeout(time.Hour): LongestHandshake,
		OfferTimeout(-1): HandshakeTimeout, timeoutPrefix + "x": HandshakeTimeout, "5s": HandshakeTimeout,
	} {
		if got := OfferedTimeout([]string{"h2", offered}); got != want {
			t.Errorf("%s: %v", offered, got)
		}
	}
}

func TestIDs(t *testing.T) {
	for id, valid := range map[string]bool{
		"web1": true, "db2.example.com": true, "café-1": true, "": false, "*": false, "a b": false, "a,b": false, "..": false, "a/b": false,
		"-rf": false, "@file": false, "a:b": false, "a\n": false, "{{x}}": false, "\xff": false, strings.Repeat("a", 256): false,
	} {
		if (CheckID(id) == nil) != valid {
			t.Errorf("%q: %v", id, CheckID(id))
		}
	}
}

func TestARefusalNamesTheLimitThatWasPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		agent := pair(t, func(_ *Ask, s *Stream) error { <-s.Context().Done(); return nil })
		for served := 0; ; served++ {
			stream, _ := agent.Open(&Ask{})
			synctest.Wait()
			if stream.Context().Err() == nil {
				continue
			}
			if _, err := io.ReadAll(stream); fmt.Sprint(err) != fmt.Sprintf("more than %d requests at once", served) {
				t.Errorf("after %d requests: %v", served, err)
			}
			return
		}
	})
}

func TestTheServerTakesARangeOfProtocols(t *testing.T) {
	for protocol := OldestProtocol; protocol <= Protocol; protocol++ {
		if err := CheckProtocol(protocol); err != nil {
			t.Error(err)
		}
	}
	for protocol, want := range map[int]string{OldestProtocol - 1: "upgrade the agent", Protocol + 1: "upgrade the server"} {
		if err := CheckProtocol(protocol); !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("protocol %d: got %v, want %s", protocol, err, want)
		}
	}
}

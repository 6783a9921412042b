package plugins

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	"example.com/drover/internal/ansible/templating"
	"example.com/drover/internal/lang/value"
)

// fakePeer has react stand in for Python. It ends by returning false.
func fakePeer(t *testing.T, react func(m message, send func(message)) bool) *peer {
	theirRequests, requests := io.Pipe()
	replies, theirReplies := io.Pipe()
	go func() {
		defer theirReplies.Close()
		in, out := json.NewDecoder(theirRequests), json.NewEncoder(theirReplies)
		for {
			var m message
			if in.Decode(&m) != nil || !react(m, func(reply message) { _ = out.Encode(reply) }) {
				return
			}
		}
	}()
	p := newPeer(requests, replies, func(message) {}, func() { requests.Close() }, func() string { return "exit status 3" })
	t.Cleanup(p.stop)
	return p
}

func TestConcurrentCallersGetTheirOwnAnswers(t *testing.T) {
	const callers = 20
	var held []message
	p := fakePeer(t, func(m message, send func(message)) bool {
		held = append(held, m)
		for i := callers - 1; len(held) == callers && i >= 0; i-- {
			send(message{ID: held[i].ID, Data: held[i].Data})
		}
		return true
	})
	var running sync.WaitGroup
	for n := range int64(callers) {
		running.Go(func() {
			if got, err := p.call(t.Context(), new(encoder), "echo", n); got != n {
				t.Errorf("caller %d got %v, %v", n, got, err)
			}
		})
	}
	running.Wait()
}

func TestPythonReadsVariablesDuringACall(t *testing.T) {
	variables := templating.Vars(value.DictOf("port", 80, "locked", &value.Encrypted{}))
	for want, question := range map[string]message{
		"[80]":                                   {Op: "get", Data: value.NewList(int64(0), "port")},
		"[]":                                     {Op: "get", Data: value.NewList(int64(0), "absent")},
		"['port', 'locked']":                     {Op: "names", Data: value.NewList(int64(0))},
		"[['port', 80]]":                         {Op: "all", Data: value.NewList(int64(0))},
		"no password":                            {Op: "get", Data: value.NewList(int64(0), "locked")},
		"those variables belong to another call": {Op: "names", Data: value.NewList(int64(1))},
	} {
		p := fakePeer(t, func(m message, send func(message)) bool {
			question.ID = m.ID
			if m.Op != "" {
				m = question
			}
			send(m)
			return true
		})
		e := &encoder{decrypt: func(*value.Encrypted) (string, error) { return "", errors.New("no password") }}
		got, err := p.call(t.Context(), e, "lookup", variables)
		if err != nil {
			got = err.Error()
		}
		if value.Str(got) != want {
			t.Errorf("got %s, want %s", value.Str(got), want)
		}
	}
}

func TestACallEndsWithItsContextOrWithPython(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	p := fakePeer(t, func(m message, _ func(message)) bool {
		cancel()
		return m.Op == "hang"
	})
	if _, err := p.call(ctx, new(encoder), "hang"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := p.call(t.Context(), new(encoder), "die"); err == nil || !strings.Contains(err.Error(), "ended (exit status 3)") || p.alive() {
		t.Errorf("got %v", err)
	}
}

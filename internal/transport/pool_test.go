package transport

import (
	"context"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
)

// fragile is a dialer whose first connections break, each at its first call.
type fragile struct {
	code          wire.Code
	broken, calls int
}

type fragileConn struct {
	*fragile
	lost bool
}

func (f *fragile) Dial(context.Context, Endpoint) (Conn, error) { return &fragileConn{fragile: f}, nil }
func (*fragile) Close() error                                   { return nil }
func (c *fragileConn) Alive() bool                              { return !c.lost }

func (c *fragileConn) Call(context.Context, *wire.Call, wire.Streams) (*value.Dict, error) {
	c.calls++
	if c.calls <= c.broken {
		c.lost = true
		return nil, wire.Errorf(c.code, "the link has gone")
	}
	return value.NewDict(0), nil
}

func TestOnlyACallThatDidNotStartIsSentAgain(t *testing.T) {
	for _, c := range []struct {
		dialer fragile
		calls  int
		want   wire.Code
	}{
		{fragile{code: wire.Unreachable, broken: 1}, 2, ""},
		{fragile{code: wire.Unreachable, broken: 9}, 2, wire.Unreachable},
		{fragile{code: wire.Unknown, broken: 1}, 1, wire.Unknown},
	} {
		pool := NewPool(map[string]Dialer{SSH: &c.dialer})
		_, err := pool.Handler("host", Endpoint{Connection: SSH}).Call(t.Context(), &wire.Call{}, wire.Streams{})
		if wire.CodeOf(err) != c.want || c.dialer.calls != c.calls {
			t.Errorf("%+v: got %v, want %q after %d calls", c.dialer, err, c.want, c.calls)
		}
	}
}

// counting is a dialer that knows how many of its connections are open.
type counting struct{ open int }

type countedConn struct{ *counting }

func (c *counting) Dial(context.Context, Endpoint) (Conn, error) {
	c.open++
	return countedConn{c}, nil
}

func (*counting) Close() error  { return nil }
func (countedConn) Alive() bool { return true }

func (c countedConn) Close() error {
	c.open--
	return nil
}

func (countedConn) Call(context.Context, *wire.Call, wire.Streams) (*value.Dict, error) {
	return value.NewDict(0), nil
}

func TestAHandlerStaysInThePoolAfterDisconnect(t *testing.T) {
	dialer, endpoint := new(counting), Endpoint{Connection: SSH}
	pool := NewPool(map[string]Dialer{SSH: dialer})
	held := pool.Handler("host", endpoint)
	pool.Disconnect("host")
	for _, handler := range []wire.Handler{held, pool.Handler("host", endpoint)} {
		if _, err := handler.Call(t.Context(), &wire.Call{}, wire.Streams{}); err != nil || dialer.open != 1 {
			t.Errorf("%d connections are open: %v", dialer.open, err)
		}
	}
	pool.Close()
	if _, err := held.Call(t.Context(), &wire.Call{}, wire.Streams{}); wire.CodeOf(err) != wire.Unreachable || dialer.open != 0 {
		t.Errorf("after Close, %d connections are open: %v", dialer.open, err)
	}
}

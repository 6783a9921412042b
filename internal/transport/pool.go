package transport

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/delay"
)

// Pool keeps one connection for each host and endpoint. It connects when a
// call needs it to, and again if the connection has been lost since.
type Pool struct {
	dialers map[string]Dialer
	// changes is one count for all hosts, since two of them may be one machine.
	changes wire.Changes
	closed  atomic.Bool

	mu    sync.Mutex
	hosts map[string]map[Endpoint]*pooled
}

// NewPool returns a pool that owns dialers, which are keyed by Endpoint.Connection.
func NewPool(dialers map[string]Dialer) *Pool {
	return &Pool{dialers: dialers, hosts: map[string]map[Endpoint]*pooled{}}
}

// Has reports whether the pool can make a kind of connection.
func (p *Pool) Has(connection string) bool { return p.dialers[connection] != nil }

// Handler returns the way to a host. It does not connect.
func (p *Pool) Handler(host string, endpoint Endpoint) wire.Handler {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hosts[host] == nil {
		p.hosts[host] = map[Endpoint]*pooled{}
	}
	if p.hosts[host][endpoint] == nil {
		p.hosts[host][endpoint] = &pooled{pool: p, dialer: p.dialers[endpoint.Connection], endpoint: endpoint, turn: make(chan struct{}, 1)}
	}
	return p.hosts[host][endpoint]
}

// Disconnect closes a host's connections. A later call opens a new one.
func (p *Pool) Disconnect(host string) { p.disconnect(host) }

// Reset is Disconnect that also ends the use of a login which the operator shares between runs.
func (p *Pool) Reset(host string) {
	for _, conn := range p.disconnect(host) {
		if resetter, ok := conn.(Resetter); ok {
			resetter.Reset()
		}
	}
}

func (p *Pool) disconnect(host string) (closed []Conn) {
	p.mu.Lock()
	// The entries stay, since a handler that someone holds may connect again.
	connections := slices.Collect(maps.Values(p.hosts[host]))
	p.mu.Unlock()
	for _, c := range connections {
		closed = append(closed, c.close())
	}
	return closed
}

// Close closes every connection, and the dialers.
func (p *Pool) Close() error {
	p.closed.Store(true)
	var closing sync.WaitGroup
	p.mu.Lock()
	for host := range p.hosts {
		closing.Go(func() { p.Disconnect(host) })
	}
	p.mu.Unlock()
	closing.Wait()
	var errs []error
	for _, dialer := range p.dialers {
		errs = append(errs, dialer.Close())
	}
	return errors.Join(errs...)
}

type pooled struct {
	pool     *Pool
	dialer   Dialer
	endpoint Endpoint
	turn     chan struct{} // a lock on conn that a cancelled call need not wait for
	conn     Conn
}

func (c *pooled) Call(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	result, err := c.call(ctx, c.pool.changes.Stamp(call), streams)
	c.pool.changes.Note(result, err)
	return result, err
}

func (c *pooled) call(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	conn, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	result, err := conn.Call(ctx, call, streams)
	// A call that did not start may be the first to learn that the link has gone.
	if wire.CodeOf(err) == wire.Unreachable && ctx.Err() == nil && !conn.Alive() && !streams.Turn.WasSent() {
		if conn, err = c.connect(ctx); err != nil {
			return nil, err
		}
		return conn.Call(ctx, call, streams)
	}
	return result, err
}

func (c *pooled) connect(ctx context.Context) (Conn, error) {
	if c.dialer == nil {
		return nil, wire.Errorf(wire.Unreachable, "connection %q is not supported: set ansible_connection to ssh, local or drover", c.endpoint.Connection)
	}
	leave, err := wire.Enter(ctx, c.turn)
	if err != nil {
		return nil, err
	}
	defer leave()
	if c.pool.closed.Load() {
		return nil, wire.Errorf(wire.Unreachable, "not started: the run has ended")
	}
	if c.conn != nil && c.conn.Alive() {
		return c.conn, nil
	}
	if c.conn != nil {
		c.conn.Close()
	}
	for attempt := 0; ; attempt++ {
		if c.conn, err = c.dialer.Dial(ctx, c.endpoint); err == nil {
			return c.conn, nil
		}
		if attempt >= c.endpoint.Retries || errors.Is(err, ErrRefused) || !Pause(ctx, attempt) {
			break
		}
	}
	if wire.CodeOf(err) == "" {
		err = unreachable{err}
	}
	return nil, err
}

// unreachable gives a dialer's error its code, and keeps its cause.
type unreachable struct{ error }

func (u unreachable) Unwrap() []error {
	return []error{wire.Errorf(wire.Unreachable, "%v", u.error), u.error}
}

// ErrRefused marks a failure to connect that trying again cannot mend, and
// might make worse by locking an account.
var ErrRefused = errors.New("refused")

// Pause waits 0, 1, 3, 7... seconds, up to 30, and reports whether ctx lasted.
func Pause(ctx context.Context, attempt int) bool {
	pause := time.Duration(min(1<<min(attempt, 5)-1, 30)) * time.Second
	return delay.Sleep(ctx, pause) == nil
}

// close returns the connection that there was, or nil.
func (c *pooled) close() Conn {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	conn := c.conn
	if conn != nil {
		conn.Close()
	}
	c.conn = nil
	return conn
}

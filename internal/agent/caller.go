package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"example.com/drover/internal/protocol/link"
)

// Borrowed lets `drover call` use the agent's key. It is a Source that connects to the server on first
// use, whether or not the daemon is running.
type Borrowed struct {
	member *membership
	joined bool

	mu         sync.Mutex
	connection *connection
}

// Borrow reads the agent's folder, and changes nothing in it.
func Borrow(config *Config) (*Borrowed, error) {
	member, stored, err := loadMembership(config)
	if err != nil {
		return nil, err
	}
	return &Borrowed{member: member, joined: stored && member.Pin != ""}, nil
}

// ID is the agent's.
func (b *Borrowed) ID() string { return b.member.ID }

// Joined reports whether the agent has ever reached a server.
func (b *Borrowed) Joined() bool { return b.joined }

// Ask implements Source.
func (b *Borrowed) Ask(ctx context.Context, ask *link.Ask) (io.ReadCloser, error) {
	c, err := b.connect(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w; --local uses this host's own files instead", err)
	}
	return c.Ask(ctx, ask)
}

func (b *Borrowed) connect(ctx context.Context) (*connection, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.connection != nil && b.connection.Err() == nil {
		return b.connection, nil
	}
	if !b.joined {
		return nil, fmt.Errorf("%w: the one in %s has never joined", errNotConnected, b.member.config.Dir)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 2*link.HandshakeTimeout, errors.New("the server does not answer"))
	defer cancel()
	accepted := make(admission, 1)
	c, err := b.member.connect(ctx, func(*connection) link.Handler { return accepted })
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNotConnected, err)
	}
	_ = c.Send(link.KindHello, link.Hello{Protocol: link.Protocol, Caller: true}) // a failure ends the session
	select {
	case <-accepted:
		b.connection = c
		return c, nil
	case <-ctx.Done():
		c.End(context.Cause(ctx))
	case <-c.Ended():
	}
	return nil, c.Err()
}

// Close ends the connection, if there is one.
func (b *Borrowed) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.connection != nil {
		b.connection.End(io.EOF)
	}
	return nil
}

// admission is the link.Handler of `drover call`. It only waits for the key to be accepted.
type admission chan struct{}

func (a admission) Message(kind link.Kind, payload []byte) error {
	if kind != link.KindStatus {
		return nil
	}
	return link.Decode(payload, func(status *link.Status) error {
		if status.State != link.Accepted {
			return fmt.Errorf("this agent's key is %s: see `drover keys` on the server", status.State)
		}
		select {
		case a <- struct{}{}:
		default:
		}
		return nil
	})
}

func (admission) Serve(*link.Ask, *link.Stream) error { return errors.New("a caller takes no work") }

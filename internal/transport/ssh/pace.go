package ssh

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/delay"
)

const (
	// maxLogins stays under sshd's default MaxStartups, at which it begins to drop connections.
	maxLogins = 8
	// maxSlotHold bounds how long a login holds its place. A slower one is mostly waiting
	// for a dead host behind the bastion, and must not hold up the others.
	maxSlotHold = 3 * time.Second

	// droppedRetries is high because many hosts may be one server, which drops logins past its MaxStartups.
	droppedRetries = 6
	// systemRetries is lower, because with the system's ssh a proxy's denied login can look like a dropped one.
	systemRetries = 3
)

// errDropped is how a server over its MaxStartups turns a client away.
var errDropped = errors.New("the server closed the connection before the handshake")

// loginGate paces the logins of the system's ssh to one server.
type loginGate chan struct{}

func newLoginGate() loginGate { return make(loginGate, maxLogins) }

// enter waits for a place. leave may be called more than once.
func (g loginGate) enter(ctx context.Context) (leave func(), err error) {
	leave, err = wire.Enter(ctx, g)
	if err != nil {
		return nil, err
	}
	leave = sync.OnceFunc(leave)
	time.AfterFunc(maxSlotHold, leave)
	return leave, nil
}

// retryDropped repeats a login that the server dropped, after longer and longer pauses.
func retryDropped[T any](ctx context.Context, retries int, login func() (T, error)) (T, error) {
	const longestPause = 3200 * time.Millisecond
	for left := retries; ; left-- {
		result, err := login()
		if !errors.Is(err, errDropped) || left == 0 || delay.Sleep(ctx, rand.N(longestPause>>(left-1))) != nil {
			return result, err
		}
	}
}

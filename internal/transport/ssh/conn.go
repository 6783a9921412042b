package ssh

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"example.com/drover/internal/executor/helper"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
)

// sessions starts commands on one host. Either client provides it.
type sessions interface {
	// start gives command to the user's login shell. With a terminal, stderr
	// arrives on Stdout. Writing to stderr must not fail.
	start(ctx context.Context, command string, terminal bool, stderr io.Writer) (*session, error)
	alive() bool
	close()
}

// session is a running command.
type session struct {
	helper.Shell
	// wait is called once Stdout has ended. Its error is a *wire.Error.
	wait func() (exitCode int, err error)
	// closeStdin tells the command that there is no more input.
	closeStdin func()
	// terminate does what can be done to end a command that has no terminal.
	terminate func()
}

// maxShells keeps raw and script, with the helper beside them, under sshd's
// default MaxSessions and MaxStartups of 10.
const maxShells = 6

// helperPiece is how much of the helper is uploaded at a time. sshd copies its whole buffer each time
// it grows by a packet, so filling the 2 MiB window would cost the host more than unpacking the helper.
const helperPiece = 512 << 10

// conn starts the helper when a call first needs it, since raw and script are
// for hosts on which it may not run.
type conn struct {
	sessions sessions
	endpoint transport.Endpoint

	shells chan struct{} // a place for each raw or script that is running
	// keeper has the smallest helper, and full the one that can act as an agent.
	keeper, full *helper.Keeper
	// becameOthers is set while the helper may have helpers of users other than root.
	becameOthers atomic.Bool
}

func (c *conn) Call(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	if call.Shell != nil {
		leave, err := wire.Enter(ctx, c.shells)
		if err != nil {
			return nil, err
		}
		defer leave()
		if c.becameOthers.Swap(false) { // the command may be a usermod, which their processes would block
			c.keeper.Retire()
			c.full.Retire()
		}
		return retryDropped(ctx, systemRetries, func() (*value.Dict, error) { return c.runShell(ctx, call, streams) })
	}
	if call.Become != nil && call.Become.User != "root" {
		c.becameOthers.Store(true)
	}
	if call.Guest != nil {
		c.keeper.Retire() // a state may remove a user whose helper that one keeps
		return c.full.Call(ctx, call, streams)
	}
	return c.keeper.Call(ctx, call, streams)
}

func (c *conn) shell() string { return cmp.Or(c.endpoint.Shell, "/bin/sh") }

// finder returns a helper for a platform.
type finder = func(platform string) (*helper.Binary, error)

func (c *conn) keep(find finder) *helper.Keeper {
	return helper.Keep(func(ctx context.Context) (*wire.Client, error) { return c.helper(ctx, find) })
}

func (c *conn) helper(ctx context.Context, find finder) (*wire.Client, error) {
	for attempt := 0; ; attempt++ {
		client, err := retryDropped(ctx, systemRetries, func() (*wire.Client, error) { return c.startHelper(ctx, find) })
		if _, retry := errors.AsType[loginFailure](err); !retry || attempt >= c.endpoint.Retries || !transport.Pause(ctx, attempt) {
			return client, err
		}
	}
}

// loginFailure is a failed login that is worth retrying. Without a master, the system's ssh
// logs in for each session, so the failure comes after Dial, where the pool does not retry it.
type loginFailure struct{ error }

func (f loginFailure) Unwrap() error { return f.error }

func (c *conn) startHelper(ctx context.Context, find finder) (*wire.Client, error) {
	// One bare word means the same to every login shell; the rest goes to its stdin.
	session, err := c.sessions.start(ctx, c.shell(), false, io.Discard)
	if err != nil {
		return nil, c.noShell(wire.Errorf(wire.Unreachable, "%v", err))
	}
	client, err := helper.Start(ctx, session.Shell, helper.Options{
		Binary: find, Dir: c.endpoint.HelperDir, Timeout: loginTimeoutFactor * c.endpoint.Timeout, Piece: helperPiece,
	})
	if wire.CodeOf(err) != wire.Unreachable || ctx.Err() != nil {
		return client, err
	}
	_, reason := session.wait()
	if errors.Is(reason, transport.ErrRefused) {
		return nil, c.noShell(reason)
	}
	if wire.CodeOf(reason) == wire.Unreachable {
		return nil, loginFailure{c.noShell(reason)}
	}
	if fault, found := errors.AsType[*transport.Fault](reason); found {
		fault.Err = err // whatever ended ssh, no call has started
		return nil, fault
	}
	return nil, c.noShell(err)
}

// noShell wraps err in a NoShell fault, unless it already has a more specific one.
func (c *conn) noShell(err error) error {
	if _, found := errors.AsType[*transport.Fault](err); found {
		return err
	}
	return &transport.Fault{Cause: transport.NoShell, Err: err, Host: c.endpoint.Address, Port: c.endpoint.Port, User: c.endpoint.User}
}

func (c *conn) Alive() bool { return c.sessions.alive() }

// Reset implements transport.Resetter.
func (c *conn) Reset() {
	if system, ok := c.sessions.(*systemClient); ok {
		system.reset()
	}
}

func (c *conn) Close() error {
	c.keeper.Close()
	c.full.Close()
	c.sessions.close()
	return nil
}

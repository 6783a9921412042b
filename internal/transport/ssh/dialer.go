// Package ssh reaches hosts over SSH: with a built-in client, which costs no
// process per host, or with the system's ssh when a host's configuration asks
// for something that only it can do.
package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"example.com/drover/internal/executor/helper/locate"
	"example.com/drover/internal/transport"
)

// Dialer is the SSH transport. Its connections share keys, known hosts and bastions.
type Dialer struct {
	Helpers *locate.Helpers
	// Prompter asks about unknown host keys and for passphrases. If it is nil,
	// such hosts are unreachable.
	Prompter transport.Prompter
	// Warn, if set, hears of what an operator should know but that stops nothing.
	Warn func(string)

	configFiles memo[*configFile]
	knownHosts  memo[*knownHostsFile]
	keyFiles    memo[*keyFile]
	agents      memo[*keyAgent]
	gates       memo[loginGate]
	bastions    memo[*bastion]
}

// needsSystemError says why the built-in client cannot serve a host.
type needsSystemError struct{ reason string }

func (e needsSystemError) Error() string {
	return e.reason + ", which needs the system's ssh: allow that with --ssh auto"
}

func needsSystem(format string, args ...any) error {
	return needsSystemError{fmt.Sprintf(format, args...)}
}

// Dial implements transport.Dialer.
func (d *Dialer) Dial(ctx context.Context, endpoint transport.Endpoint) (transport.Conn, error) {
	endpoint.Timeout = cmp.Or(endpoint.Timeout, transport.DefaultTimeout)
	go d.prepareHelper()
	var sessions sessions
	var err error
	if endpoint.SSHClient != "system" {
		sessions, err = d.dialBuiltin(ctx, endpoint)
	}
	if _, needed := errors.AsType[needsSystemError](err); endpoint.SSHClient == "system" || needed && endpoint.SSHClient != "builtin" {
		sessions, err = d.dialSystem(ctx, endpoint)
	}
	if err != nil {
		return nil, fmt.Errorf("Failed to connect to the host via ssh: %w", err)
	}
	c := &conn{sessions: sessions, endpoint: endpoint, shells: make(chan struct{}, maxShells)}
	c.keeper, c.full = c.keep(d.Helpers.For), c.keep(d.Helpers.Full)
	return c, nil
}

// prepareHelper hashes the likeliest helper while the handshakes are under way.
func (d *Dialer) prepareHelper() {
	if binary, err := d.Helpers.Native(); err == nil {
		_, _ = binary.Name() // a host that needs it gets the error
	}
}

// Close implements transport.Dialer.
func (d *Dialer) Close() error {
	d.bastions.each((*bastion).close)
	d.agents.each((*keyAgent).close)
	return nil
}

// refusal is an error that trying again will not mend.
type refusal struct{ error }

func (r refusal) Unwrap() []error { return []error{r.error, transport.ErrRefused} }

func refused(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

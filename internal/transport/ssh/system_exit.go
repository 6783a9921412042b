package ssh

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
)

// sshFailed is the exit code with which ssh reports a failure of its own.
const sshFailed = 255

// errQuietExit is how ssh ends when a signal has ended the command, and also
// when its keep-alives go unanswered.
var errQuietExit = wire.Errorf(wire.Unknown, "ssh ended with code %d and gave no reason, so the call may have run", sshFailed)

// beforeLogin are phrases with which ssh reports that it never reached the login.
var beforeLogin = []string{
	"ssh: connect to host", "Could not resolve hostname", "kex_exchange_identification", "during banner exchange", "UNKNOWN port 65535",
}

// explainExit tells ssh's own failures from the command's, as far as that can be done.
func explainExit(code int, said string) (int, error) {
	if code != sshFailed && code >= 0 {
		return code, nil
	}
	if code == sshFailed && (said == "" || strings.HasSuffix(said, " closed.")) {
		return 0, errQuietExit
	}
	switch unreachable := wire.Errorf(wire.Unreachable, "Failed to connect to the host via ssh: %s", said); {
	case mentions(said, "Permission denied (", "Host key verification failed"):
		return 0, refusal{unreachable}
	case mentions(said, beforeLogin...):
		return 0, unreachable
	}
	return 0, wire.Errorf(wire.Unknown, "%s", strings.TrimSpace(fmt.Sprintf("ssh ended with code %d, so the call may have run. %s", code, said)))
}

func mentions(said string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(said, phrase) })
}

// loginFault explains the end of a master that did not log in.
func (c *systemClient) loginFault(said string) error {
	err := errors.New(cmp.Or(said, "ssh ended and gave no reason"))
	if mentions(said, "Permission denied (", "Host key verification failed", "Too many authentication failures") {
		err = refusal{err}
	}
	return systemFault(c.endpoint, said, c.markDropped(said, err))
}

// dropped is an error of the system's ssh that counts as errDropped.
type dropped struct{ error }

func (d dropped) Unwrap() []error { return []error{d.error, errDropped} }

// markDropped marks err if ssh says that the connection was closed, and gives no reason.
func (c *systemClient) markDropped(said string, err error) error {
	cause := causeIn(said)
	if cause != "" && cause != transport.NotSSH || !mentions(said, "Connection closed by", "Connection reset by") {
		return err
	}
	// Unless it is certain that no password was sent, a repeat could lock the account.
	if c.endpoint.Password != "" && (c.config.isProxied() || !mentions(said, "kex_exchange_identification")) {
		return err
	}
	return dropped{err}
}

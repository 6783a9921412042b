package ssh

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"example.com/drover/internal/sys/resolver"
)

// handshake is one attempt to log in to one hop.
type handshake struct {
	dialer *Dialer
	hop    *hop
	keys   *hostKeys
	ids    *identities
	// watchdog gives up on a silent server. It is paused while the operator is asked something.
	watchdog *time.Timer
	// These record how far the handshake got, so that a failure can be given its cause.
	dialErr error
	hostKey []byte // the host key
	trusted bool
	// mayOfferKeys says that the configuration allows keys, and keysOffered that the server asked for them.
	mayOfferKeys, keysOffered bool
}

func (s *handshake) connect(ctx context.Context) (*builtinClient, error) {
	d, h := s.dialer, s.hop
	keys, err := d.hostKeysOf(h)
	if err != nil {
		return nil, err
	}
	var via *builtinClient
	if h.via != nil {
		if via, err = d.bastions.get(h.via.route(), newBastion).client(ctx, d, h.via); err != nil {
			return nil, fmt.Errorf("bastion %s: %w", h.via.alias, err)
		}
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	s.keys = keys
	s.watchdog = time.AfterFunc(h.timeout, func() { giveUp(fmt.Errorf("%s: timed out after %v", h.address(), h.timeout)) })
	defer s.watchdog.Stop()

	config, err := s.config(ctx)
	if err != nil {
		return nil, err
	}
	client, err := s.run(ctx, config, via)
	if err != nil {
		return nil, s.fault(cmp.Or(context.Cause(ctx), err))
	}
	return client, nil
}

func (s *handshake) run(ctx context.Context, config *ssh.ClientConfig, via *builtinClient) (*builtinClient, error) {
	network := "tcp"
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		return resolver.Dial(ctx, new(net.Dialer), network, address)
	}
	switch {
	case via != nil:
		dial = via.client.DialContext
	case s.hop.is("addressfamily", "inet"):
		network = "tcp4"
	case s.hop.is("addressfamily", "inet6"):
		network = "tcp6"
	}
	socket, err := dial(ctx, network, s.hop.address())
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		err = failure.Err // it would repeat the address
	}
	s.dialErr = err
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.hop.address(), err)
	}
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	heard := &activityConn{Conn: socket}
	conn, channels, requests, err := ssh.NewClientConn(heard, s.hop.address(), config)
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	return newBuiltinClient(ssh.NewClient(conn, channels, requests), s.hop, heard, !s.keys.unverified), nil
}

func (s *handshake) config(ctx context.Context) (*ssh.ClientConfig, error) {
	config := &ssh.ClientConfig{User: s.hop.user, Auth: s.methods(ctx)}
	config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
		if s.hostKey != nil { // a later key exchange
			if !bytes.Equal(s.hostKey, key.Marshal()) {
				return errors.New("the host key changed during the connection")
			}
			return nil
		}
		defer s.pauseWatchdog()()
		s.hostKey = key.Marshal()
		err := s.keys.check(ctx, key)
		s.trusted = err == nil
		return err
	}
	safe, weak := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	var errs [4]error
	config.Ciphers, errs[0] = s.hop.algorithms("ciphers", safe.Ciphers, slices.Concat(safe.Ciphers, weak.Ciphers))
	config.MACs, errs[1] = s.hop.algorithms("macs", safe.MACs, slices.Concat(safe.MACs, weak.MACs))
	config.KeyExchanges, errs[2] = s.hop.algorithms("kexalgorithms", safe.KeyExchanges, slices.Concat(safe.KeyExchanges, weak.KeyExchanges))
	config.HostKeyAlgorithms, errs[3] = s.hop.algorithms("hostkeyalgorithms", safe.HostKeys, slices.Concat(safe.HostKeys, weak.HostKeys))
	config.HostKeyAlgorithms = s.keys.preferKnown(config.HostKeyAlgorithms)
	return config, cmp.Or(errs[:]...)
}

// pauseWatchdog stops the watchdog, and returns the function that starts it again.
func (s *handshake) pauseWatchdog() func() {
	s.watchdog.Stop()
	return func() { s.watchdog.Reset(loginTimeoutFactor * s.hop.timeout) }
}

func (s *handshake) methods(ctx context.Context) []ssh.AuthMethod {
	var unlock func(*keyFile) (ssh.Signer, error)
	if s.dialer.Prompter != nil && !s.hop.on("batchmode") {
		unlock = func(file *keyFile) (ssh.Signer, error) {
			defer s.pauseWatchdog()()
			return file.unlock(ctx, s.dialer.Prompter)
		}
	}
	s.ids = s.dialer.identitiesOf(s.hop, unlock)

	var methods []ssh.AuthMethod
	hasPassword := s.hop.password != ""
	for method := range strings.SplitSeq(cmp.Or(s.hop.text("preferredauthentications"), "publickey,password,keyboard-interactive"), ",") {
		switch {
		case method == "publickey" && !s.hop.off("pubkeyauthentication"):
			s.mayOfferKeys = true
			if len(s.ids.signers) > 0 {
				methods = append(methods, ssh.PublicKeysCallback(s.offerKeys))
			}
		case method == "password" && hasPassword && !s.hop.off("passwordauthentication"):
			methods = append(methods, ssh.PasswordCallback(s.password))
		case method == "keyboard-interactive" && hasPassword && !s.hop.off("kbdinteractiveauthentication"):
			methods = append(methods, ssh.KeyboardInteractive(s.answer))
		}
	}
	return methods
}

func (s *handshake) offerKeys() ([]ssh.Signer, error) {
	s.keysOffered = true
	return s.ids.signers, nil
}

// keysTried says, for a login that was refused, what became of the keys.
func (s *handshake) keysTried() []string {
	var summary string
	switch count := len(s.ids.signers); {
	case !s.mayOfferKeys:
		return []string{"PubkeyAuthentication or PreferredAuthentications rules out keys"}
	case count == 0:
		summary = "there is no key to offer"
	case !s.keysOffered:
		return []string{"the server takes no keys"}
	case count == 1:
		summary = "1 key was offered"
	default:
		summary = fmt.Sprintf("%d keys were offered", count)
	}
	return append([]string{summary}, s.ids.skipped...)
}

var errPasswordWithheld = refused("no password is sent to a host whose key has changed")

// password gives the password once: a wrong one must not count twice towards a lock-out.
func (s *handshake) password() (string, error) {
	password := s.hop.password
	s.hop.password = ""
	switch {
	case s.keys.unverified:
		return "", errPasswordWithheld
	case password == "":
		return "", refused("%s: Permission denied: the password is wrong", s.who())
	}
	return password, nil
}

func (s *handshake) answer(_, _ string, questions []string, shown []bool) ([]string, error) {
	if len(questions) == 0 {
		return nil, nil
	}
	if len(questions) > 1 || shown[0] {
		return nil, refused("%s: the server asks for more than a password: %q", s.who(), questions)
	}
	password, err := s.password()
	return []string{password}, err
}

func (s *handshake) who() string { return s.hop.user + "@" + s.hop.address() }

func (s *handshake) explain(ctx context.Context, err error) error {
	if reason, ok := errors.AsType[refusal](err); ok {
		return reason
	}
	if reason, ok := errors.AsType[needsSystemError](err); ok {
		return reason
	}
	if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return needsSystem("the server offers only %s for %s", strings.Join(mismatch.RequestedAlgorithms, ","), mismatch.What)
	}
	switch {
	case s.hostKey == nil:
		return fmt.Errorf("%s: %w (%w)", s.hop.address(), errDropped, cmp.Or(errors.Unwrap(err), err))
	case !s.trusted:
		return fmt.Errorf("%s: %w", s.who(), err)
	case s.hop.mayUseKerberos(ctx):
		return needsSystem("the host may take a Kerberos ticket")
	case strings.Contains(err.Error(), "agent: failed to sign"): // x/crypto gives up, where ssh goes on to the next key
		return needsSystem("ssh-agent does not sign with one of its keys")
	case !strings.Contains(err.Error(), "unable to authenticate"):
		return fmt.Errorf("%s: %w", s.who(), err)
	case s.ids.unsupported != "":
		return needsSystem("the key %s is of an unusual kind", s.ids.unsupported)
	}
	tried := s.keysTried()
	if strings.Contains(err.Error(), "password") || strings.Contains(err.Error(), "keyboard-interactive") {
		tried = append(tried, "the password is wrong")
	}
	return refused("%s: Permission denied (%s): check ansible_user, and give a key with --private-key or a password with --ask-pass",
		s.who(), strings.Join(tried, "; "))
}

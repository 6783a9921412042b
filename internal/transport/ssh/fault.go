package ssh

import (
	"cmp"
	"errors"
	"net"
	"regexp"
	"strconv"
	"strings"

	"example.com/drover/internal/transport"
)

// fault gives a failed handshake its cause, from how far it got.
func (s *handshake) fault(err error) error {
	h := s.hop
	f := &transport.Fault{Err: err, Host: h.host, Port: h.port, User: h.user, Bastion: h.isBastion, Indirect: h.via != nil}
	_, isRefusal := errors.AsType[refusal](err)
	_, isBeyondUs := errors.AsType[needsSystemError](err)
	switch {
	case s.dialErr != nil:
		f.Cause = causeOfDial(s.dialErr)
	case s.hostKey == nil && isBeyondUs:
		f.Cause = transport.NoAlgorithm
	case s.hostKey == nil:
		f.Cause = transport.NotSSH
	case s.keys.conflicting != nil && (!s.trusted || errors.Is(err, errPasswordWithheld)):
		f.Cause, f.KnownHosts, f.KnownAs = transport.HostKeyChanged, s.keys.conflicting.at.File, s.keys.name
	case !s.trusted && s.keys.unrecorded:
		f.Cause = transport.HostKeyUnknown
	case !s.trusted:
		f.Cause = transport.HostKeyInvalid
	case isRefusal, isBeyondUs:
		f.Cause = transport.LoginDenied
	default:
		f.Cause = cmp.Or(causeIn(err.Error()), transport.LoginBroken)
	}
	return f
}

func causeOfDial(err error) transport.Cause {
	if _, isLookup := errors.AsType[*net.DNSError](err); isLookup {
		return transport.NameUnknown
	}
	return cmp.Or(causeIn(err.Error()), transport.PortSilent)
}

// phrases are what OpenSSH and the C library say, which is all that we get from a
// bastion or from the system's ssh. The first that is found counts.
var phrases = []struct {
	cause transport.Cause
	any   []string
}{
	{transport.HostKeyInvalid, []string{"revoked host key", "certificate invalid"}},
	{transport.HostKeyChanged, []string{"identification has changed", "has changed and you have requested"}},
	{transport.HostKeyUnknown, []string{"host key verification failed"}},
	{transport.LoginDenied, []string{"permission denied (", "too many authentication failures"}},
	{transport.NameUnknown, []string{"could not resolve hostname", "name or service not known", "name resolution"}},
	{transport.NameUnknown, []string{"no address associated", "name does not resolve", "nodename nor servname"}},
	{transport.ForwardingDenied, []string{"administratively prohibited"}},
	{transport.PortClosed, []string{"connection refused"}},
	{transport.NoRoute, []string{"no route to host", "network is unreachable", "host is down"}},
	{transport.NoAlgorithm, []string{"unable to negotiate"}},
	{transport.PortSilent, []string{"ssh: connect to host", "open failed: connect failed"}},
	{transport.NotSSH, []string{"kex_exchange_identification", "banner exchange"}},
}

func causeIn(said string) transport.Cause {
	said = strings.ToLower(said)
	for _, known := range phrases {
		for _, phrase := range known.any {
			if strings.Contains(said, phrase) {
				return known.cause
			}
		}
	}
	return ""
}

var (
	saidAddress    = regexp.MustCompile(`(?:connect to host|negotiate with) (\S+) port (\d+)`)
	saidName       = regexp.MustCompile(`resolve hostname (\S+):`)
	saidLogin      = regexp.MustCompile(`(\S+)@(\S+): Permission denied`)
	saidKnownHosts = regexp.MustCompile(`Offending \S+ key in (.+?):\d+`)
	saidKnownAs    = regexp.MustCompile(`Host key for (\S+) has changed`)
)

// systemFault reads the cause of err in what the system's ssh said.
func systemFault(endpoint transport.Endpoint, said string, err error) error {
	f := &transport.Fault{Cause: cmp.Or(causeIn(said), transport.Unexplained), Err: err}
	// ProxyJump runs a second ssh. When that exits, the outer one reports this placeholder as the address.
	jumpEnded := strings.Contains(said, "UNKNOWN port 65535")
	f.Indirect = strings.Contains(said, "open failed: ")
	f.Bastion = jumpEnded && !f.Indirect && f.Cause != transport.NotSSH && f.Cause != transport.Unexplained
	if !f.Bastion {
		f.Host, f.Port, f.User = endpoint.Address, endpoint.Port, endpoint.User
	}
	if found := saidAddress.FindStringSubmatch(said); found != nil {
		f.Host = found[1]
		f.Port, _ = strconv.Atoi(found[2]) // 0 stands for a port that is not known
	}
	if found := saidName.FindStringSubmatch(said); found != nil {
		f.Host = found[1]
	}
	if found := saidLogin.FindStringSubmatch(said); found != nil {
		f.User, f.Host = found[1], cmp.Or(f.Host, found[2])
	}
	if file, name := saidKnownHosts.FindStringSubmatch(said), saidKnownAs.FindStringSubmatch(said); file != nil && name != nil {
		f.KnownHosts, f.KnownAs = file[1], name[1]
	}
	return f
}

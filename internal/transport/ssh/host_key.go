package ssh

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"
)

// hostKeys is what is on record for one server.
type hostKeys struct {
	dialer *Dialer
	hop    *hop
	name   string // as known_hosts spells it
	known  []*knownKey
	// portless is set if the keys on record may be those of another server at the same address.
	portless bool
	// unverified is set if a changed key was let through, so that no password follows.
	unverified bool
	// conflicting is the record that the server's key differs from; unrecorded is set if there is none.
	conflicting *knownKey
	unrecorded  bool
}

func (d *Dialer) knownHostsAt(path string) *knownHostsFile {
	return d.knownHosts.get(path, func() *knownHostsFile { return &knownHostsFile{path: path} })
}

func (d *Dialer) hostKeysOf(h *hop) (*hostKeys, error) {
	keys := &hostKeys{dialer: d, hop: h, name: h.host}
	if alias := h.text("hostkeyalias"); alias != "" {
		keys.name = strings.ToLower(alias)
	} else if h.port != 22 {
		keys.name = "[" + h.host + "]:" + strconv.Itoa(h.port)
	}
	var files []*knownHostsFile
	for _, path := range append(h.paths("userknownhostsfile"), h.paths("globalknownhostsfile")...) {
		file := d.knownHostsAt(path)
		if err := file.refresh(); err != nil {
			return nil, refused("host keys cannot be checked: %w", err)
		}
		keys.known = append(keys.known, file.lookup(keys.name)...)
		files = append(files, file)
	}
	// As in OpenSSH, a host with no key under its port is looked up without the port.
	if keys.name != h.host && h.text("hostkeyalias") == "" && !keys.has("", nil) {
		keys.portless = true
		for _, file := range files {
			keys.known = append(keys.known, file.lookup(h.host)...)
		}
	}
	return keys, nil
}

// preferKnown puts first the algorithms that can be checked, or a server with
// several keys would show one that is not on record.
func (k *hostKeys) preferKnown(algorithms []string) []string {
	rank := func(algorithm string) int {
		isCertificate := strings.Contains(algorithm, "-cert-")
		keyType := algorithm
		if strings.HasPrefix(algorithm, "rsa-sha2-") {
			keyType = ssh.KeyAlgoRSA
		}
		switch {
		case isCertificate && k.has("cert-authority", nil):
			return 0
		case isCertificate:
			return 4
		case slices.ContainsFunc(k.known, func(known *knownKey) bool { return known.marker == "" && known.key.Type() == keyType }):
			return 1
		case algorithm == ssh.KeyAlgoED25519:
			return 2
		}
		return 3
	}
	return slices.SortedStableFunc(slices.Values(algorithms), func(a, b string) int { return rank(a) - rank(b) })
}

// has reports whether key, or any key if it is nil, is on record under marker.
func (k *hostKeys) has(marker string, key ssh.PublicKey) bool {
	return slices.ContainsFunc(k.known, func(known *knownKey) bool {
		return known.marker == marker && (key == nil || bytes.Equal(known.key.Marshal(), key.Marshal()))
	})
}

func (k *hostKeys) check(ctx context.Context, key ssh.PublicKey) error {
	certificate, _ := key.(*ssh.Certificate)
	if certificate != nil {
		key = certificate.Key
	}
	if k.has("revoked", key) || certificate != nil && k.has("revoked", certificate.SignatureKey) {
		return refused("the host key of %s (%s) has been revoked", k.name, ssh.FingerprintSHA256(key))
	}
	if err := k.hop.checkKeySize(key); err != nil {
		return refused("the host key of %s is too short: %w", k.name, err)
	}
	if k.has("", key) {
		return nil
	}
	if certificate == nil || !k.has("cert-authority", certificate.SignatureKey) {
		return k.checkPlain(ctx, key)
	}
	// x/crypto refuses these, and versions of OpenSSH differ.
	principals := certificate.ValidPrincipals
	if len(principals) == 0 || !slices.Contains(principals, k.principal()) && listMatch(principals, k.principal()) {
		return needsSystem("the host certificate of %s names no host, or has a wildcard", k.name)
	}
	invalid := k.checkCertificate(certificate)
	if invalid == nil {
		return nil
	}
	// As in OpenSSH, the key is then judged as if it had come without a certificate.
	if err := k.checkPlain(ctx, key); err != nil {
		return refused("%w. Its certificate is not valid: %w", err, invalid)
	}
	return nil
}

// checkPlain judges a key that is neither on record nor certified.
func (k *hostKeys) checkPlain(ctx context.Context, key ssh.PublicKey) error {
	if i := slices.IndexFunc(k.known, func(known *knownKey) bool { return known.marker == "" }); i >= 0 && !k.portless {
		return k.changed(key, k.known[i])
	}
	return k.unknown(ctx, key)
}

// principal is the name that the host's certificate must have.
func (k *hostKeys) principal() string {
	if k.hop.text("hostkeyalias") != "" {
		return k.name
	}
	return k.hop.host
}

func (k *hostKeys) checkCertificate(certificate *ssh.Certificate) error {
	if certificate.CertType != ssh.HostCert {
		return errors.New("it is a user's")
	}
	algorithm := certificate.Signature.Format
	if !k.hop.allows("casignaturealgorithms", algorithm, !slices.Contains(ssh.InsecureAlgorithms().HostKeys, algorithm)) {
		return fmt.Errorf("it is signed with %s, which CASignatureAlgorithms does not allow", algorithm)
	}
	return new(ssh.CertChecker).CheckCert(k.principal(), certificate)
}

func (k *hostKeys) unchecked() bool { return k.hop.is("stricthostkeychecking", "no", "off", "false") }

func (k *hostKeys) changed(key ssh.PublicKey, recorded *knownKey) error {
	k.conflicting = recorded
	problem := fmt.Sprintf("the host key of %s has changed: it is now %s, which differs from %s", k.name, ssh.FingerprintSHA256(key), recorded.at)
	if !k.unchecked() {
		return refused("%s. Someone may be intercepting the connection; if the host was reinstalled, run: ssh-keygen -f %s -R '%s'",
			problem, recorded.at.File, k.name)
	}
	k.unverified = true
	k.dialer.warn(problem + "; going on without passwords or agent forwarding, because host key checking is off")
	return nil
}

func (k *hostKeys) unknown(ctx context.Context, key ssh.PublicKey) error {
	k.unrecorded = true
	description := fmt.Sprintf("%s (%s %s)", k.name, key.Type(), ssh.FingerprintSHA256(key))
	if !k.unchecked() && !k.hop.is("stricthostkeychecking", "accept-new") {
		if k.hop.on("stricthostkeychecking") || k.hop.on("batchmode") || k.dialer.Prompter == nil {
			return refused("Host key verification failed: the host key of %s is unknown; add it to known_hosts, or pass --accept-new-host-keys", description)
		}
		answer, err := k.dialer.Prompter.Ask(ctx, "The host key of "+description+" is unknown. Trust it? (yes/no) ", false)
		if err != nil || !strings.EqualFold(strings.TrimSpace(answer), "yes") {
			return refused("Host key verification failed: the host key of %s was not accepted", description)
		}
	}
	if paths := k.hop.paths("userknownhostsfile"); len(paths) > 0 {
		if err := k.dialer.knownHostsAt(paths[0]).remember(k.name, key, k.hop.on("hashknownhosts")); err != nil {
			k.dialer.warn(fmt.Sprintf("the host key of %s could not be recorded: %v", k.name, err))
		}
	}
	return nil
}

func (d *Dialer) warn(message string) {
	if d.Warn != nil {
		d.Warn(message)
	}
}

package download

import (
	"crypto/rsa"
	"crypto/x509"
	"encoding/asn1"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"unicode"
)

const minRSABits = 2048

var (
	oidCommonName   = asn1.ObjectIdentifier{2, 5, 4, 3}
	oidNetscapeType = asn1.ObjectIdentifier{2, 16, 840, 1, 113730, 1, 1}
)

// verify checks the certificates that a server presented. Go finds the chains and checks their
// signatures, dates and constraints. The rules for names, keys and purposes are OpenSSL's.
func verify(presented []*x509.Certificate, host string, roots *x509.CertPool) error {
	leaf, intermediates := presented[0], x509.NewCertPool()
	for _, certificate := range presented[1:] {
		intermediates.AddCert(certificate)
	}
	chains, err := leaf.Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates})
	if err != nil {
		return err
	}
	if !isFor(leaf, host) {
		return fmt.Errorf("Hostname mismatch, certificate is not valid for '%s', but for %v and the addresses %v", host, namesOf(leaf), leaf.IPAddresses)
	}
	if !mayServe(leaf) {
		return errors.New("unsuitable certificate purpose: its key is not meant for a TLS server")
	}
	for _, chain := range chains {
		err = checkChain(chain, host)
		if err == nil {
			return nil
		}
	}
	return err
}

// namesOf returns a certificate's DNS names or, if it has none, its common names.
func namesOf(leaf *x509.Certificate) (names []string) {
	if len(leaf.DNSNames) > 0 {
		return leaf.DNSNames
	}
	for _, attribute := range leaf.Subject.Names {
		if name, ok := attribute.Value.(string); ok && attribute.Type.Equal(oidCommonName) {
			names = append(names, name)
		}
	}
	return names
}

var (
	// wildcardName is a whole first label, above at least two others.
	wildcardName  = lazyPattern(`^\*(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?){2,}$`)
	wildcardLabel = lazyPattern(`^[a-z0-9-]+$`)
)

func isFor(leaf *x509.Certificate, host string) bool {
	if ip := net.ParseIP(host); ip != nil {
		return slices.ContainsFunc(leaf.IPAddresses, ip.Equal)
	}
	label, parent, _ := strings.Cut(host, ".")
	return slices.ContainsFunc(namesOf(leaf), func(name string) bool {
		if strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
			return false // the lower case of the Kelvin sign is k
		}
		name = strings.ToLower(name)
		return name == host || name == "*."+parent && wildcardName().MatchString(name) && wildcardLabel().MatchString(label)
	})
}

// mayServe checks the two limits on a key's use that Go passes over.
func mayServe(leaf *x509.Certificate) bool {
	const forTLS = x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment | x509.KeyUsageKeyAgreement
	const netscapeServerBit = 1
	for _, extension := range leaf.Extensions {
		if extension.Id.Equal(oidNetscapeType) {
			var kinds asn1.BitString
			_, err := asn1.Unmarshal(extension.Value, &kinds)
			if err != nil || kinds.At(netscapeServerBit) == 0 {
				return false
			}
		}
	}
	return leaf.KeyUsage == 0 || leaf.KeyUsage&forTLS != 0
}

func checkChain(chain []*x509.Certificate, host string) error {
	// Go applies an authority's name constraints only to DNS names, so a common name is checked here.
	byCommonName := len(chain[0].DNSNames) == 0 && net.ParseIP(host) == nil && strings.Contains(host, ".")
	for i, certificate := range chain {
		if key, ok := certificate.PublicKey.(*rsa.PublicKey); ok && key.N.BitLen() < minRSABits {
			return fmt.Errorf("certificate key too weak: that of %q has %d bits, and needs %d", certificate.Subject, key.N.BitLen(), minRSABits)
		}
		if len(certificate.ExtKeyUsage) > 0 && !slices.Contains(certificate.ExtKeyUsage, x509.ExtKeyUsageServerAuth) {
			return fmt.Errorf("unsuitable certificate purpose: %q lacks serverAuth", certificate.Subject)
		}
		if i > 0 && byCommonName && !permits(certificate, host) {
			return fmt.Errorf("permitted subtree violation: %q may not vouch for %s", certificate.Subject, host)
		}
	}
	return nil
}

func permits(authority *x509.Certificate, host string) bool {
	covers := func(domain string) bool {
		domain = strings.ToLower(domain)
		if domain == "" || domain[0] == '.' {
			return strings.HasSuffix(host, domain)
		}
		return isWithin(host, domain)
	}
	permitted := len(authority.PermittedDNSDomains) == 0 || slices.ContainsFunc(authority.PermittedDNSDomains, covers)
	return permitted && !slices.ContainsFunc(authority.ExcludedDNSDomains, covers)
}

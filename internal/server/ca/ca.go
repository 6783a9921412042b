// Package ca is the server's own certificate authority. Peers pin it, so
// the certificate that it issues can be renewed without their noticing.
package ca

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/sys/statefile"
)

// lifetime is that of an issued certificate, which is renewed half way through.
const lifetime = 30 * 24 * time.Hour

// Authority is safe for concurrent use.
type Authority struct {
	root  tls.Certificate
	names []string

	mu     sync.Mutex
	issued *tls.Certificate
}

// Open reads the authority in a PEM file, which it makes if there is none.
// names are those by which clients that do not pin know the server.
func Open(path string, names []string) (*Authority, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		content, err = generate()
		if err == nil {
			err = statefile.Write(path, content, 0o600)
		}
	}
	if err != nil {
		return nil, err
	}
	root, err := tls.X509KeyPair(content, content)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): restore it from a backup, since every agent has pinned it", path, err)
	}
	return &Authority{root: root, names: names}, nil
}

func generate() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Drover server authority"}, IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true,
		KeyUsage: x509.KeyUsageCertSign, NotBefore: time.Now().AddDate(0, 0, -1), NotAfter: time.Now().AddDate(100, 0, 0),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return slices.Concat(encode("CERTIFICATE", certificate), encode("PRIVATE KEY", private)), err
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

// Pin is what agents and clients know the server by.
func (a *Authority) Pin() string { return trust.Pin(a.root.Leaf) }

// Derive returns a secret for a purpose, which all the servers of a cluster agree on.
func (a *Authority) Derive(purpose string) ([]byte, error) {
	private, err := x509.MarshalPKCS8PrivateKey(a.root.PrivateKey)
	if err != nil {
		return nil, err
	}
	return hkdf.Key(sha256.New, private, nil, purpose, sha256.Size)
}

// PEM is the authority's certificate, for clients such as curl.
func (a *Authority) PEM() []byte { return encode("CERTIFICATE", a.root.Leaf.Raw) }

// TLS returns a server's settings.
func (a *Authority) TLS() *tls.Config {
	return &tls.Config{MinVersion: tls.VersionTLS13, SessionTicketsDisabled: true, GetCertificate: a.certificate}
}

// Mutual returns the settings of both ends of a connection between the servers
// of a cluster, which share the authority. Nobody else has a certificate from it.
func (a *Authority) Mutual() *tls.Config {
	pin := a.Pin()
	config := trust.Pinned(&pin)
	config.GetCertificate = a.certificate
	config.ClientAuth = tls.RequireAnyClientCert
	config.SessionTicketsDisabled = true
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return a.certificate(nil) }
	return config
}

func (a *Authority) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.issued != nil && time.Until(a.issued.Leaf.NotAfter) > lifetime/2 {
		return a.issued, nil
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Drover server"}, NotBefore: time.Now().AddDate(0, 0, -1), NotAfter: time.Now().Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, name := range a.names {
		if address := net.ParseIP(name); address != nil {
			template.IPAddresses = append(template.IPAddresses, address)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.root.Leaf, key.Public(), a.root.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	a.issued = &tls.Certificate{Certificate: [][]byte{der, a.root.Leaf.Raw}, PrivateKey: key, Leaf: leaf}
	return a.issued, nil
}

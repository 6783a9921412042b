package download

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
)

// cipherSuites are those of TLS 1.2 that both Go and OpenSSL's default have. Many
// appliances know only RSA key exchange, which Go offers last, and only if it is listed.
var cipherSuites = []uint16{
	tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
	tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
	tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
	tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA,
	tls.TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA, tls.TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA,
	tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256,
	tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
	tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA, tls.TLS_RSA_WITH_AES_128_CBC_SHA256,
}

// tlsConfig reads the request's files. Its result is only for tlsConfigFor, which adds the verification.
func (r *Request) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{
		CipherSuites: cipherSuites,
		// A key for ML-KEM makes the first message longer than a packet, on which some firewalls hang.
		CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384, tls.CurveP521},
		// IIS and Apache renegotiate to ask for a client's certificate.
		Renegotiation: tls.RenegotiateFreelyAsClient,
	}
	if r.ClientCert != "" {
		pair, err := tls.LoadX509KeyPair(r.ClientCert, cmp.Or(r.ClientKey, r.ClientCert))
		if err != nil {
			return nil, fmt.Errorf("cannot use the client certificate %s: %w", r.ClientCert, err)
		}
		// Like OpenSSL, send the certificate whichever authorities the server asks for.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	if r.CAFile != "" {
		text, err := os.ReadFile(r.CAFile)
		if err != nil {
			return nil, fmt.Errorf("cannot read the authorities to trust: %w", err)
		}
		config.RootCAs = bundleCache.pool(text)
		if config.RootCAs.Equal(x509.NewCertPool()) {
			return nil, fmt.Errorf("%s holds no PEM certificate that can be trusted", r.CAFile)
		}
	}
	return config, nil
}

// tlsConfigFor puts OpenSSL's rules for a server's certificate in the place of Go's.
func (s *session) tlsConfigFor(host string) *tls.Config {
	config := s.tls.Clone()
	config.ServerName = host
	config.InsecureSkipVerify = true
	if s.Insecure {
		return config
	}
	config.VerifyConnection = func(state tls.ConnectionState) error {
		var err error
		if config.RootCAs != nil {
			err = verify(state.PeerCertificates, host, config.RootCAs)
		} else {
			err = verifyBySystem(state.PeerCertificates, host, s.Env)
		}
		if err != nil {
			return fmt.Errorf("[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: %w", err)
		}
		return nil
	}
	return config
}

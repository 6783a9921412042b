package download

import (
	"cmp"
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/sys/process"
)

type identity struct {
	*x509.Certificate
	key crypto.Signer
}

// issue signs a template, by itself if the issuer is nil. A nil key asks for a new one.
func issue(t testing.TB, template x509.Certificate, issuer *identity, key crypto.Signer) *identity {
	if key == nil {
		_, key, _ = ed25519.GenerateKey(nil)
	}
	template.NotAfter = cmp.Or(template.NotAfter, time.Now().Add(time.Hour))
	issuer = cmp.Or(issuer, &identity{&template, key})
	der, err := x509.CreateCertificate(rand.Reader, &template, issuer.Certificate, key.Public(), issuer.key)
	must(t, err)
	certificate, err := x509.ParseCertificate(der)
	must(t, err)
	return &identity{certificate, key}
}

func named(name string) pkix.Name { return pkix.Name{CommonName: name} }

func newAuthority(t testing.TB, permitted ...string) *identity {
	return issue(t, x509.Certificate{Subject: named("ca"), IsCA: true, BasicConstraintsValid: true, PermittedDNSDomains: permitted}, nil, nil)
}

func (id *identity) pem() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: id.Raw})
}

func serveTLS(t testing.TB, config *tls.Config, presented *identity) string {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = config
	config.Certificates = []tls.Certificate{{Certificate: [][]byte{presented.Raw}, PrivateKey: presented.key}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

var loopback = []net.IP{net.IPv4(127, 0, 0, 1)}

// Each verdict is that of Ansible over OpenSSL 3.
func TestCertificatesAreJudgedAsOpenSSLJudgesThem(t *testing.T) {
	type cert = x509.Certificate
	ca, limited, names := newAuthority(t), newAuthority(t, "a.test"), []string{"b.a.test"}
	onlySigns := issue(t, cert{Subject: named("ca"), KeyUsage: x509.KeyUsageCertSign}, nil, nil)
	noCA := issue(t, cert{Subject: named("ca"), BasicConstraintsValid: true}, nil, nil)
	forClients := []pkix.Extension{{Id: oidNetscapeType, Value: []byte{3, 2, 7, 0x80}}}
	weak, err := rsa.GenerateKey(rand.Reader, 1024)
	must(t, err)
	for i, c := range []struct {
		leaf, root    *identity
		host, problem string
	}{
		{issue(t, cert{DNSNames: names}, ca, nil), ca, "b.a.test", ""},
		{issue(t, cert{DNSNames: names}, ca, nil), limited, "b.a.test", "unknown authority"},
		{issue(t, cert{DNSNames: names}, ca, nil), ca, "b.a.test.", "mismatch"},
		{issue(t, cert{DNSNames: names}, onlySigns, nil), onlySigns, "b.a.test", ""},
		{issue(t, cert{DNSNames: names}, noCA, nil), noCA, "b.a.test", "unknown authority"},
		{issue(t, cert{DNSNames: names, NotAfter: time.Now().Add(-time.Hour)}, ca, nil), ca, "b.a.test", "expired"},
		{issue(t, cert{DNSNames: names}, ca, weak), ca, "b.a.test", "too weak"},
		{issue(t, cert{DNSNames: names, KeyUsage: x509.KeyUsageCRLSign}, ca, nil), ca, "b.a.test", "purpose"},
		{issue(t, cert{DNSNames: names, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}}, ca, nil), ca, "b.a.test", "purpose"},
		{issue(t, cert{DNSNames: names, ExtraExtensions: forClients}, ca, nil), ca, "b.a.test", "purpose"},
		{issue(t, cert{Subject: named("B.a.test"), IPAddresses: loopback}, ca, nil), ca, "b.a.test", ""},
		{issue(t, cert{Subject: named("c.a.test")}, ca, nil), ca, "b.a.test", "mismatch"},
		{issue(t, cert{Subject: named("c.a.test"), DNSNames: names}, ca, nil), ca, "c.a.test", "mismatch"},
		{issue(t, cert{Subject: named("127.0.0.1")}, ca, nil), ca, "127.0.0.1", "mismatch"},
		{issue(t, cert{Subject: named("\u212a.a.test")}, ca, nil), ca, "k.a.test", "mismatch"},
		{issue(t, cert{Subject: named("*.a.test")}, ca, nil), ca, "b.a.test", ""},
		{issue(t, cert{Subject: named("*.a.test")}, ca, nil), ca, "c.b.a.test", "mismatch"},
		{issue(t, cert{DNSNames: []string{"*.a.test"}}, ca, nil), ca, "b_c.a.test", "mismatch"},
		{issue(t, cert{DNSNames: []string{"*.test"}}, ca, nil), ca, "a.test", "mismatch"},
		{issue(t, cert{Subject: named("b.a.test")}, limited, nil), limited, "b.a.test", ""},
		{issue(t, cert{Subject: named("b.z.test")}, limited, nil), limited, "b.z.test", "subtree"},
	} {
		err := verify([]*cert{c.leaf.Certificate}, c.host, parsePool(c.root.pem()))
		if c.problem == "" && err != nil || c.problem != "" && (err == nil || !strings.Contains(err.Error(), c.problem)) {
			t.Errorf("case %d, for %s: got %v, want %q", i, c.host, err, c.problem)
		}
	}
}

func TestTrustFollowsTheFilesAndTheEnvironment(t *testing.T) {
	ca, folder := newAuthority(t), t.TempDir()
	url := serveTLS(t, new(tls.Config), issue(t, x509.Certificate{IPAddresses: loopback}, ca, nil))
	env := process.Environment{"SSL_CERT_FILE=" + folder + "/bundle", "SSL_CERT_DIR=" + folder + "/none:" + folder}
	withSettings := func(tag byte) []byte { // those of `openssl x509 -addtrust serverAuth`, or of -addreject
		return pem.EncodeToMemory(&pem.Block{Type: "TRUSTED CERTIFICATE", Bytes: append(ca.Raw[:len(ca.Raw):len(ca.Raw)], 0x30, 12, tag, 10, 6, 8, 0x2b, 6, 1, 5, 5, 7, 3, 1)})
	}
	for i, step := range []struct {
		name    string
		text    []byte
		trusted bool
	}{
		{"bundle", nil, false},
		{"bundle", []byte("\ufeff" + strings.ReplaceAll(string(ca.pem()), "\n", "\r\n")), true},
		{"bundle", newAuthority(t).pem(), false},
		{"bundle", withSettings(0x30), true},
		{"bundle", withSettings(0xa0), false},
		{"ca.pem", ca.pem(), false},
		{"12345678.0", ca.pem(), false},
		{"56c899cd.0", ca.pem(), true},
	} {
		must(t, os.WriteFile(filepath.Join(folder, step.name), step.text, 0o644))
		if _, err := Bytes(t.Context(), Request{URL: url, Env: env}); (err == nil) != step.trusted {
			t.Errorf("step %d: got %v", i, err)
		}
	}
}

// The number is from `openssl x509 -hash`.
func TestNameHash(t *testing.T) {
	der, err := asn1.Marshal(pkix.Name{Organization: []string{" Über  CO "}, CommonName: "Root"}.ToRDNSequence())
	must(t, err)
	if got, err := nameHash(der); err != nil || got != 0xe735034b {
		t.Errorf("got %08x, %v", got, err)
	}
}

func TestATunnelKeepsTheProxysLoginFromTheServer(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.RequestURI+r.Header.Get("Proxy-Authorization"))
	}))
	defer server.Close()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		onward, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil || r.Method+" "+r.Host+" "+r.Header.Get("Proxy-Authorization") != "CONNECT x.invalid:443 Basic dTpw" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.0 200 Y\r\n\r\n")
		go func() { _, _ = io.Copy(onward, conn) }()
		_, _ = io.Copy(conn, onward)
	}))
	defer proxy.Close()
	// Python speaks plain HTTP to this proxy, whatever its scheme.
	env := process.Environment{"https_proxy=https://u:p@" + proxy.Listener.Addr().String()}
	content, err := Bytes(t.Context(), Request{URL: "https://x.invalid/a", Env: env, Insecure: true, Header: Header{{"Proxy-Authorization", "own"}}})
	if err != nil || string(content) != "/a" {
		t.Errorf("got %q, %v", content, err)
	}
}

// BenchmarkVerifiedRequest shows what it costs to read the host's authorities for each request.
func BenchmarkVerifiedRequest(b *testing.B) {
	ca, bundle := newAuthority(b), filepath.Join(b.TempDir(), "bundle")
	must(b, os.WriteFile(bundle, append(readBundle(nil), ca.pem()...), 0o644))
	url := serveTLS(b, new(tls.Config), issue(b, x509.Certificate{IPAddresses: loopback}, ca, nil))
	for name, insecure := range map[string]bool{"verified": false, "unverified": true} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := Bytes(b.Context(), Request{URL: url, Env: process.Environment{"SSL_CERT_FILE=" + bundle}, Insecure: insecure})
				must(b, err)
			}
		})
	}
}

func TestAnOldApplianceIsReached(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	must(t, err)
	presented := issue(t, x509.Certificate{SerialNumber: big.NewInt(0x7f7e7d7c)}, nil, key)
	presented.Raw = []byte(strings.Replace(string(presented.Raw), "\x7f\x7e\x7d\x7c", "\x80\x7e\x7d\x7c", 1)) // Go makes no negative serial
	url := serveTLS(t, &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_CBC_SHA}}, presented)
	_, err = Bytes(t.Context(), Request{URL: url, Insecure: true})
	must(t, err)
}

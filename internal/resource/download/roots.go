package download

import (
	"bytes"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/sys/process"
)

var (
	// systemBundles are where systems have OpenSSL's file of authorities. The first that exists counts.
	systemBundles = []string{
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
		"/etc/ssl/ca-bundle.pem", "/opt/homebrew/etc/ca-certificates/cert.pem", "/usr/local/etc/ca-certificates/cert.pem", "/etc/ssl/cert.pem",
	}
	systemFolders = []string{"/etc/ssl/certs", "/etc/pki/tls/certs"}

	// ansibleFolders are trusted by Ansible's modules, whatever the environment says.
	ansibleFolders  = []string{"/etc/pki/ca-trust/extracted/pem", "/etc/pki/tls/certs", "/usr/share/ca-certificates/cacert.org", "/etc/ansible"}
	certificateName = lazyPattern(`.\.(pem|crt|cer)$`)
)

// verifyBySystem verifies against the authorities that the host trusts now. Their
// files are read each time, since a task may have changed them. The bundle is usually enough.
func verifyBySystem(presented []*x509.Certificate, host string, env process.Environment) error {
	bundle := readBundle(env)
	if verify(presented, host, bundleCache.pool(bundle)) == nil {
		return nil
	}
	folders := systemFolders
	if list, ok := env.Lookup("SSL_CERT_DIR"); ok {
		folders = filepath.SplitList(list)
	}
	texts := slices.Concat([][]byte{bundle}, readIssuers(folders, presented), readAnsibleFolders())
	return verify(presented, host, folderCache.pool(bytes.Join(texts, []byte("\n"))))
}

func readBundle(env process.Environment) []byte {
	paths := systemBundles
	if path, ok := env.Lookup("SSL_CERT_FILE"); ok {
		paths = []string{path}
	}
	for _, path := range paths {
		if text, err := os.ReadFile(path); err == nil {
			return text
		}
	}
	return nil
}

// readAnsibleFolders returns the certificate files in ansibleFolders. One that cannot be read is
// simply not trusted.
func readAnsibleFolders() (texts [][]byte) {
	for _, folder := range ansibleFolders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if certificateName().MatchString(entry.Name()) {
				text, _ := os.ReadFile(filepath.Join(folder, entry.Name()))
				texts = append(texts, text)
			}
		}
	}
	return texts
}

// poolCache saves parsing the same text again. Its key is the whole text, so it cannot be stale.
type poolCache struct {
	mu     sync.Mutex
	text   []byte
	parsed *x509.CertPool
}

var bundleCache, folderCache poolCache

func (c *poolCache) pool(text []byte) *x509.CertPool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.parsed == nil || !bytes.Equal(c.text, text) {
		c.text = text
		c.parsed = parsePool(text)
	}
	return c.parsed
}

func parsePool(text []byte) *x509.CertPool {
	pool := x509.NewCertPool()
	var unmarked []byte
	for line := range bytes.Lines(text) { // a bundle may join files that each begin with a byte order mark
		unmarked = append(unmarked, textfile.TrimBOM(line)...)
	}
	for block, rest := pem.Decode(unmarked); block != nil; block, rest = pem.Decode(rest) {
		if authority := parseAuthority(block); authority != nil {
			pool.AddCert(authority)
		}
	}
	return pool
}

// parseAuthority returns nil for a block that is no certificate to trust.
func parseAuthority(block *pem.Block) *x509.Certificate {
	if !slices.Contains([]string{"CERTIFICATE", "X509 CERTIFICATE", "TRUSTED CERTIFICATE"}, block.Type) {
		return nil
	}
	var der asn1.RawValue
	settings, err := asn1.Unmarshal(block.Bytes, &der)
	if err != nil || len(settings) > 0 && !trustsForServers(settings) {
		return nil
	}
	authority, err := x509.ParseCertificate(der.FullBytes)
	if err != nil {
		return nil
	}
	// For OpenSSL, a root that may sign certificates need not also say that it is a CA.
	if !authority.BasicConstraintsValid && authority.KeyUsage&x509.KeyUsageCertSign != 0 && bytes.Equal(authority.RawIssuer, authority.RawSubject) {
		authority.BasicConstraintsValid = true
		authority.IsCA = true
		authority.MaxPathLen = -1
	}
	return authority
}

// trustsForServers reads the settings that follow a TRUSTED CERTIFICATE.
func trustsForServers(der []byte) bool {
	var settings struct {
		Trusted  []asn1.ObjectIdentifier `asn1:"optional"`
		Rejected []asn1.ObjectIdentifier `asn1:"optional,tag:0"`
	}
	if _, err := asn1.Unmarshal(der, &settings); err != nil {
		return false
	}
	coversServers := func(purpose asn1.ObjectIdentifier) bool {
		const serverAuth, anyPurpose = "1.3.6.1.5.5.7.3.1", "2.5.29.37.0"
		return purpose.String() == serverAuth || purpose.String() == anyPurpose
	}
	trusted := len(settings.Trusted) == 0 || slices.ContainsFunc(settings.Trusted, coversServers)
	return trusted && !slices.ContainsFunc(settings.Rejected, coversServers)
}

// Package trust is how agents and clients know their server: by the pin of its
// certificate authority, which tokens carry.
package trust

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"example.com/drover/internal/lang/textfile"
)

// Pin identifies a certificate's key.
func Pin(certificate *x509.Certificate) string {
	sum := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return hex.EncodeToString(sum[:])
}

// NormalPin returns a pin as Pin writes it, from one typed with colons or capitals.
func NormalPin(typed string) string { return strings.ToLower(strings.ReplaceAll(typed, ":", "")) }

// ErrWrongServer is the error of a server that is not the pinned one.
var ErrWrongServer = errors.New("the server is not the one that was pinned")

// Pinned returns TLS settings that admit only the server whose pin is in *pin. If
// that is empty, the first server is admitted, and its pin is stored there.
func Pinned(pin *string) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13,
		// The pin stands in for names and dates: a host with a wrong clock is one
		// that its operator needs to reach.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			chain := state.PeerCertificates
			if len(chain) != 2 || chain[0].CheckSignatureFrom(chain[1]) != nil {
				return fmt.Errorf("%w: its certificate is not that of a Drover server", ErrWrongServer)
			}
			if offered := Pin(chain[1]); *pin == "" {
				*pin = offered
			} else if offered != *pin {
				return fmt.Errorf("%w: its pin is %s, not %s", ErrWrongServer, offered, *pin)
			}
			return nil
		},
	}
}

// Purpose begins a token, and has the version of its format.
type Purpose string

// The purposes of a token.
const (
	Join    Purpose = "drover-join1."
	API     Purpose = "drover-api1."
	Cluster Purpose = "drover-cluster1."
)

// Token admits its holder to a server, and says how to find and know it.
type Token struct {
	Servers []string `json:"s,omitempty"`
	Pin     string   `json:"p"`
	Secret  string   `json:"k"`
	// Spread is set if Servers are of a cluster, and so are to be tried in random order.
	Spread bool `json:"c,omitempty"`
	// Host is the only id that a join token admits, if it is bound to one.
	Host string `json:"h,omitempty"`
}

// Encode returns the token as one word.
func (t *Token) Encode(purpose Purpose) string {
	content, _ := json.Marshal(t) // strings always encode
	return string(purpose) + base64.RawURLEncoding.EncodeToString(content)
}

// ParseToken reads what Encode wrote. Its errors quote nothing.
func ParseToken(purpose Purpose, text string) (*Token, error) {
	text = strings.Trim(textfile.TrimBOM(text), "\u00a0 \t\r\n\"'“”‘’") // as it may be saved, or pasted from a document
	encoded, found := strings.CutPrefix(text, string(purpose))
	if !found {
		return nil, fmt.Errorf("this kind of token begins with %q", purpose)
	}
	token := new(Token)
	content, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(content, token) != nil || token.Pin == "" || token.Secret == "" {
		return nil, errors.New("the token is damaged or cut short: copy it again")
	}
	return token, nil
}

// ReadToken returns what was given, or for @FILE, what the file holds.
func ReadToken(given string) (string, error) {
	path, inFile := strings.CutPrefix(given, "@")
	if !inFile {
		return given, nil
	}
	content, err := os.ReadFile(path)
	return textfile.Decode(content), err
}

// Digest is what is stored of a secret.
func Digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

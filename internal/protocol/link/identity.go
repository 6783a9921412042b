package link

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode"
)

// DefaultPort is where a server listens for agents. It is not Salt's, so that
// both can run on one machine while a fleet moves over.
const DefaultPort = "4555"

// The subjects of a session are these, followed by its name.
const (
	UpPrefix   = "up."
	DownPrefix = "down."
)

// SessionName is public, and tells nothing of the secret.
func SessionName(secret string) string {
	sum := sha256.Sum256([]byte("drover session " + secret))
	return hex.EncodeToString(sum[:12])
}

// Challenge is what an agent signs to connect. With the server's pin in it, one
// server cannot pass the signature on to another.
func Challenge(pin, id, secret string, nonce []byte) []byte {
	return fmt.Appendf(nil, "drover agent\x00%s\x00%s\x00%s\x00%s", pin, id, secret, nonce)
}

// Fingerprint identifies a public key to people.
func Fingerprint(publicKey string) string {
	sum := sha256.Sum256([]byte(publicKey))
	return strings.ReplaceAll(fmt.Sprintf("% x", sum), " ", ":")
}

// CheckID refuses an id that could pass for a pattern, a path or an option.
func CheckID(id string) error {
	isOdd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-+@", r)
	}
	if id == "" || len(id) > 255 || id[0] == '-' || id[0] == '.' || id[0] == '@' || strings.ContainsFunc(id, isOdd) {
		return fmt.Errorf("%.80q cannot be an agent's id: use up to 255 letters, digits and . _ - + @, and begin with a letter or digit", id)
	}
	return nil
}

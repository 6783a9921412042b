package postgres

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"example.com/drover/internal/lang/value"
)

var (
	md5Verifier = regexp.MustCompile(`^md5[0-9a-f]{32}$`)
	// scramVerifier matches the rounds and the salt. A role can store its own, so the rounds are bounded.
	scramVerifier = regexp.MustCompile(`^SCRAM-SHA-256\$(\d{1,6}):([^$]+)\$`)
)

// verifierOf returns what to give the server for a password, which is `stored` if that is right
// already, and empty for False. Hashing here keeps the password out of the server's log.
func verifierOf(role string, password, method any, stored string) (string, error) {
	text := value.Str(password)
	switch {
	case password == false:
		return "", nil
	case md5Verifier.MatchString(text) || scramVerifier.MatchString(text):
		return text, nil
	case method == nil || method == true || method == "md5":
		return fmt.Sprintf("md5%x", md5.Sum([]byte(text+role))), nil
	case method != "scram-sha-256":
		return "", fmt.Errorf("encrypted is %s, and must be md5 or scram-sha-256: PostgreSQL stores only hashes", value.Repr(method))
	}
	if parts := scramVerifier.FindStringSubmatch(stored); parts != nil {
		rounds, _ := strconv.Atoi(parts[1])
		salt, _ := base64.StdEncoding.DecodeString(parts[2]) // a bad one matches nothing
		if again, _ := scram(text, salt, rounds); again == stored {
			return stored, nil
		}
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return text, nil // SCRAM normalizes such a password first, with Unicode tables that the server has
	}
	return scram(text, []byte(rand.Text()), 4096)
}

// scram makes the verifier of RFC 5803.
func scram(password string, salt []byte, rounds int) (string, error) {
	salted, err := pbkdf2.Key(sha256.New, password, salt, rounds, sha256.Size)
	if err != nil {
		return "", err
	}
	key := func(name string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(name))
		return mac.Sum(nil)
	}
	storedKey, encode := sha256.Sum256(key("Client Key")), base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", rounds, encode(salt), encode(storedKey[:]), encode(key("Server Key"))), nil
}

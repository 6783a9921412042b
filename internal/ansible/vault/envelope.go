// Package vault reads and writes Ansible Vault envelopes, and finds their
// passwords.
package vault

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/textfile"
)

// DefaultID labels a password that was given no label.
const DefaultID = "default"

const (
	magic      = "$ANSIBLE_VAULT"
	cipherName = "AES256"
	iterations = 10000
	keySize    = 32
	saltSize   = 32
	lineWidth  = 80
	// headSize is how much of a file is decoded to tell whether it is an envelope.
	headSize = 1 << 10
)

var errDamaged = errors.New("the vault data is damaged: it is cut short, or holds more than hexadecimal digits")

// IsEncrypted reports whether data is a vault envelope.
func IsEncrypted(data []byte) bool {
	head := data[:min(len(data), headSize)]
	return strings.HasPrefix(trimStart(head), magic+";")
}

// trimStart drops leading space. It also decodes UTF-16, in which PowerShell saves a command's output.
func trimStart(data []byte) string {
	return strings.TrimLeft(textfile.Decode(data), " \t\n")
}

type envelope struct {
	id                    string // empty in format 1.1
	salt, mac, ciphertext []byte
}

func parseEnvelope(data []byte) (*envelope, error) {
	if !IsEncrypted(data) {
		return nil, errors.New("input is not vault encrypted data: it does not begin with " + magic)
	}
	text := strings.TrimSpace(trimStart(data))
	end := strings.IndexAny(text, "\r\n")
	if end < 0 { // YAML folds the lines of a value that lacks its |
		end = strings.IndexByte(text+" ", ' ')
	}
	firstLine, body := text[:end], text[end:]
	header := strings.Split(strings.TrimSpace(firstLine), ";")
	if len(header) < 3 || header[1] != "1.1" && header[1] != "1.2" || header[2] != cipherName {
		return nil, errors.New("unknown vault format: only 1.1 and 1.2 with " + cipherName + " can be read")
	}
	inner, err := hex.DecodeString(strings.Join(strings.Fields(body), ""))
	fields := strings.Split(string(inner), "\n")
	if err != nil || len(fields) != 3 {
		return nil, errDamaged
	}
	e := &envelope{}
	if len(header) > 3 {
		e.id = header[3]
	}
	for i, field := range []*[]byte{&e.salt, &e.mac, &e.ciphertext} {
		*field, err = hex.DecodeString(fields[i])
		if err != nil {
			return nil, errDamaged
		}
	}
	if len(e.ciphertext) == 0 || len(e.ciphertext)%aes.BlockSize != 0 {
		return nil, errDamaged
	}
	return e, nil
}

func (e *envelope) format() []byte {
	header := magic + ";1.1;" + cipherName
	if e.id != "" && e.id != DefaultID {
		header = magic + ";1.2;" + cipherName + ";" + e.id
	}
	out := []byte(header + "\n")
	body := hex.AppendEncode(nil, fmt.Appendf(nil, "%x\n%x\n%x", e.salt, e.mac, e.ciphertext))
	for line := range slices.Chunk(body, lineWidth) {
		out = append(append(out, line...), '\n')
	}
	return out
}

type keys struct {
	stream cipher.Stream
	macKey []byte
}

func deriveKeys(password string, salt []byte) (keys, error) {
	derived, err := pbkdf2.Key(sha256.New, password, salt, iterations, 2*keySize+aes.BlockSize)
	if err != nil {
		return keys{}, err
	}
	block, err := aes.NewCipher(derived[:keySize])
	if err != nil {
		return keys{}, err
	}
	return keys{cipher.NewCTR(block, derived[2*keySize:]), derived[keySize : 2*keySize]}, nil
}

func (k keys) sign(ciphertext []byte) []byte {
	mac := hmac.New(sha256.New, k.macKey)
	mac.Write(ciphertext)
	return mac.Sum(nil)
}

var errWrongPassword = errors.New("wrong password")

func (e *envelope) open(password string) ([]byte, error) {
	k, err := deriveKeys(password, e.salt)
	if err != nil {
		return nil, err
	}
	if !hmac.Equal(k.sign(e.ciphertext), e.mac) {
		return nil, errWrongPassword
	}
	padded := make([]byte, len(e.ciphertext))
	k.stream.XORKeyStream(padded, e.ciphertext)
	padding := int(padded[len(padded)-1])
	if padding < 1 || padding > aes.BlockSize {
		return nil, errDamaged
	}
	return padded[:len(padded)-padding], nil
}

// Secret is a password and the vault id that labels it.
type Secret struct {
	ID       string
	Password string
}

// Encrypt returns plaintext in an envelope. A nil salt means a random one; a
// fixed salt makes the result repeatable.
func (s Secret) Encrypt(plaintext, salt []byte) ([]byte, error) {
	if strings.ContainsAny(s.ID, ";\r\n") || strings.TrimSpace(s.ID) != s.ID { // it would be read back as another
		return nil, fmt.Errorf("the vault id %q cannot hold a semicolon or a line break, or begin or end with a space", s.ID)
	}
	if salt == nil {
		salt = make([]byte, saltSize)
		rand.Read(salt)
	}
	k, err := deriveKeys(s.Password, salt)
	if err != nil {
		return nil, err
	}
	padding := aes.BlockSize - len(plaintext)%aes.BlockSize
	ciphertext := slices.Concat(plaintext, bytes.Repeat([]byte{byte(padding)}, padding))
	k.stream.XORKeyStream(ciphertext, ciphertext)
	return (&envelope{id: s.ID, salt: salt, mac: k.sign(ciphertext), ciphertext: ciphertext}).format(), nil
}

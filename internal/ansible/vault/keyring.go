package vault

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// PasswordError says that none of the passwords opens the data, or that there is none.
type PasswordError string

func (e PasswordError) Error() string { return string(e) }

const errNoSecrets PasswordError = "Attempting to decrypt but no vault secrets found: " +
	"give --ask-vault-pass, --vault-password-file or --vault-id"

// Keyring holds the passwords of a run. It is safe for concurrent use, and nil
// is an empty keyring.
type Keyring struct {
	secrets []Secret
	matchID bool
	// withheld is set if a password script was not run. It is returned when no other password fits.
	withheld error
	// opened maps an envelope's digest to its outcome: deriving a key is slow on
	// purpose, and every host asks for the same values.
	opened sync.Map
}

type opening struct {
	once      sync.Once
	plaintext []byte
	secret    Secret
	err       error
}

// NewKeyring returns a keyring that tries secrets in order.
func NewKeyring(secrets ...Secret) *Keyring { return &Keyring{secrets: secrets} }

// Secrets returns the keyring's passwords in order.
func (k *Keyring) Secrets() []Secret {
	if k == nil {
		return nil
	}
	return slices.Clone(k.secrets)
}

// Decrypt returns what is in an envelope.
func (k *Keyring) Decrypt(envelope []byte) ([]byte, error) {
	plaintext, _, err := k.Open(envelope)
	return plaintext, err
}

// Open is Decrypt that also returns the password that fitted, under the
// envelope's own id, so that an edited file can be sealed as it was.
func (k *Keyring) Open(envelope []byte) ([]byte, Secret, error) {
	if k == nil || len(k.secrets) == 0 && k.withheld == nil {
		return nil, Secret{}, errNoSecrets
	}
	entry, _ := k.opened.LoadOrStore(sha256.Sum256(envelope), &opening{})
	o := entry.(*opening)
	o.once.Do(func() { o.plaintext, o.secret, o.err = k.open(envelope) })
	return bytes.Clone(o.plaintext), o.secret, o.err
}

func (k *Keyring) open(data []byte) ([]byte, Secret, error) {
	e, err := parseEnvelope(data)
	if err != nil {
		return nil, Secret{}, err
	}
	for _, secret := range k.candidates(e.id) {
		if plaintext, err := e.open(secret.Password); !errors.Is(err, errWrongPassword) {
			return plaintext, Secret{ID: e.id, Password: secret.Password}, err
		}
	}
	if k.withheld != nil {
		return nil, Secret{}, k.withheld
	}
	advice := "check the password"
	if e.id != "" {
		advice = fmt.Sprintf("check the password for the vault id %q", e.id)
	}
	if slices.ContainsFunc(k.secrets, func(s Secret) bool { return !utf8.ValidString(s.Password) }) {
		advice += "; one is not UTF-8, so if it has accents, save its file as UTF-8"
	}
	return nil, Secret{}, PasswordError("Decryption failed (no vault secrets were found that could decrypt): " + advice)
}

// candidates returns the secrets to try, those labelled id first.
func (k *Keyring) candidates(id string) []Secret {
	var labelled, others []Secret
	for _, secret := range k.secrets {
		switch {
		case secret.ID == id || id == "" && secret.ID == DefaultID:
			labelled = append(labelled, secret)
		case !k.matchID:
			others = append(others, secret)
		}
	}
	return append(labelled, others...)
}

// Encrypt seals plaintext with the password labelled id. An empty id means the
// only password there is.
func (k *Keyring) Encrypt(plaintext []byte, id string) ([]byte, error) {
	secrets := k.Secrets()
	var ids []string
	for _, secret := range secrets {
		if secret.ID == id || id == "" && len(secrets) == 1 {
			return secret.Encrypt(plaintext, nil)
		}
		ids = append(ids, secret.ID)
	}
	switch {
	case len(ids) == 0:
		return nil, errors.New("a vault password is required to encrypt: give --ask-vault-pass, --vault-password-file or --vault-id")
	case id == "":
		return nil, fmt.Errorf("the vault ids %s are available to encrypt: choose one with --encrypt-vault-id", strings.Join(ids, ", "))
	}
	return nil, fmt.Errorf("no password has the vault id %q: the ids are %s", id, strings.Join(ids, ", "))
}

// Package crypt hashes passwords in the forms that /etc/shadow holds.
//
// The algorithms are written out here because a playbook chooses the salt, so
// that a second run changes nothing, and x/crypto's bcrypt does not allow that.
package crypt

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"strings"
)

// maxPassword is passlib's limit; SHA-crypt takes time quadratic in the length.
const maxPassword = 4096

// alphabet holds the digits of crypt's base 64, which are also those of a salt.
const alphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

// Options are the choices for one hash. Each may be left zero.
type Options struct {
	Salt     string // random if empty
	SaltSize int    // the length of a random salt
	Rounds   int    // for bcrypt, their logarithm
	Ident    string // bcrypt's version, such as "2b"
}

type scheme struct {
	saltSize                     int // the default, and the most
	rounds, minRounds, maxRounds int
	hash                         func(password []byte, o Options) (string, error)
}

func schemeNamed(name string) (scheme, error) {
	switch name {
	case "md5", "md5_crypt":
		return scheme{saltSize: 8, hash: md5Crypt}, nil
	case "sha256", "sha256_crypt":
		return scheme{16, 535000, 1000, 999999999, shaVariant{"5", sha256.New, 2}.crypt}, nil
	case "sha512", "sha512_crypt":
		return scheme{16, 656000, 1000, 999999999, shaVariant{"6", sha512.New, 1}.crypt}, nil
	case "blowfish", "bcrypt":
		return scheme{bcryptSaltSize, 12, 4, 31, bcrypt}, nil
	}
	return scheme{}, fmt.Errorf("the hash type %q is not supported: use sha512, sha256, bcrypt or md5", name)
}

// Hash returns password hashed by the named scheme: sha512, sha256, md5 (each
// also with "_crypt" after it), or bcrypt (also "blowfish").
func Hash(name, password string, o Options) (string, error) {
	s, err := schemeNamed(name)
	if err != nil {
		return "", err
	}
	if o.Salt == "" {
		o.Salt = s.randomSalt(o.SaltSize)
	}
	o.Rounds = cmp.Or(o.Rounds, s.rounds)
	switch {
	case len(password) > maxPassword:
		return "", fmt.Errorf("the password is longer than %d bytes", maxPassword)
	case strings.Contains(password, "\x00"):
		return "", errors.New("the password holds a NUL byte")
	case strings.Trim(o.Salt, alphabet) != "":
		return "", errors.New("invalid characters in salt: use letters, digits, . and /")
	case len(o.Salt) > s.saltSize:
		return "", fmt.Errorf("invalid salt size: %s takes at most %d characters", name, s.saltSize)
	case s.rounds != 0 && (o.Rounds < s.minRounds || o.Rounds > s.maxRounds):
		return "", fmt.Errorf("%s takes from %d to %d rounds, not %d", name, s.minRounds, s.maxRounds, o.Rounds)
	}
	return s.hash([]byte(password), o)
}

// NewSalt returns a random salt for the named scheme, of its usual length if
// size is 0.
func NewSalt(name string, size int) (string, error) {
	s, err := schemeNamed(name)
	if err != nil {
		return "", err
	}
	return s.randomSalt(size), nil
}

func (s scheme) randomSalt(size int) string {
	if size <= 0 {
		size = s.saltSize
	}
	salt := make([]byte, min(size, maxPassword))
	rand.Read(salt)
	for i, b := range salt {
		salt[i] = alphabet[b%64]
	}
	return string(salt)
}

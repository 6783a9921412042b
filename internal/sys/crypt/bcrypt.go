package crypt

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"

	"golang.org/x/crypto/blowfish" //nolint:staticcheck // bcrypt is defined over Blowfish
)

const (
	bcryptSaltSize = 22
	bcryptAlphabet = "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
)

func bcrypt(password []byte, o Options) (string, error) {
	ident := cmp.Or(o.Ident, "2b")
	if !slices.Contains([]string{"2", "2a", "2b", "2y"}, ident) {
		return "", fmt.Errorf("invalid ident %q: bcrypt has 2, 2a, 2b and 2y", ident)
	}
	encoding := base64.NewEncoding(bcryptAlphabet).WithPadding(base64.NoPadding)
	salt, err := encoding.DecodeString(o.Salt)
	if err != nil || len(o.Salt) != bcryptSaltSize {
		return "", fmt.Errorf("invalid salt size: bcrypt takes exactly %d characters", bcryptSaltSize)
	}
	if ident != "2" || len(password) == 0 { // the first version left out C's terminator
		password = append(password, 0)
	}
	cipher, err := blowfish.NewSaltedCipher(password, salt)
	if err != nil {
		return "", err
	}
	for range uint64(1) << o.Rounds {
		blowfish.ExpandKey(password, cipher)
		blowfish.ExpandKey(salt, cipher)
	}
	text := []byte("OrpheanBeholderScryDoubt")
	for block := range slices.Chunk(text, blowfish.BlockSize) {
		for range 64 {
			cipher.Encrypt(block, block)
		}
	}
	return fmt.Sprintf("$%s$%02d$%s%s", ident, o.Rounds, encoding.EncodeToString(salt), encoding.EncodeToString(text[:23])), nil
}

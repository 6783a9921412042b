package fuzz

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"

	"example.com/drover/internal/ansible/vault"
)

func FuzzVault(f *testing.F) {
	secret := vault.Secret{ID: "prod", Password: "correct horse"}
	const plaintext = "the only text sealed with this password"
	sealed, err := secret.Encrypt([]byte(plaintext), []byte("salt"))
	if err != nil {
		f.Fatal(err)
	}
	header, body, _ := strings.Cut(string(sealed), "\n")
	inner, _ := hex.DecodeString(strings.ReplaceAll(body, "\n", ""))
	const asEnvelope, asInner, asPlaintext = 0, 1, 2
	f.Add(byte(asEnvelope), sealed, "")
	f.Add(byte(asEnvelope), bytes.ReplaceAll(sealed, []byte("\n"), []byte(" ")), "")
	f.Add(byte(asEnvelope), []byte(fixture(f, "ansible/vault/testdata/plain.vault")), "")
	f.Add(byte(asInner), inner, "")
	f.Add(byte(asPlaintext), []byte("sixteen bytes!!\x01"), "dev")
	f.Add(byte(asPlaintext), []byte{}, "")

	f.Fuzz(func(t *testing.T, use byte, data []byte, id string) {
		switch use {
		case asPlaintext:
			checkSealing(t, data, id)
			return
		case asInner: // few mutations get through two layers of hexadecimal
			data = []byte(header + "\n" + hex.EncodeToString(data))
		}
		opened, err := vault.NewKeyring(secret).Decrypt(data)
		if err == nil && (string(opened) != plaintext || !vault.IsEncrypted(data)) {
			t.Fatalf("a forged envelope opens, to %q", opened)
		}
	})
}

func checkSealing(t *testing.T, plaintext []byte, id string) {
	secret := vault.Secret{ID: id, Password: "another"}
	sealed, err := secret.Encrypt(plaintext, []byte("salt"))
	if err != nil {
		return
	}
	opened, label, err := vault.NewKeyring(secret).Open(sealed)
	if err != nil || !bytes.Equal(opened, plaintext) {
		t.Fatalf("what was sealed opens to %q, %v", opened, err)
	}
	if id != "" && label.ID != id {
		t.Fatalf("the id %q comes back as %q", id, label.ID)
	}
}

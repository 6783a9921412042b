package account

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/draft"
	"example.com/drover/internal/sys/passwd"
)

// maxPublicKey bounds the file that is read as a public key.
const maxPublicKey = 1 << 20

type keyArgs struct {
	GenerateKey   bool    `arg:"generate_ssh_key" doc:"Give the user an SSH key, unless they have it."`
	KeyType       string  `arg:"ssh_key_type" default:"rsa" doc:"The kind of key."`
	KeyBits       int     `arg:"ssh_key_bits" doc:"The size of the key; by default ssh-keygen's."`
	KeyFile       string  `arg:"ssh_key_file,path" doc:"The key's file, which may be relative to the home; by default .ssh/id_TYPE."`
	KeyComment    *string `arg:"ssh_key_comment" doc:"The key's comment; by default it names the host."`
	KeyPassphrase string  `arg:"ssh_key_passphrase,secret" doc:"The key's passphrase."`
}

type keyInfo struct {
	Fingerprint string  `json:"ssh_fingerprint"`
	File        string  `json:"ssh_key_file"`
	PublicKey   *string `json:"ssh_public_key"`
}

func (t *userTask) ensureKey(ctx context.Context, user *passwd.User) (err error) {
	path := cmp.Or(t.KeyFile, ".ssh/id_"+strings.ReplaceAll(t.KeyType, "-", "_"))
	if !filepath.IsAbs(path) {
		if managed.Peek(user.Home, true) == nil && !t.call.Check {
			return fmt.Errorf("User %s home directory does not exist", t.Name)
		}
		path = filepath.Join(user.Home, path)
	}
	if t.mayWriteKey("private", path) && t.mayWriteKey("public", path+".pub") {
		if !t.call.Check {
			err = t.generateKey(ctx, user, path)
		}
		t.result.Changed = t.result.Changed || err == nil
	}
	t.result.keyInfo = &keyInfo{File: path}
	// The user chooses what this file leads to, so only a public key is repeated.
	text, _ := managed.ReadAll(path+".pub", maxPublicKey)
	if t.result.Fingerprint = fingerprint(text); t.result.Fingerprint != "" {
		t.result.PublicKey = new(strings.TrimSpace(text))
	}
	return err
}

func (t *userTask) mayWriteKey(half, path string) bool {
	switch {
	case managed.Peek(path, true) == nil:
		return true
	case t.Force:
		t.call.Warn(`Overwriting existing ssh key %s file "%s"`, half, path)
	default:
		t.call.Warn(`Found existing ssh key %s file "%s", no force, so skipping ssh-keygen generation`, half, path)
	}
	return t.Force
}

// generateKey keeps ssh-keygen out of the home, where it would follow the user's links.
func (t *userTask) generateKey(ctx context.Context, user *passwd.User, path string) error {
	scratch, err := draft.Folder(t.call.Env.TempDir(), "key")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	key := filepath.Join(scratch, "key")
	if err := t.runKeygen(ctx, key); err != nil {
		return err
	}
	settings := t.ownedBy(user)
	made, err := managed.MakeFolders(filepath.Dir(path))
	for i := 0; i < len(made) && err == nil; i++ {
		_, err = settings.WithMode("0700").Apply(ctx, made[i], false)
	}
	if err != nil {
		return err
	}
	if err := copyFile(ctx, key, path, settings.WithMode("0600")); err != nil {
		return err
	}
	return copyFile(ctx, key+".pub", path+".pub", settings.WithMode("0644"))
}

func (t *userTask) runKeygen(ctx context.Context, path string) error {
	if strings.ContainsAny(t.KeyPassphrase, "\r\n") {
		return errors.New("ssh_key_passphrase must be a single line")
	}
	host, _ := os.Hostname()
	c := command{"ssh-keygen", "-q", "-t", t.KeyType}
	c.number("-b", unlessEqual(&t.KeyBits, 0))
	c.text("-C", cmp.Or(t.KeyComment, new("ansible-generated on "+host)))
	if c = append(c, "-f", path); t.KeyPassphrase == "" {
		c = append(c, "-N", "")
	}
	// A passphrase answers the two prompts, which are no part of the result; on
	// the command line any user could read it.
	quiet := tools{call: t.call, outcome: &outcome{}}
	return quiet.feed(ctx, c, strings.Repeat(t.KeyPassphrase+"\n", 2))
}

// fingerprint returns what `ssh-keygen -l` says of a public key, or "" if text is not one.
func fingerprint(text string) string {
	kind, rest, _ := strings.Cut(strings.TrimSpace(text), " ")
	encoded, comment, _ := strings.Cut(rest, " ")
	blob, err := base64.StdEncoding.DecodeString(encoded)
	parts := splitBlob(blob)
	if err != nil || len(parts) < 2 || string(parts[0]) != kind {
		return ""
	}
	bits, name := 256, "ED25519"
	switch _, curve, isECDSA := strings.Cut(kind, "nistp"); {
	case kind == "ssh-rsa":
		bits, name = new(big.Int).SetBytes(parts[len(parts)-1]).BitLen(), "RSA"
	case kind == "ssh-dss":
		bits, name = new(big.Int).SetBytes(parts[1]).BitLen(), "DSA"
	case isECDSA:
		bits, _ = strconv.Atoi(strings.TrimSuffix(curve, "@openssh.com"))
		name = "ECDSA"
	}
	if strings.HasPrefix(kind, "sk-") {
		name += "-SK"
	}
	sum := sha256.Sum256(blob)
	return fmt.Sprintf("%d SHA256:%s %s (%s)", bits, base64.RawStdEncoding.EncodeToString(sum[:]), cmp.Or(comment, "no comment"), name)
}

// splitBlob returns the fields of a key, each of which follows its length.
func splitBlob(blob []byte) (parts [][]byte) {
	for len(blob) >= 4 {
		length, rest := binary.BigEndian.Uint32(blob), blob[4:]
		if uint64(length) > uint64(len(rest)) {
			return nil
		}
		parts, blob = append(parts, rest[:length]), rest[length:]
	}
	return parts
}

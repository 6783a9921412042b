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

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/draft"
)

// maxPublicKey bounds the file that is read as a public key.
const maxPublicKey = 1 << 20

// KeyGoal is an SSH key that a user should have.
type KeyGoal struct {
	// Type is as ssh-keygen takes it. Bits, if 0, is left to ssh-keygen.
	Type string
	Bits int
	// Path may be relative to the home. By default it is .ssh/id_TYPE.
	Path                string
	Comment, Passphrase string
	// Replace makes a new key even if there is one.
	Replace bool
}

// Key is a user's SSH key. Public and Fingerprint are empty if its public half cannot be read.
type Key struct{ Path, Public, Fingerprint string }

// EnsureKey gives a user who exists an SSH key.
func (u *User) EnsureKey(ctx context.Context, goal KeyGoal) (key Key, changes resource.Changes, err error) {
	h := u.accounts.host
	key.Path = cmp.Or(goal.Path, ".ssh/id_"+strings.ReplaceAll(goal.Type, "-", "_"))
	if !filepath.IsAbs(key.Path) {
		if managed.Peek(u.Entry.Home, true) == nil && !h.Check {
			return Key{}, nil, fmt.Errorf("User %s home directory does not exist", u.Name)
		}
		key.Path = filepath.Join(u.Entry.Home, key.Path)
	}
	if goal.mayWrite(h, "private", key.Path) && goal.mayWrite(h, "public", key.Path+".pub") {
		change := resource.Change{Subject: u.Name, Property: KeyProperty, New: key.Path}
		if managed.Peek(key.Path, true) != nil {
			change.Old = key.Path
		}
		err = changes.Apply(h, change, func() error { return goal.generate(ctx, h, ownedBy(h, u.Entry), key.Path) })
	}
	// The user can make this path a link to any file, so its content is returned only if it is a public key.
	text, _ := managed.ReadAll(key.Path+".pub", maxPublicKey)
	key.Fingerprint = fingerprint(text)
	if key.Fingerprint != "" {
		key.Public = strings.TrimSpace(text)
	}
	return key, changes, err
}

func (g KeyGoal) mayWrite(h resource.Host, half, path string) bool {
	switch {
	case managed.Peek(path, true) == nil:
		return true
	case g.Replace:
		h.Warn(`Overwriting existing ssh key %s file "%s"`, half, path)
	default:
		h.Warn(`Found existing ssh key %s file "%s", no force, so skipping ssh-keygen generation`, half, path)
	}
	return g.Replace
}

// generate makes the key in a temporary folder and copies it. In the home, ssh-keygen would follow the
// user's links.
func (g KeyGoal) generate(ctx context.Context, h resource.Host, settings *managed.Settings, path string) error {
	scratch, err := draft.Folder(h.Env.TempDir(), "key")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	key := filepath.Join(scratch, "key")
	if err := g.runKeygen(ctx, h, key); err != nil {
		return err
	}
	made, err := managed.MakeFolders(filepath.Dir(path))
	if err != nil {
		return err
	}
	for _, folder := range made {
		if _, err := settings.WithMode("0700").Apply(ctx, folder, false); err != nil {
			return err
		}
	}
	if err := copyFile(ctx, key, path, settings.WithMode("0600")); err != nil {
		return err
	}
	return copyFile(ctx, key+".pub", path+".pub", settings.WithMode("0644"))
}

func (g KeyGoal) runKeygen(ctx context.Context, h resource.Host, path string) error {
	if strings.ContainsAny(g.Passphrase, "\r\n") {
		return errors.New("the SSH key's passphrase must be a single line")
	}
	argv := resource.Argv{"ssh-keygen", "-q", "-t", g.Type}
	argv.Flag(g.Bits != 0, "-b", strconv.Itoa(g.Bits))
	argv = append(argv, "-C", g.Comment, "-f", path)
	argv.Flag(g.Passphrase == "", "-N", "")
	// A passphrase answers the two prompts; on the command line any user could read it.
	_, err := runTool(ctx, h, argv, strings.Repeat(g.Passphrase+"\n", 2))
	return err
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
		parts = append(parts, rest[:length])
		blob = rest[length:]
	}
	return parts
}

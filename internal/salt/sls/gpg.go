package sls

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/process"
)

// The lines around a message.
const (
	messageStart = "-----BEGIN PGP MESSAGE-----"
	messageEnd   = "-----END PGP MESSAGE-----"
)

// KeyDir returns the home of gpg that a configuration names. A relative one starts from configDir.
func KeyDir(config *value.Dict, configDir string) string {
	dir := cmp.Or(config.Text("gpg_keydir"), "gpgkeys")
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(configDir, dir)
}

// Decrypt returns a message's text. It runs gpg, since no library reads the private keys in the home of GnuPG 2.
func Decrypt(ctx context.Context, keyDir, message string) (string, error) {
	if _, err := os.Stat(keyDir); err != nil { // gpg would make it
		return "", fmt.Errorf("the renderer gpg has no keys: set gpg_keydir to the folder that holds them: %w", err)
	}
	argv := []string{"gpg", "--homedir", keyDir, "--batch", "--no-tty", "--quiet", "--decrypt"}
	output, err := process.Run(ctx, process.Command{Argv: argv, Stdin: strings.NewReader(message + "\n")})
	switch {
	case err != nil:
		return "", fmt.Errorf("the renderer gpg needs the program gpg: %w", err)
	case output.ExitCode != 0:
		return "", fmt.Errorf("a message cannot be decrypted with the keys in %s: %s", keyDir, strings.TrimSpace(output.Stderr))
	}
	return output.Stdout, nil
}

// Decrypted returns v with each PGP message in its texts replaced, and does not change v. decrypt is given a message,
// and the text in which it stands.
func Decrypted(v any, decrypt func(message, within string) (string, error)) (result any, err error) {
	switch v := v.(type) {
	case string:
		return decryptedText(v, decrypt)
	case *value.Dict:
		opened := v.Clone()
		for key, entry := range v.All() {
			if entry, err = Decrypted(entry, decrypt); err != nil {
				return nil, locate(v.PositionOf(value.Str(key)), err)
			}
			opened.Set(key, entry)
		}
		return opened, nil
	}
	result = value.WithEntries(v, func(entry any) any {
		if err == nil {
			entry, err = Decrypted(entry, decrypt)
		}
		return entry
	})
	return result, err
}

// located is an error that has the place of the innermost key.
type located struct{ error }

func (e located) Unwrap() error { return e.error }

func locate(at value.Position, err error) error {
	if _, hasPlace := errors.AsType[located](err); hasPlace {
		return err
	}
	return located{at.Errorf("%w", err)}
}

func decryptedText(whole string, decrypt func(message, within string) (string, error)) (string, error) {
	if !strings.Contains(whole, messageStart) {
		return whole, nil
	}
	var out strings.Builder
	for rest := whole; ; {
		before, after, found := strings.Cut(rest, messageStart)
		out.WriteString(before)
		if !found {
			return strings.TrimRight(out.String(), "\n"), nil // as Salt does, since a block of YAML ends with one
		}
		var body string
		if body, rest, found = strings.Cut(after, messageEnd); !found {
			return "", errors.New("a PGP message lacks its last line, " + messageEnd)
		}
		text, err := decrypt(messageStart+body+messageEnd, whole)
		if err != nil {
			return "", err
		}
		out.WriteString(text)
	}
}

func renderGPG(ctx context.Context, s *Session, _ *module.Call, d *document) (err error) {
	keyDir := KeyDir(s.options, s.options.Text("config_dir"))
	d.content, err = Decrypted(d.content, func(message, _ string) (string, error) { return Decrypt(ctx, keyDir, message) })
	return err
}

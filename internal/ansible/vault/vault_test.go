package vault

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The files in testdata were written by ansible-vault, with the password "pw".
func TestReadsAndWritesWhatAnsibleDoes(t *testing.T) {
	keys := NewKeyring(Secret{"other", "wrong"}, Secret{DefaultID, "pw"})
	for name, want := range map[string]string{"plain": "sixteen bytes..\n", "labelled": "héllo secret"} {
		data, err := os.ReadFile("testdata/" + name + ".vault")
		if err != nil {
			t.Fatal(err)
		}
		text := string(data)
		for _, variant := range []string{
			text, strings.TrimSpace(text), "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
			"\n  " + strings.ReplaceAll(text, "\n", " \n  "), strings.ReplaceAll(text, "\n", " "), strings.ReplaceAll(text, "\n", "\r"),
		} {
			if got, err := keys.Decrypt([]byte(variant)); err != nil || string(got) != want {
				t.Errorf("%q: got %q, %v", variant, got, err)
			}
		}
		e, _ := parseEnvelope(data)
		_, secret, _ := keys.Open(data)
		if again, err := secret.Encrypt([]byte(want), e.salt); err != nil || strings.TrimSpace(string(again)) != strings.TrimSpace(text) {
			t.Errorf("with Ansible's salt we wrote %s, %v", again, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	keys := NewKeyring(Secret{"a", "one"}, Secret{"b", "two"})
	sealed, err := keys.Encrypt([]byte("text"), "b")
	if err != nil {
		t.Fatal(err)
	}
	second := func(_ []byte, err error) error { return err }
	strict := &Keyring{secrets: []Secret{{"a", "two"}}, matchID: true}
	for want, err := range map[string]error{
		"no vault secrets found": second((*Keyring)(nil).Decrypt(sealed)),
		`for the vault id "b"`:   second(strict.Decrypt(sealed)),
		"damaged":                second(keys.Decrypt(sealed[:100])),
		"not vault encrypted":    second(keys.Decrypt([]byte("text"))),
		"unknown vault format":   second(keys.Decrypt([]byte("$ANSIBLE_VAULT;1.0;AES\n00"))),
		"--encrypt-vault-id":     second(keys.Encrypt(nil, "")),
		"the ids are a, b":       second(keys.Encrypt(nil, "c")),
		"semicolon":              second(Secret{ID: "a;b"}.Encrypt(nil, nil)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAlteredCiphertextIsRefused(t *testing.T) {
	secret := Secret{DefaultID, "pw"}
	sealed, _ := secret.Encrypt([]byte("more than one block of text"), nil)
	e, err := parseEnvelope(sealed)
	if err != nil {
		t.Fatal(err)
	}
	e.ciphertext[0] ^= 1
	if got, err := NewKeyring(secret).Decrypt(e.format()); err == nil {
		t.Errorf("got %q", got)
	}
}

func TestParseUndoesFormatAndRefusesAShortenedEnvelope(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		field := rapid.SliceOfN(rapid.Byte(), 16, 16)
		e := envelope{rapid.StringMatching(`[a-z]{0,5}`).Draw(t, "id"), field.Draw(t, "salt"), field.Draw(t, "mac"), field.Draw(t, "text")}
		data := e.format()
		if parsed, err := parseEnvelope(data); err != nil || !bytes.Equal(parsed.format(), data) {
			t.Fatalf("got %v, %v", parsed, err)
		}
		if _, err := parseEnvelope(data[:rapid.IntRange(0, len(data)-2).Draw(t, "length")]); err == nil {
			t.Fatal("a shortened envelope was read")
		}
	})
}

func write(t *testing.T, name, content string, mode os.FileMode) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoad(t *testing.T) {
	const script = "#!/bin/sh\necho \" args:$*\"\n"
	sealed, _ := Secret{Password: "from file"}.Encrypt([]byte("nested\n"), nil)
	var prompts, warnings []string
	keys, err := Load(t.Context(), Options{
		IDs: []string{
			"a@" + write(t, "pw", " from file\r\n", 0o600), "b@" + write(t, "keys-client.sh", script, 0o700),
			"c@prompt", "c@prompt", "d@" + write(t, "sealed", string(sealed), 0o600), "e@missing",
		},
		PasswordFiles: []string{write(t, "keys.sh", script, 0o700)},
		Ask:           true,
		Prompt:        func(text string) (string, error) { prompts = append(prompts, text); return "typed", nil },
		Warn:          func(text string) { warnings = append(warnings, text) },
	})
	want := []Secret{{"a", "from file"}, {"b", " args:--vault-id b"}, {"c", "typed"}, {"d", "nested"}, {DefaultID, " args:"}, {DefaultID, "typed"}}
	if err != nil || !slices.Equal(keys.Secrets(), want) {
		t.Errorf("got %q, %v", keys.Secrets(), err)
	}
	if !slices.Equal(prompts, []string{"Vault password (c): ", "Vault password: "}) || len(warnings) != 1 {
		t.Errorf("prompts %q, warnings %q", prompts, warnings)
	}
}

func TestLoadExplainsFailures(t *testing.T) {
	for want, source := range map[string]string{
		"was not found": "missing",
		"it is empty":   write(t, "pw", "\n", 0o600),
		"chmod -x":      write(t, "pw", "hunter2\n", 0o700),
		"exit status 3": write(t, "pw", "#!/bin/sh\nexit 3\n", 0o700),
		"cannot ask":    "prompt",
	} {
		if _, err := Load(t.Context(), Options{IDs: []string{source}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnIDThatWouldBeReadBackAsAnotherIsRefused(t *testing.T) {
	for id, refused := range map[string]bool{" ": true, "prod ": true, "\tprod": true, "prod\u00a0": true, "a;b": true, "my prod": false} {
		if _, err := (Secret{ID: id, Password: "x"}).Encrypt(nil, nil); (err != nil) != refused {
			t.Errorf("%q: got %v", id, err)
		}
	}
}

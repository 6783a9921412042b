package filter

import (
	"errors"
	"fmt"
	"io"
	"os"

	"example.com/drover/internal/ansible/vault"
	pure "example.com/drover/internal/lang/filter"
	"example.com/drover/internal/lang/jinja"
)

// Decryptions is a run's record of the text that came out of vaults.
type Decryptions interface {
	NoteDecrypted(text string)
	WasDecrypted(text string) bool
}

// AddVault adds the filters and tests that deal with vaults to those from
// Filters and Tests.
func AddVault(filters map[string]jinja.Filter, tests map[string]jinja.Test, record Decryptions) {
	filters["vault"] = pure.OnText("secret, salt=None, vault_id='filter_default', wrap_object=False", encrypt)
	filters["unvault"] = pure.OnText("secret, vault_id='filter_default'", func(c *jinja.Call, text string) (any, error) {
		password, err := pure.AsText(c.Args[0], "the secret")
		if err != nil || !vault.IsEncrypted([]byte(text)) {
			return text, err
		}
		plaintext, err := vault.NewKeyring(vault.Secret{ID: c.Text(1), Password: password}).Decrypt([]byte(text))
		if err != nil {
			return nil, fmt.Errorf("Unable to decrypt: %w", err)
		}
		record.NoteDecrypted(string(plaintext))
		return string(plaintext), nil
	}).Unlocking()
	tests["vault_encrypted"] = jinja.NewTest("", func(_ *jinja.Call, input any) (bool, error) {
		text, isText := input.(string)
		return isText && record.WasDecrypted(text), nil
	})
	tests["vaulted_file"] = onPath("", func(_ *jinja.Call, path string) (bool, error) { return isVaultedFile(path) })
}

func encrypt(c *jinja.Call, text string) (any, error) {
	password, err := pure.AsText(c.Args[0], "the secret")
	if err != nil {
		return nil, err
	}
	if c.Bool(3) {
		return nil, errors.New("wrap_object is not supported: write \"!vault |\" before the indented result instead")
	}
	var salt []byte
	if c.Bool(1) {
		salt = []byte(c.Text(1))
	}
	envelope, err := vault.Secret{ID: pure.OptionalText(c, 2, ""), Password: password}.Encrypt([]byte(text), salt)
	return string(envelope), err
}

func isVaultedFile(path string) (bool, error) {
	const headerSize = 256
	file, err := os.Open(path)
	if err != nil {
		return false, fmt.Errorf("Cannot test if the file is a vault: %w", err)
	}
	defer file.Close()
	header, err := io.ReadAll(io.LimitReader(file, headerSize))
	return vault.IsEncrypted(header), err
}

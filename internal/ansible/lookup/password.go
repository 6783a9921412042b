package lookup

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/lang/pyrandom"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/crypt"
	"example.com/drover/internal/sys/passwd"
	"example.com/drover/internal/sys/statefile"
)

const passwordOptions = "length chars encrypt ident seed"

const maxPasswordLength = 1 << 16

// storedPassword is the content of a password file.
type storedPassword struct{ text, salt, ident string }

func password(c *call) ([]any, error) {
	return c.eachText(func(term string) ([]any, error) {
		path, o := term, c.options()
		if strings.Contains(term, " ") {
			var err error
			if path, o, err = c.withInline(term, passwordOptions); err != nil {
				return nil, err
			}
		}
		path = passwd.ExpandHome(path)
		if !filepath.IsAbs(path) {
			path = filepath.Join(playbookDir(c.Scope), path)
		}
		stored, err := c.passwordAt(path, o)
		if err != nil || o.text("encrypt", "") == "" {
			return []any{stored.text}, err
		}
		hash, err := crypt.Hash(o.text("encrypt", ""), stored.text, crypt.Options{Salt: stored.salt, Ident: stored.ident})
		return []any{hash}, err
	})
}

// passwordAt reads a password file, creating it or adding a salt as needed.
func (c *call) passwordAt(path string, o *options) (storedPassword, error) {
	if path == os.DevNull {
		return storedPassword{}.completed(o)
	}
	stored, err := c.readPassword(path)
	if err != nil {
		return stored, err
	}
	if completed, err := stored.completed(o); err != nil || completed == stored {
		return completed, err
	}
	// Every host of a play may get here at once, and all must get one password.
	unlock, err := lockFolder(filepath.Dir(path))
	if err != nil {
		return stored, err
	}
	defer unlock()
	if stored, err = c.readPassword(path); err != nil {
		return stored, err
	}
	completed, err := stored.completed(o)
	if err != nil || completed == stored {
		return completed, err
	}
	return completed, completed.save(path)
}

func (c *call) readPassword(path string) (p storedPassword, _ error) {
	text, err := c.Files.Text(path)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	p.text = strings.TrimRight(text, " \t\n")
	if i := strings.LastIndex(p.text, " salt="); i >= 0 {
		p.salt, p.ident, _ = strings.Cut(p.text[i+len(" salt="):], " ident=")
		p.text = p.text[:i]
	}
	return p, err
}

// completed returns p with any missing password, salt or ident generated.
func (p storedPassword) completed(o *options) (_ storedPassword, err error) {
	if p.text == "" {
		p.text, err = generatePassword(o)
		if err != nil {
			return p, err
		}
	}
	scheme, ident := o.text("encrypt", ""), o.text("ident", "")
	if scheme != "" && p.salt == "" {
		p.salt, err = crypt.NewSalt(scheme, 0)
	}
	if ident != "" && p.ident != "" && ident != p.ident {
		return p, fmt.Errorf("the file was written with ident=%s, not %s", p.ident, ident)
	}
	if scheme == "bcrypt" {
		p.ident = cmp.Or(p.ident, ident, "2b")
	}
	return p, err
}

func (p storedPassword) save(path string) error {
	line := p.text
	if p.salt != "" {
		line += " salt=" + p.salt
	}
	if p.ident != "" {
		line += " ident=" + p.ident
	}
	if old, _ := os.ReadFile(path); vault.IsEncrypted(old) {
		return fmt.Errorf("%s is vaulted, so a salt cannot be added to it: use the password_hash filter", path)
	}
	return statefile.Write(path, []byte(line+"\n"), 0o600)
}

func lockFolder(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := statefile.Lock(folder, statefile.Exclusive); err != nil {
		folder.Close()
		return nil, err
	}
	return func() { folder.Close() }, nil
}

func generatePassword(o *options) (string, error) {
	length := o.int("length", 20)
	characters := alphabet(o.any("chars", nil))
	if o.err != nil || length < 1 || length > maxPasswordLength || len(characters) == 0 {
		return "", cmp.Or(o.err, fmt.Errorf("length must be between 1 and %d, and chars cannot be empty", maxPasswordLength))
	}
	below := func(n int) int {
		i, _ := rand.Int(rand.Reader, big.NewInt(int64(n))) // crypto/rand does not fail
		return int(i.Int64())
	}
	if o.given("seed") {
		generator, err := pyrandom.New(o.text("seed", ""))
		if err != nil {
			return "", err
		}
		below = generator.Index
	}
	generated := make([]rune, length)
	for i := range generated {
		generated[i] = characters[below(len(characters))]
	}
	return string(generated), nil
}

// alphabet expands a list of characters and names of sets of them. Written as
// one string, the list is set apart by commas, and two stand for a comma.
func alphabet(chars any) []rune {
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	const punctuation, whitespace = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", " \t\n\r\v\f"
	sets := map[string]string{
		"ascii_letters": lower + upper, "ascii_lowercase": lower, "ascii_uppercase": upper,
		"digits": digits, "hexdigits": digits + "abcdefABCDEF", "octdigits": digits[:8], "punctuation": punctuation,
		"whitespace": whitespace, "printable": digits + lower + upper + punctuation + whitespace,
	}
	names := texts(chars, "")
	if text, ok := chars.(string); ok {
		names = texts(text, ",")
		if strings.Contains(text, ",,") {
			names = append([]string{","}, names...)
		}
	}
	if !value.Truthy(chars) {
		names = []string{"ascii_letters", "digits", ".,:-_"}
	}
	var all strings.Builder
	for _, name := range names {
		all.WriteString(cmp.Or(sets[name], name))
	}
	// Ansible leaves out quote marks, which would break what the password is put into.
	return []rune(strings.NewReplacer(`"`, "", "'", "").Replace(all.String()))
}

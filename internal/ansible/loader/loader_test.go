package loader

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/value"
)

func write(t *testing.T, path, content string) string {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoadVars(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"empty.yml", "", "{}"},
		{"windows.yml", "\ufeffa: |\r\n  x\r\nb: yes", `{'a': 'x\n', 'b': True}`},
		{"little.yml", "\xff\xfea\x00:\x00 \x00\xe9\x00", "{'a': 'é'}"},
		{"big.yml", "\xfe\xff\x00a\x00:\x00 \x001", "{'a': 1}"},
		{"json.yml", "{\n\t\"a\": 1e3\n}", "{'a': 1000.0}"},
		{"list.yml", "- a", "list.yml: variables must be stored as a dictionary, not a list"},
		{"broken.json", "{\n\"a\": [1}", "broken.json:2: invalid JSON"},
		{"locked.yml", "$ANSIBLE_VAULT;1.1;AES256\n00", "locked.yml: Attempting to decrypt but no vault secrets found"},
	} {
		vars, err := NewLoader(nil, nil).LoadVars(write(t, filepath.Join(t.TempDir(), c.name), c.content))
		if err == nil && value.Repr(vars) != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %s, %v", c.name, value.Repr(vars), err)
		}
	}
}

func TestAFileIsParsedAgainOnlyWhenItChanges(t *testing.T) {
	loader, path := NewLoader(nil, nil), write(t, filepath.Join(t.TempDir(), "v.yml"), "a: 1")
	first, _ := loader.LoadVars(path)
	second, _ := loader.LoadVars(path)
	third, err := loader.LoadVars(write(t, path, "a: 22"))
	if err != nil || first != second || third.Get("a") != int64(22) {
		t.Errorf("got %p, %p, %s, %v", first, second, value.Repr(third), err)
	}
}

func TestDecryptedValuesBecomeSecrets(t *testing.T) {
	var secrets redact.Secrets
	keys := vault.NewKeyring(vault.Secret{Password: "pw"})
	loader := NewLoader(keys, &secrets)
	file, _ := keys.Encrypt([]byte("db_password: [correct horse]\nuser: root"), "")
	if _, err := loader.Load(write(t, filepath.Join(t.TempDir(), "v.yml"), string(file))); err != nil {
		t.Fatal(err)
	}
	inline, _ := keys.Encrypt([]byte("1234"), "")
	if got, err := loader.Decrypt(&value.Encrypted{Envelope: string(inline)}); err != nil || got != "1234" || !loader.WasDecrypted(got) {
		t.Errorf("got %q, %v", got, err)
	}
	if got := secrets.Text("db_password correct horse root 1234"); got != "db_password ******** root ********" {
		t.Errorf("got %q", got)
	}
}

func TestAuthored(t *testing.T) {
	loader := NewLoader(nil, nil)
	loader.Vouch("vouched")
	if _, err := loader.Parse("key: [a > 1, '{{ b }}', !unsafe '{{ c }}', !unsafe d]", "-e"); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{"a > 1": true, "{{ b }}": true, "vouched": true, "{{ c }}": false, "d": false, "key": true, "a > 2": false} {
		if loader.Authored(text) != want {
			t.Errorf("Authored(%q) = %v", text, !want)
		}
	}
}

func TestFind(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("HOME", filepath.Dir(write(t, filepath.Join(t.TempDir(), "h"), "")))
	for _, path := range []string{"role/files/a", "role/a", "role/b", "play/files/b", "play/files/dir/c"} {
		write(t, path, "")
	}
	searchPath := []string{"role", "play"}
	for name, want := range map[string]string{
		"a": "role/files/a", "files/a": "role/files/a", "b": "role/b", "dir/": "play/files/dir/", "~/h": os.Getenv("HOME") + "/h",
	} {
		if got, err := Find(searchPath, "files", name); err != nil || got != want {
			t.Errorf("Find(%q) = %q, %v", name, got, err)
		}
	}
	_, err := Find(searchPath, "files", "z")
	if !errors.Is(err, fs.ErrNotExist) || !strings.HasSuffix(err.Error(), "role/files/z\n\trole/z\n\tplay/files/z\n\tplay/z") {
		t.Errorf("got %v", err)
	}
}

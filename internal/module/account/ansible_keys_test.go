package account

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/module/moduletest"
)

func TestAKeyReadsBackAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := authorizedKey{
			options: rapid.SliceOfN(rapid.StringMatching(`no-pty|command="(ssh-rsa|[a, #]|\\")*"`), 0, 3).Draw(t, "options"),
			kind:    "ssh-ed25519", blob: "AAAA", comment: rapid.StringMatching(`([a"#]+( ssh-rsa)?)?`).Draw(t, "comment"),
		}
		if again, ok := parseAuthorizedKey(key.String() + "\r"); !ok || !again.equal(key) {
			t.Fatalf("%s reads as %#v", key, again)
		}
	})
}

func TestKnownHosts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "known_hosts")
	const others = "a.example,b.example ssh-rsa AAAA\n@cert-authority *.example ssh-ed25519 CCCC\n"
	if err := os.WriteFile(path, []byte(others), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		changed bool
		args    []any
	}{
		{false, []any{"name", "B.example", "key", "b.example ssh-rsa AAAA"}},
		{true, []any{"name", "[c.example]:2222", "key", "# scan\n[c.example]:2222 ssh-rsa BBBB\n[c.example]:2222 ssh-ed25519 DDDD", "hash_host", true}},
		{false, []any{"name", "[c.example]:2222", "key", "[c.example]:2222 ssh-ed25519 DDDD", "hash_host", true}},
		{false, []any{"name", "c.example", "state", "absent"}},
		{true, []any{"name", "[c.example]:2222", "state", "absent"}},
	} {
		moduletest.Expect(t, moduletest.Run(t, keyModules(), "known_hosts", append(step.args, "path", path)...), "changed", step.changed)
		if text, _ := os.ReadFile(path); strings.Contains(string(text), "c.example") {
			t.Errorf("the name is not hashed: %s", text)
		}
	}
	if text, _ := os.ReadFile(path); string(text) != others {
		t.Errorf("the file holds %q", text)
	}
	moduletest.Expect(t, moduletest.Run(t, keyModules(), "known_hosts", "name", "x", "key", "y ssh-rsa AAAA", "path", path), "failed", true)
}

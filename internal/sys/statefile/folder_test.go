package statefile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOwnFolder(t *testing.T) {
	root := t.TempDir()
	for name, mode := range map[string]os.FileMode{".": 0o700, "private": 0o755, "open": 0o777, "group": 0o770, "sticky": 0o777 | os.ModeSticky} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(path, 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.Chmod(path, mode); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"to-private": "private", "to-open": "open", "loop": "loop", "dangling": "nowhere"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	for path, trusted := range map[string]bool{
		"private/a/b": true, "sticky/mine": true, "to-private/c": true,
		"open": false, "open/mine": false, "group/mine": false, "sticky": false, "to-open/mine": false, "loop/a": false, "dangling/a": false,
	} {
		if err := OwnFolder(filepath.Join(root, path)); (err == nil) != trusted {
			t.Errorf("%s: got %v, want trusted = %v", path, err, trusted)
		}
	}
	if _, err := os.Stat(filepath.Join(root, "open", "mine")); err == nil {
		t.Error("a folder was made where it cannot be trusted")
	}
}

package statefile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAFileThatDiffersIsWrittenAnew(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	var before os.FileInfo
	for _, step := range []struct {
		content string
		mode    os.FileMode
		anew    bool
	}{{"one", 0o644, true}, {"one", 0o644, false}, {"two", 0o644, true}, {"two", 0o600, true}} {
		if err := Write(path, []byte(step.content), step.mode); err != nil {
			t.Fatal(err)
		}
		content, _ := os.ReadFile(path)
		now, err := os.Stat(path)
		if err != nil || string(content) != step.content || now.Mode() != step.mode || os.SameFile(before, now) == step.anew {
			t.Errorf("after %+v the file is %+v, with %q (%v)", step, now, content, err)
		}
		before = now
	}
}

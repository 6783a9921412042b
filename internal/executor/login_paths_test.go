package executor

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestLoginPathsFollowWhatIsIncluded(t *testing.T) {
	home := t.TempDir()
	for name, text := range map[string]string{
		".bashrc": "[ -f ~/tool ] && . \"$HOME/tool\"\n# source ~/off\nsource ~/$OTHER\n",
		"tool":    "source ~/.bashrc; source ~/absent\n@include relative\nDefaults env_file = " + home + "/variables\n",
	} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var paths []string
	for _, file := range loginFiles(home) {
		paths = append(paths, file.path)
	}
	for name, want := range map[string]bool{"tool": true, "absent": true, "relative": true, "variables": true, "off": false, "$OTHER": false} {
		if got := slices.Contains(paths, filepath.Join(home, name)); got != want {
			t.Errorf("whether %s is watched is %v", name, got)
		}
	}
}

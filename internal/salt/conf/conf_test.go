package conf

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/drover/internal/sys/statefile"
)

func TestADaemonRefusesWhatEveryoneCanWrite(t *testing.T) {
	for _, c := range []struct {
		folder, file     os.FileMode
		named, isRefused bool
	}{
		{folder: 0o755, file: 0o644},
		{folder: 0o777, file: 0o644, isRefused: true},
		{folder: 0o755, file: 0o666, isRefused: true},
		{folder: 0o755, file: 0o666, named: true, isRefused: true},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "config.yml")
		if err := errors.Join(os.WriteFile(path, []byte("id: a"), 0o600), os.Chmod(path, c.file), os.Chmod(dir, c.folder)); err != nil {
			t.Fatal(err)
		}
		if !c.named {
			path = ""
		}
		settings, _, err := Read(path, dir)
		if refused := err != nil && strings.Contains(err.Error(), "chmod o-w"); refused != c.isRefused || settings.Has("id") == refused {
			t.Errorf("%+v: got %v, %v", c, settings, err)
		}
		release, err := statefile.Claim(dir, 0o700)
		if err == nil {
			release()
		}
		if (err != nil) != (c.folder == 0o777) {
			t.Errorf("%+v: claiming the folder gives %v", c, err)
		}
	}
}

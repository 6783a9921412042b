package smallfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAFileIsReadWholeUpToTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if _, err := Read(path, 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	for _, size := range []int{1, 4095, 4096, 4097, 100_000} {
		want := strings.Repeat("0123456", size)[:size]
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(path, size); got != want || err != nil {
			t.Errorf("of %d bytes, %d were read: %v", size, len(got), err)
		}
		if _, err := Read(path, size-1); !errors.Is(err, syscall.EFBIG) {
			t.Errorf("%d bytes, one past the limit, gave %v", size, err)
		}
	}
}

package statefile

import (
	"errors"
	"os"
	"testing"
)

func TestLocksExcludeUntilTheirFilesAreClosed(t *testing.T) {
	dir := t.TempDir()
	open := func() *os.File {
		file, err := os.Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { file.Close() })
		return file
	}
	first, second, writer := open(), open(), open()
	if err := errors.Join(Lock(first, Shared), TryLock(second, Shared)); err != nil {
		t.Fatal(err)
	}
	if err := TryLock(writer, Exclusive); !errors.Is(err, ErrInUse) {
		t.Errorf("an exclusive lock beside shared ones: got %v", err)
	}
	first.Close()
	second.Close()
	if err := Lock(writer, Exclusive); err != nil {
		t.Fatal(err)
	}
	if err := TryLock(open(), Shared); !errors.Is(err, ErrInUse) {
		t.Errorf("a shared lock beside an exclusive one: got %v", err)
	}
}

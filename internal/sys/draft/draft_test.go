package draft

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyTheDraftsOfAWriterThatIsGoneAreRemoved(t *testing.T) {
	ended := exec.Command("true")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	dead := fmt.Sprintf("%s-%d-", machine(), ended.Process.Pid)
	stays := map[string]bool{
		".drover-" + dead + "ABC":            false,
		".drover-" + dead + "ABC.conf":       false,
		".drover-vault-" + dead + "123/text": false,
		Name():                               true,
		fmt.Sprintf(".drover-00000000-%d-ABC", ended.Process.Pid): true, // another machine's
		".drover-notes": true,
	}
	for name := range stays {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	live, err := Folder(dir, "test")
	if err != nil {
		t.Fatal(err)
	}
	stays[filepath.Base(live)] = true
	Sweep(dir)
	for name, want := range stays {
		if _, err := os.Lstat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s stays: %t, want %t", name, err == nil, want)
		}
	}
}

func TestEveryNameIsRecognised(t *testing.T) {
	folder, err := Folder(t.TempDir(), "test")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{Name(), Name() + ".conf", filepath.Base(folder)} {
		if parts := draftName().FindStringSubmatch(name); parts == nil || parts[1]+"-"+parts[2]+"-" != owner() {
			t.Errorf("%s is read as %q", name, parts)
		}
	}
}

func TestAnotherMachinesDraftGoesOnceItIsOld(t *testing.T) {
	if !isAbandoned("00000000", os.Getpid(), maxIdle+time.Second) || isAbandoned(machine(), os.Getpid(), 2*maxIdle) {
		t.Error("age must decide for another machine's draft, and only for that")
	}
}

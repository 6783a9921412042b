package file_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/file"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/process"
)

func TestTempfile(t *testing.T) {
	folder := t.TempDir()
	for state, mode := range map[string]string{"file": "0600", "directory": "0700"} {
		call := &module.Call{Env: process.Inherit(map[string]string{"TMPDIR": folder})}
		result := moduletest.RunCall(t, file.Modules(), "tempfile", call, "state", state, "suffix", ".x")
		moduletest.Expect(t, result, "changed", true, "state", state, "mode", mode)
		if matched, _ := filepath.Match(folder+"/ansible.????????.x", result.Text("path")); !matched {
			t.Errorf("made %s", result.Text("path"))
		}
	}
}

func TestTimesAreLocalAndSetApart(t *testing.T) {
	path := t.TempDir()
	moduletest.Expect(t, moduletest.Run(t, file.Modules(), "file", "path", path, "modification_time", "202001020304.05"), "changed", true)
	moduletest.Expect(t, moduletest.Run(t, file.Modules(), "file", "path", path, "access_time", "2 Jan 21", "access_time_format", "%d %b %y"), "changed", true)
	got := managed.Peek(path, false)
	if !got.Modified.Equal(time.Date(2020, 1, 2, 3, 4, 5, 0, time.Local)) || !got.Accessed.Equal(time.Date(2021, 1, 2, 0, 0, 0, 0, time.Local)) {
		t.Errorf("modified at %v, accessed at %v", got.Modified, got.Accessed)
	}
}

func TestMimeOfANameLikeAnOption(t *testing.T) {
	want := map[string]string{"-z": "text/plain", ".": "inode/directory"}
	if _, err := exec.LookPath("file"); err != nil {
		want = map[string]string{"-z": "unknown", ".": "unknown"}
	}
	t.Chdir(t.TempDir())
	if err := os.WriteFile("-z", []byte("some text\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, mimeType := range want {
		moduletest.Expect(t, moduletest.Run(t, file.Modules(), "stat", "path", path).Dict("stat"), "mimetype", mimeType)
	}
}

func TestWalksEndAtACircleOfLinks(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"/a", "/b"} {
		if err := os.Symlink(".", folder+name); err != nil {
			t.Fatal(err)
		}
	}
	moduletest.Expect(t, moduletest.Run(t, file.Modules(), "find", "paths", folder, "recurse", true, "follow", true, "file_type", "any"), "matched", 2)
	moduletest.Expect(t, moduletest.Run(t, file.Modules(), "file", "path", folder, "recurse", true, "mode", "0711"), "changed", true)
}

func TestOffersStayInDest(t *testing.T) {
	call := &module.Call{Files: []wire.File{{Name: "../x", Kind: wire.Folder}}}
	result := moduletest.RunCall(t, file.Modules(), file.ReceiveFunction, call, "dest", t.TempDir(), file.ShapeArgument, "tree")
	if !strings.Contains(result.Text("msg"), "outside dest") {
		t.Errorf("got %v", result)
	}
}

func TestCopyOfContentNeedsNoController(t *testing.T) {
	path := t.TempDir() + "/f"
	for _, changed := range []bool{true, false} {
		moduletest.Expect(t, moduletest.Run(t, file.Modules(), "copy", "content", "one\n", "dest", path), "changed", changed, "size", 4)
	}
	moduletest.Expect(t, moduletest.Run(t, file.Modules(), "copy", "src", path, "dest", path+"2"), "failed", true)
}

func TestCopyOnTheHostRefusesADevice(t *testing.T) {
	result := moduletest.Run(t, file.Modules(), "copy", "src", os.DevNull, "dest", t.TempDir()+"/f", "remote_src", true)
	moduletest.Expect(t, result, "failed", true, "msg", "Cannot copy invalid source '/dev/null': not a file")
}

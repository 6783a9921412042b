package executor

import (
	"crypto/sha1"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/wire"
)

// offer returns a call with files given as NAME=CONTENT, and the names that it is asked for.
func offer(files ...string) (call *module.Call, asked *[]string) {
	call, asked = new(module.Call), new([]string)
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		call.Files = append(call.Files, wire.File{Name: name, Size: int64(len(content)), SHA1: fmt.Sprintf("%x", sha1.Sum([]byte(content)))})
	}
	call.Streams.Upload = func(indexes []int, w io.Writer) error {
		for _, i := range indexes {
			name, content, _ := strings.Cut(files[i], "=")
			*asked = append(*asked, name)
			fmt.Fprint(w, content)
		}
		return nil
	}
	return call, asked
}

func privateCache(t *testing.T) {
	home := t.TempDir()
	if err := os.Chmod(home, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", home)
}

func openTree(t *testing.T, wantAsked string, files ...string) *pythonTree {
	t.Helper()
	call, asked := offer(files...)
	tree, err := openPythonTree(call)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(tree.close)
	if got := strings.Join(*asked, " "); got != wantAsked {
		t.Errorf("the host asked for %q, want %q", got, wantAsked)
	}
	return tree
}

func TestHostAsksOnlyForWhatItsCacheLacks(t *testing.T) {
	privateCache(t)
	first := openTree(t, "lib/basic.py one.py", "lib/basic.py=shared", "one.py=1")
	openTree(t, "", "lib/basic.py=shared", "one.py=1")

	const bytecode = "/lib/__pycache__/basic.cpython-313.pyc"
	if err := os.Mkdir(filepath.Dir(first.dir+bytecode), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{bytecode, "/one.py"} {
		if err := os.WriteFile(first.dir+path, []byte("x"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := os.Stat(openTree(t, "two.py", "lib/basic.py=shared", "two.py=2").dir + bytecode); err != nil {
		t.Errorf("the bytecode is not shared: %v", err)
	}
	openTree(t, "one.py", "lib/basic.py=shared", "one.py=1") // it was damaged above
	openTree(t, "lib/basic.py", "lib/basic.py=newer!", "two.py=2")
}

func TestCacheIsBoundedAndSparesWhatIsInUse(t *testing.T) {
	privateCache(t)
	inUse := openTree(t, "m.py", "m.py=in use")
	for i := range keptTrees + 10 {
		openTree(t, "m.py", fmt.Sprint("m.py=", i)).close()
	}
	if entries, _ := os.ReadDir(inUse.cache); len(entries) > keptTrees+1 {
		t.Errorf("the cache has %d trees", len(entries))
	}
	if _, err := os.Stat(inUse.dir + "/m.py"); err != nil {
		t.Error(err)
	}
}

func TestAFileCannotLeaveItsTree(t *testing.T) {
	privateCache(t)
	for _, name := range []string{"../out.py", "/abs.py", ""} {
		call, asked := offer(name + "=x")
		if _, err := openPythonTree(call); err == nil || len(*asked) > 0 {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestPythonGetsItsArgumentsOnStdin(t *testing.T) {
	privateCache(t)
	offered, _ := offer("__main__.py=")
	script := `printf '{"argv": "%s", "mood": "%s", "stdin": %s, "warnings": [{"event": {"msg": "careful"}}]}' "$*" "$MOOD" "$(cat)"`
	call := &wire.Call{
		Args: value.DictOf("password", "swordfish"), Files: offered.Files,
		Python: &wire.Python{Module: "a.b", Interpreter: []string{"MOOD=calm", "/bin/sh", "-c", script}},
	}
	result, err := New(nil, "").Call(t.Context(), call, offered.Streams)
	args := result.Dict("stdin").Dict("ANSIBLE_MODULE_ARGS")
	if err != nil || result.Text("argv") != "a.b" || result.Text("mood") != "calm" || args.Text("password") != "swordfish" {
		t.Fatalf("got %s, %v", value.Repr(result), err)
	}
	if warnings, _ := value.Items(result.Get("warnings")); !slices.Equal(warnings, []any{"careful"}) {
		t.Errorf("the warnings are %v", warnings)
	}
	if _, err := os.Stat(args.Text("_ansible_remote_tmp")); err == nil {
		t.Error("the temporary folder was left")
	}

	call.Python.Interpreter = []string{"/absent/python3"}
	if result, _ := New(nil, "").Call(t.Context(), call, offered.Streams); !strings.Contains(result.Text("msg"), "set ansible_python_interpreter") {
		t.Errorf("got %s", value.Repr(result))
	}
}

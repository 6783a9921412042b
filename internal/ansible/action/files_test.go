package action

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/drover/internal/ansible/loader"
	"example.com/drover/internal/ansible/templating"
	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/file"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/module/moduletest/replay"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/sys/process"
)

// fileHost runs the file modules on this machine, and counts what travels.
type fileHost struct {
	keys                  *vault.Keyring
	vars                  *value.Dict
	home                  string
	check                 bool
	calls, uploads, files int
	// tamper changes what the host answers.
	tamper func(*value.Dict, wire.Streams)
}

func (h *fileHost) Call(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	h.calls++
	upload := streams.Upload
	streams.Upload = func(indexes []int, w io.Writer) error {
		h.uploads, h.files = h.uploads+1, h.files+len(indexes)
		return upload(indexes, w)
	}
	onHost := &module.Call{Check: call.Check, Diff: call.Diff, Env: process.Inherit(map[string]string{"HOME": h.home}), Files: call.Files, Streams: streams}
	result, _ := module.NewRegistry(file.Modules()...).Find(call.Function).Run(ctx, onHost, call.Args)
	if h.tamper != nil {
		h.tamper(result, streams)
	}
	return result, nil
}

func (h *fileHost) runArgs(t *testing.T, name string, args *value.Dict) *value.Dict {
	t.Helper()
	h.calls, h.uploads, h.files = 0, 0, 0
	files := loader.NewLoader(h.keys, nil)
	eval := templating.New(templating.Options{Files: files}).For(t.Context(), templating.Vars(h.vars))
	resolved, err := eval.Resolve(args)
	if err != nil {
		t.Fatal(err)
	}
	request := &Request{
		Host: "localhost", Args: resolved.(*value.Dict), Call: wire.Call{Check: h.check, Diff: true},
		Conn: h, Files: files, Sources: &Sources{}, Eval: eval,
	}
	actions := fileActions()
	result, err := actions[slices.IndexFunc(actions, func(a *Action) bool { return a.Name == name })].Run(t.Context(), request)
	if err != nil {
		return module.Outcome(nil, err)
	}
	return result
}

func (h *fileHost) run(t *testing.T, name string, args ...any) *value.Dict {
	t.Helper()
	return h.runArgs(t, name, value.DictOf(args...))
}

func (h *fileHost) expectTraffic(t *testing.T, uploads, files int) {
	t.Helper()
	if h.calls != 1 || h.uploads != uploads || h.files != files {
		t.Errorf("%d calls fetched %d files in %d uploads, want one call to fetch %d in %d", h.calls, h.files, h.uploads, files, uploads)
	}
}

func putFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func expectFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func expectEntries(t *testing.T, folder string, want int) {
	t.Helper()
	if entries, _ := os.ReadDir(folder); len(entries) != want {
		t.Errorf("%s holds %v, want %d entries", folder, entries, want)
	}
}

func TestMain(m *testing.M) { replay.Main(m) }

func TestFilesAsAnsible(t *testing.T) {
	replay.Run(t, "testdata/files.jsonl", func(t *testing.T, name string, args *value.Dict, check bool) *value.Dict {
		return (&fileHost{check: check}).runArgs(t, name, args)
	})
}

func TestCopyMovesOnlyWhatDiffers(t *testing.T) {
	src, dest, h := t.TempDir(), t.TempDir(), &fileHost{}
	for i := range 40 {
		putFile(t, fmt.Sprintf("%s/%d/%d", src, i%3, i), fmt.Sprint(i))
	}
	moduletest.Expect(t, h.run(t, "copy", "src", src+"/", "dest", dest), "changed", true)
	h.expectTraffic(t, 1, 40)
	expectFile(t, dest+"/0/39", "39")
	moduletest.Expect(t, h.run(t, "copy", "src", src+"/", "dest", dest, "mode", "0600"), "changed", true)
	h.expectTraffic(t, 0, 0)
	putFile(t, dest+"/1/1", "x")
	moduletest.Expect(t, h.run(t, "copy", "src", src+"/", "dest", dest), "changed", true)
	h.expectTraffic(t, 1, 1)
	expectFile(t, dest+"/1/1", "1")
}

func TestCopyOfLinksCreatesTheirFolder(t *testing.T) {
	src, dest := t.TempDir(), t.TempDir()
	if err := os.Symlink("../f", src+"/link"); err != nil {
		t.Fatal(err)
	}
	for _, remote := range []bool{false, true} {
		folder := fmt.Sprint(dest, "/", remote)
		for _, changed := range []bool{true, false} {
			moduletest.Expect(t, new(fileHost).run(t, "copy", "src", src+"/", "dest", folder, "remote_src", remote, "local_follow", false), "changed", changed)
		}
		if target, _ := os.Readlink(folder + "/link"); target != "../f" {
			t.Errorf("the link in %s leads to %q", folder, target)
		}
	}
}

func TestCopyOfAFolderIsAllOrNothing(t *testing.T) {
	src, dest := t.TempDir(), t.TempDir()
	putFile(t, src+"/a", "good")
	putFile(t, src+"/b", "bad")
	moduletest.Expect(t, new(fileHost).run(t, "copy", "src", src+"/", "dest", dest, "validate", "grep good %s"), "failed", true, "exit_status", 1)
	expectEntries(t, dest, 0)
}

func TestCopyKeepsJSONInKeyValueArguments(t *testing.T) {
	dest := t.TempDir() + "/F"
	args, err := words.ParseArgs(`content="{{ d | to_json }}" dest=`+dest, false, value.Position{})
	if err != nil {
		t.Fatal(err)
	}
	h := &fileHost{vars: value.DictOf("d", value.DictOf("k", "two words"))}
	moduletest.Expect(t, h.runArgs(t, "copy", args), "changed", true)
	expectFile(t, dest, `{"k": "two words"}`)
}

func TestVaultedSources(t *testing.T) {
	h := &fileHost{keys: vault.NewKeyring(vault.Secret{ID: vault.DefaultID, Password: "pw"})}
	envelope, err := h.keys.Encrypt([]byte("classified\n"), "")
	if err != nil {
		t.Fatal(err)
	}
	src := putFile(t, t.TempDir()+"/secret", string(envelope))
	for name, args := range map[string][]any{"copy": {"src", src}, "template": {"src", src}, "assemble": {"src", filepath.Dir(src), "remote_src", false}} {
		dest := t.TempDir() + "/out"
		if result := value.Repr(h.run(t, name, append(args, "dest", dest)...)); strings.Contains(result, "classified") {
			t.Errorf("%s shows the secret: %s", name, result)
		}
		expectFile(t, dest, "classified\n")
	}
	dest := t.TempDir() + "/out"
	moduletest.Expect(t, h.run(t, "copy", "src", src, "dest", dest, "decrypt", false), "changed", true)
	expectFile(t, dest, string(envelope))
}

func TestTemplateIntoAFolderLeavesItsMode(t *testing.T) {
	src, dest, h := putFile(t, t.TempDir()+"/t.j2", "{{ 1 + 1 }}"), t.TempDir(), &fileHost{}
	before, _ := os.Stat(dest)
	for _, changed := range []bool{true, false} {
		moduletest.Expect(t, h.run(t, "template", "src", src, "dest", dest+"/", "mode", "0444"), "changed", changed, "mode", "0444", "dest", dest+"/t.j2")
	}
	h.expectTraffic(t, 0, 0)
	if after, _ := os.Stat(dest); after.Mode() != before.Mode() {
		t.Errorf("the folder went from %v to %v", before.Mode(), after.Mode())
	}
}

func TestFetch(t *testing.T) {
	h, dest := &fileHost{home: t.TempDir()}, t.TempDir()
	src := putFile(t, h.home+"/f", "one")
	moduletest.Expect(t, h.run(t, "fetch", "src", "~/f", "dest", dest), "changed", true, "dest", dest+"/localhost"+src)
	moduletest.Expect(t, h.run(t, "fetch", "src", "~/f", "dest", dest), "changed", false)
	moduletest.Expect(t, h.run(t, "fetch", "src", "/../../.."+src, "dest", dest), "changed", false, "dest", dest+"/localhost"+src)
	h.expectTraffic(t, 0, 0)
	expectFile(t, dest+"/localhost"+src, "one")
	expectEntries(t, dest, 1)

	moduletest.Expect(t, h.run(t, "fetch", "src", putFile(t, h.home+"/empty", ""), "dest", dest+"/", "flat", true), "changed", true)
	expectFile(t, dest+"/empty", "")
}

func TestFetchRefusesWhatIsNoPathOfAFile(t *testing.T) {
	h, dest := &fileHost{}, t.TempDir()
	putFile(t, dest+"/f", "one")
	for want, args := range map[string][]any{
		"src and dest are required":  {"dest", dest},
		"must be a string, not list": {"src", value.NewList("f"), "dest", dest, "fail_on_missing", false},
		"is an existing directory":   {"src", "/" + filepath.Base(dest), "dest", filepath.Dir(dest) + "/", "flat", true},
	} {
		if got := h.run(t, "fetch", args...).Text("msg"); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expectEntries(t, dest, 1)
}

func TestFetchStaysInDest(t *testing.T) {
	h, dest, outside := &fileHost{home: t.TempDir()}, t.TempDir(), t.TempDir()
	src := putFile(t, h.home+"/f", "one")
	if err := os.Symlink(outside, dest+"/localhost"); err != nil {
		t.Fatal(err)
	}
	moduletest.Expect(t, h.run(t, "fetch", "src", src, "dest", dest), "failed", true)
	expectEntries(t, outside, 0)

	h.tamper = func(result *value.Dict, _ wire.Streams) { result.Set("source", "../../x") }
	moduletest.Expect(t, h.run(t, "fetch", "src", "~/f", "dest", dest+"/inner"), "dest", dest+"/inner/localhost/x")
}

func TestFetchKeepsNothingThatWasDamaged(t *testing.T) {
	h, dest := &fileHost{}, t.TempDir()
	h.tamper = func(_ *value.Dict, streams wire.Streams) { fmt.Fprint(streams.Download, "noise") }
	moduletest.Expect(t, h.run(t, "fetch", "src", putFile(t, t.TempDir()+"/f", "one"), "dest", dest), "failed", true)
	expectEntries(t, dest, 0)
}

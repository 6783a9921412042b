package archive

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
)

// tarOf takes entries spelled NAME=CONTENT, NAME/, NAME->TARGET or NAME=>SOURCE.
func tarOf(t *testing.T, entries ...string) string {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, entry := range entries {
		header, content := &tar.Header{Name: entry, Typeflag: tar.TypeDir, Mode: 0o755}, ""
		if name, target, ok := strings.Cut(entry, "->"); ok {
			header.Name, header.Linkname, header.Typeflag = name, target, tar.TypeSymlink
		} else if name, source, ok := strings.Cut(entry, "=>"); ok {
			header.Name, header.Linkname, header.Typeflag = name, source, tar.TypeLink
		} else if name, text, ok := strings.Cut(entry, "="); ok {
			header.Name, header.Size, header.Typeflag, content = name, int64(len(text)), tar.TypeReg, text
		}
		must(t, w.WriteHeader(header))
		_, err := w.Write([]byte(content))
		must(t, err)
	}
	must(t, w.Close())
	path := filepath.Join(t.TempDir(), "a.tar")
	must(t, os.WriteFile(path, packed.Bytes(), 0o644))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}

func unarchive(t *testing.T, src, dest string, more ...any) *value.Dict {
	return moduletest.Run(t, Modules(), "unarchive", append([]any{"src", src, "dest", dest}, more...)...)
}

func TestNothingIsWrittenOutsideTheDestination(t *testing.T) {
	names := []string{"a", "b", "a/kept", "a/new", "b/a/new", "../outside/kept", "a/../../outside/new", "OUTSIDE/new"}
	targets := []string{"..", "../outside", "../outside/kept", "OUTSIDE", "OUTSIDE/kept", "a", "a/kept", "."}
	entry := rapid.Custom(func(t *rapid.T) string {
		name, kind := rapid.SampledFrom(names).Draw(t, "name"), rapid.SampledFrom([]string{"=x", "/", "->", "=>"}).Draw(t, "kind")
		if strings.HasSuffix(kind, ">") {
			kind += rapid.SampledFrom(targets).Draw(t, "target")
		}
		return name + kind
	})
	rapid.Check(t, func(r *rapid.T) {
		base := t.TempDir()
		dest, outside := base+"/dest", base+"/outside"
		must(t, os.Mkdir(dest, 0o755))
		must(t, os.Mkdir(outside, 0o755))
		must(t, os.WriteFile(outside+"/kept", []byte("k"), 0o644))
		entries := strings.Fields(strings.ReplaceAll(strings.Join(rapid.SliceOfN(entry, 1, 4).Draw(r, "entries"), " "), "OUTSIDE", outside))
		unarchive(t, tarOf(t, entries...), dest, "mode", "0700")
		around, _ := filepath.Glob(base + "/*")
		beside, _ := filepath.Glob(outside + "/*")
		file, _ := os.Stat(outside + "/kept")
		folder, _ := os.Stat(outside)
		if len(around) != 2 || len(beside) != 1 || read(outside+"/kept") != "k" || file.Mode().Perm() == 0o700 || folder.Mode().Perm() == 0o700 {
			r.Fatalf("%v changed something outside: %v %v", entries, around, beside)
		}
	})
}

func TestRefusalsSayWhy(t *testing.T) {
	outside, cut := t.TempDir(), tarOf(t, "a="+strings.Repeat("x", 2000))
	must(t, os.Truncate(cut, 1000))
	for want, args := range map[string][]any{
		"would be outside the destination": {tarOf(t, "../a=x")},
		"path escapes":                     {tarOf(t, "link->"+outside, "link/a=x")},
		"unexpected EOF":                   {cut},
		"not a whole zip or tar file":      {"archive_test.go"},
		"Failed to find handler for":       {fileOf(t, "<html>Not Found</html>")},
		"nothing was unpacked: zip":        {fileOf(t, "PK\x03\x04 cut short")},
		"--to-command: Drover unpacks":     {cut, "extra_opts", "--to-command=sh"},
		"it has no entries":                {tarOf(t)},
		"b: Not found in archive":          {tarOf(t, "a/"), "include", "b"},
	} {
		dest := t.TempDir()
		if result := unarchive(t, args[0].(string), dest, args[1:]...); !strings.Contains(result.Text("msg"), want) {
			t.Errorf("want a failure that says %q, got %s", want, value.Repr(result))
		}
		if drafts, _ := filepath.Glob(dest + "/.drover-*"); len(drafts) > 0 || read(dest+"/a") != "" {
			t.Errorf("%s: a partial file was left", want)
		}
	}
}

func TestAChangeLateInAFileOfTheSameSizeIsFound(t *testing.T) {
	dest, same := t.TempDir(), strings.Repeat("x", 200_000)
	moduletest.Expect(t, unarchive(t, tarOf(t, "a="+same+"1tail"), dest), "changed", true)
	newer := tarOf(t, "a="+same+"2tail")
	moduletest.Expect(t, moduletest.RunCall(t, Modules(), "unarchive", &module.Call{Check: true}, "src", newer, "dest", dest), "changed", true)
	moduletest.Expect(t, unarchive(t, newer, dest), "changed", true)
	moduletest.Expect(t, unarchive(t, newer, dest), "changed", false)
	if read(dest+"/a") != same+"2tail" {
		t.Error("the file does not have the new content")
	}
}

func TestExtraOptions(t *testing.T) {
	src := tarOf(t, "app-1.2/", "app-1.2/bin/run=x", "app-1.2/doc/a.txt=y")
	for options, want := range map[string]string{
		"--strip-components,1":                     " bin/run doc/a.txt",
		"--strip=2,--wildcards,*/bin/*":            "run",
		"--no-anchored,a.txt":                      "app-1.2/doc/a.txt",
		"--exclude,doc":                            "app-1.2/ app-1.2/bin/run",
		"-pj,--exclude=*.TXT,--ignore-case":        "app-1.2/ app-1.2/bin/run",
		"--anchored,--exclude=doc":                 "app-1.2/ app-1.2/bin/run app-1.2/doc/a.txt",
		"--no-wildcards,--exclude=*.txt":           "app-1.2/ app-1.2/bin/run app-1.2/doc/a.txt",
		"--no-recursion,app-1.2":                   "app-1.2/",
		"--strip=1,--one-top-level=bin":            " bin/run bin/doc/a.txt",
		`--transform,s/^app-\([0-9]\)[^\/]*/v\1/`:  "v1/ v1/bin/run v1/doc/a.txt",
		`--xform=s|(app)-1.2|&.d|x;s/\.txt$/.md/g`: "app-1.2.d/ app-1.2.d/bin/run app-1.2.d/doc/a.md",
	} {
		moduletest.Expect(t, unarchive(t, src, t.TempDir(), "extra_opts", options, "list_files", true), "files", value.Strings(strings.Split(want, " ")))
	}
}

func TestWhatIsPackedUnpacks(t *testing.T) {
	for _, format := range []string{"gz", "tar", "zip"} {
		base, dest := t.TempDir(), t.TempDir()
		moduletest.Expect(t, unarchive(t, tarOf(t, "d/sub/a=x", "d/b.log=y"), base), "changed", true)
		pack := func(more ...any) *value.Dict {
			return moduletest.Run(t, Modules(), "archive", append([]any{"path", base + "/d", "dest", base + "/out", "format", format, "exclusion_patterns", "*.log"}, more...)...)
		}
		moduletest.Expect(t, pack(), "changed", true)
		moduletest.Expect(t, pack(), "changed", false)
		must(t, os.WriteFile(base+"/d/sub/a", []byte("z"), 0o644))
		moduletest.Expect(t, pack("remove", true), "changed", true)
		moduletest.Expect(t, unarchive(t, base+"/out", dest, "list_files", true), "files", value.NewList("d/sub/", "d/sub/a"))
		if got := read(dest+"/d/sub/a") + read(base+"/d/sub/a") + read(base+"/d/b.log"); got != "zy" {
			t.Errorf("%s: the unpacked, removed and excluded files hold %q", format, got)
		}
	}
}

package roots

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func fixture(t *testing.T) Roots {
	t.Helper()
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	var errs []error
	for _, name := range []string{"one/a", "one/d/x", "two/a", "two/b", "two/pipe", "two/d/y", "two/d/e/z", "dev/a", "secret"} {
		errs = append(errs, os.MkdirAll(filepath.Dir(at(name)), 0o700), os.WriteFile(at(name), []byte(name), 0o600))
	}
	errs = append(errs, os.Symlink("../secret", at("one/out")), os.Symlink(dir, at("one/up")), os.Symlink("a", at("one/in")),
		syscall.Mkfifo(at("one/pipe"), 0o600))
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
	return Roots{"base": {at("absent"), at("one/pipe"), at("one"), at("two")}, "dev": {at("dev")}}
}

func TestOpen(t *testing.T) {
	r := fixture(t)
	for name, want := range map[string]string{
		"a": "one/a", "b": "two/b", "in": "one/a", "pipe": "two/pipe", "salt://d/y": "two/d/y", "salt://a?saltenv=dev": "dev/a",
	} {
		file, err := r.Open("", name)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(file); string(got) != want || errors.Join(err, file.Close()) != nil {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	for _, name := range []string{"nosuch", "d", "a/b", "pipe/x", ""} {
		if _, err := r.Open("", name); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q: %v", name, err)
		}
	}
	for name, want := range map[string]string{
		"../secret": "within the roots", "d/../../secret": "within the roots", "/a": "within the roots", "salt://../secret": "within the roots",
		"out": "escapes", "up/secret": "escapes", "salt://a?saltenv=qa": `no environment "qa"`, "salt://a?env=dev": "only saltenv",
	} {
		if _, err := r.Open("", name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}

func TestListAndWalk(t *testing.T) {
	r := fixture(t)
	for dir, want := range map[string][]string{"": {"a", "b", "in", "pipe"}, "d": {"x", "y"}, "nosuch": nil, "pipe": nil} {
		if got, err := r.List("", dir); err != nil || !slices.Equal(got, want) {
			t.Errorf("List(%q) = %q, %v", dir, got, err)
		}
	}
	if got, err := r.Walk("", "d"); err != nil || !slices.Equal(got, []string{"e/z", "x", "y"}) {
		t.Errorf("Walk = %q, %v", got, err)
	}
	if got, err := r.List("", "up"); err == nil {
		t.Errorf("listed %q outside the roots", got)
	}
}

func TestServedRootsFollowLinksButNotToWhatIsBarred(t *testing.T) {
	r := fixture(t)
	one := r["base"][2]
	if err := errors.Join(os.Symlink("../dev", filepath.Join(one, "formula")), os.Symlink("self", filepath.Join(one, "self"))); err != nil {
		t.Fatal(err)
	}
	served := Served{Roots: Roots{"base": {one}}, Barred: []string{filepath.Join(one, "../secret"), filepath.Dir(one)}}
	entries, err := served.Tree("", "")
	var listed []string
	for _, entry := range entries {
		listed = append(listed, entry.Name+" "+string(entry.Kind))
	}
	want := []string{"a ", "d folder", "d/x ", "formula folder", "formula/a ", "in link", "self link", "up link"}
	if err != nil || !slices.Equal(listed, want) {
		t.Errorf("Tree = %q, %v", listed, err)
	}
	for name, want := range map[string]string{
		"formula/a": "", "out": "no host may read", "up/secret": "no host may read", "formula/../../secret": "within the roots", "self": "too many",
	} {
		file, err := served.Open("", name)
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
		_ = file.Close()
	}
}

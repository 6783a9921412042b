package managed_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	charsets "example.com/drover/internal/lang/charset"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/process"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func settings(a managed.Attributes) *managed.Settings {
	return a.For(resource.Host{Env: process.Inherit(nil)})
}

func text(path, content string) *managed.File {
	return &managed.File{Path: path, Content: strings.NewReader(content)}
}

func expectContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(buffer []byte) (int, error) { return f(buffer) }

func TestADraftIsPrivateUntilItIsComplete(t *testing.T) {
	folder := t.TempDir()
	path := folder + "/app.conf"
	must(t, os.WriteFile(path, []byte("old"), 0o644))
	draftMode := func() uint32 {
		expectContent(t, path, "old")
		drafts, _ := filepath.Glob(folder + "/.*.conf")
		if len(drafts) != 1 {
			t.Fatalf("the drafts are %v", drafts)
		}
		return managed.Peek(drafts[0], false).Mode
	}
	midway := readerFunc(func([]byte) (int, error) {
		if mode := draftMode(); mode != 0o600 {
			t.Errorf("the draft has mode %o while it is written", mode)
		}
		return 0, io.EOF
	})
	batch := managed.NewBatch(1)
	defer batch.Discard()
	must(t, batch.Stage(t.Context(), settings(managed.Attributes{Mode: "0664"}), &managed.File{Path: path, Content: io.MultiReader(strings.NewReader("new"), midway)}))
	if mode := draftMode(); mode != 0o664 {
		t.Errorf("the draft has mode %o when it is ready", mode)
	}
	must(t, batch.Commit(t.Context()))
	expectContent(t, path, "new")
}

func TestAFailedWriteLeavesNoTrace(t *testing.T) {
	broken := readerFunc(func([]byte) (int, error) { return 0, io.ErrUnexpectedEOF })
	refuse := func(context.Context, string) error { return errors.New("invalid") }
	for name, c := range map[string]struct {
		managed.Attributes
		managed.File
	}{
		"transfer":  {File: managed.File{Content: broken}},
		"validator": {File: managed.File{Content: strings.NewReader("new"), Validate: refuse, Backup: true}},
		"owner":     {managed.Attributes{Owner: new("no such user")}, managed.File{Content: strings.NewReader("new")}},
		"mode":      {managed.Attributes{Mode: "rw"}, managed.File{Content: strings.NewReader("new")}},
	} {
		folder := t.TempDir()
		c.Path = folder + "/f"
		must(t, os.WriteFile(c.Path, []byte("old"), 0o644))
		err := settings(c.Attributes).Write(t.Context(), &c.File)
		if entries, _ := os.ReadDir(folder); err == nil || len(entries) != 1 {
			t.Errorf("%s: got %v, and the folder holds %v", name, err, entries)
		}
		expectContent(t, c.Path, "old")
	}
}

func TestRootDistrustsLinksInAHome(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can make a link that another user owns")
	}
	const uid = 424242
	home, system, bin := t.TempDir(), t.TempDir(), t.TempDir()
	t.Setenv("PATH", bin)
	must(t,
		os.WriteFile(bin+"/getent", []byte("#!/bin/sh\necho guest:x:424242:424242::"+home+":/bin/sh"), 0o755),
		os.WriteFile(system+"/f", []byte("old"), 0o600),
		os.Symlink(system, home+"/folder"), os.Lchown(home+"/folder", uid, uid),
		os.Symlink(system+"/f", home+"/file"), os.Lchown(home+"/file", uid, uid),
		os.Symlink(home+"/folder", bin+"/indirect"),
		os.Symlink(system, home+"/roots"),
		os.Symlink(system, bin+"/elsewhere"), os.Lchown(bin+"/elsewhere", uid, uid),
	)
	s := settings(managed.Attributes{Mode: "0666"})
	_, applyErr := s.Apply(t.Context(), home+"/file", true)
	_, folderErr := managed.MakeFolders(home + "/folder/new")
	for name, err := range map[string]error{
		"write below":  s.Write(t.Context(), text(home+"/folder/f", "new")),
		"write to":     s.Write(t.Context(), &managed.File{Path: home + "/file", Follow: true, Content: strings.NewReader("new")}),
		"second link":  s.Write(t.Context(), text(bin+"/indirect/f", "new")),
		"attributes":   applyErr,
		"make folders": folderErr,
		"create":       managed.CreateEmpty(home+"/folder/new", true),
		"link":         managed.Symlink("x", home+"/folder/f"),
		"remove":       managed.Remove(home + "/folder/f"),
		"times":        managed.SetTimes(home+"/file", true, time.Time{}, time.Time{}),
	} {
		if !errors.Is(err, managed.ErrUntrustedLink) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	expectContent(t, system+"/f", "old")
	must(t, s.Write(t.Context(), text(home+"/file", "in the link's place")), s.Write(t.Context(), text(home+"/roots/a", "")), s.Write(t.Context(), text(bin+"/elsewhere/b", "")))
	expectContent(t, system+"/f", "old")
}

func TestOnlyUnsafeWritesGoIntoASpecialFile(t *testing.T) {
	pipe := t.TempDir() + "/pipe"
	must(t, unix.Mkfifo(pipe, 0o600))
	reader, err := os.OpenFile(pipe, os.O_RDWR, 0)
	must(t, err)
	defer reader.Close()
	if err := settings(managed.Attributes{}).Write(t.Context(), text(pipe, "no")); err == nil {
		t.Error("the pipe was replaced")
	}
	must(t, settings(managed.Attributes{UnsafeWrites: true}).Write(t.Context(), text(pipe, "ok")))
	got := make([]byte, 2)
	if _, err := io.ReadFull(reader, got); err != nil || string(got) != "ok" {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestBackupsInOneSecondAreAllKept(t *testing.T) {
	path := t.TempDir() + "/f"
	backups := map[string]string{}
	for _, content := range []string{"1", "2", "3"} {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		backup, err := managed.Backup(path, time.UTC)
		must(t, err)
		backups[content] = backup
	}
	for content, backup := range backups {
		expectContent(t, backup, content)
	}
}

func TestALoopOfLinksEnds(t *testing.T) {
	path := t.TempDir() + "/loop"
	must(t, os.Symlink("loop", path))
	if err := managed.CreateEmpty(path, true); !errors.Is(err, unix.ELOOP) {
		t.Errorf("got %v", err)
	}
	if got := managed.RealPath(path); filepath.Base(got) != "loop" {
		t.Errorf("RealPath gave %s", got)
	}
}

func TestRemoveRefusesWhatItWouldMisread(t *testing.T) {
	folder := t.TempDir()
	must(t, os.Mkdir(folder+"/d", 0o755), os.WriteFile(folder+"/d/f", []byte("kept"), 0o600), os.Symlink("d", folder+"/link"))
	for _, path := range []string{"/link/", "/d/.", "/d/.."} {
		if managed.Remove(folder+path) == nil {
			t.Errorf("removed %s", path)
		}
	}
	expectContent(t, folder+"/d/f", "kept")
}

func TestReadAllHasALimit(t *testing.T) {
	path := t.TempDir() + "/f"
	must(t, os.WriteFile(path, []byte("12345"), 0o600))
	if got, err := managed.ReadAll(path, 5); got != "12345" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := managed.ReadAll(path, 4); !errors.Is(err, managed.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestModesReadBackAsTheyAreSpelled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want, now := rapid.Uint32Max(0o7777).Draw(t, "want"), rapid.Uint32Max(0o7777).Draw(t, "now")
		var clauses []string
		for i, who := range "ugo" {
			clause := string(who) + "="
			for j, bit := range []uint32{0o400 >> (3 * i), 0o200 >> (3 * i), 0o100 >> (3 * i), 0o4000 >> i} {
				if want&bit != 0 {
					clause += string(("rwx" + "sst"[i:i+1])[j])
				}
			}
			clauses = append(clauses, clause)
		}
		for _, spelling := range []any{int64(want), managed.Octal(want), strings.Join(clauses, ",")} {
			if got, err := managed.ParseMode(spelling, now, false); got != want || err != nil {
				t.Fatalf("%v gave %o, %v", spelling, got, err)
			}
		}
		noise := rapid.StringMatching(`[ugoa+=,rwxXst0-9é -]{0,8}`).Draw(t, "noise")
		if got, _ := managed.ParseMode(noise, now, true); got > 0o7777 {
			t.Fatalf("%q gave %o", noise, got)
		}
	})
}

func TestCharsetsGoByPythonsNames(t *testing.T) {
	for name, want := range map[string]string{
		"UTF_8": "é", "latin-1": "\xe9", "iso-8859-15": "\xe9", "cp1252": "\xe9", "Windows-1252": "\xe9", "cp437": "\x82", "utf-16-be": "\x00\xe9",
	} {
		charset, err := charsets.Find(name)
		must(t, err)
		if got, _ := charset.NewEncoder().String("é"); got != want {
			t.Errorf("%s gave %q", name, got)
		}
	}
}

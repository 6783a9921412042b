package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// watchedSync calls before at each sync that has a file to write out.
type watchedSync struct {
	syncer
	added  int
	before func(added int) error
}

func (s *watchedSync) Add(file *os.File) error { s.added++; return s.syncer.Add(file) }

func (s *watchedSync) Sync() (err error) {
	if s.added > 0 {
		err, s.added = s.before(s.added), 0
	}
	return errors.Join(err, s.syncer.Sync())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Writer {
	w, err := Open(dir, false)
	must(t, err)
	t.Cleanup(w.Close)
	return w
}

func entry(name string) Entry { return Entry{Name: name, UID: Keep, GID: Keep, Mode: 0o644} }

// listing spells a folder's files as NAME=CONTENT, and each draft as "draft".
func listing(t *testing.T, dir string) (files []string) {
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, found fs.DirEntry, err error) error {
		if strings.Contains(name, ".drover-") {
			files = append(files, "draft")
		} else if err == nil && found.Type().IsRegular() {
			content, err := os.ReadFile(filepath.Join(dir, name))
			files = append(files, name+"="+string(content))
			return err
		}
		return err
	}))
	return files
}

func TestNoFileIsInPlaceBeforeItIsSynced(t *testing.T) {
	for count, wantSyncs := range map[int]int{1: 1, maxStaged + 3: 2} {
		dir, synced, syncs := t.TempDir(), 0, 0
		w := open(t, dir)
		w.stage.unsynced = &watchedSync{syncer: w.stage.unsynced, before: func(added int) error {
			if placed := strings.Count(fmt.Sprint(listing(t, dir)), "=new"); placed != synced {
				t.Errorf("%d files are in place, and %d synced", placed, synced)
			}
			synced, syncs = synced+added, syncs+1
			return nil
		}}
		for i := range count {
			must(t, w.File(entry(fmt.Sprint(i%3, "/", i)), strings.NewReader("new")))
		}
		must(t, w.Finish())
		if placed := strings.Count(fmt.Sprint(listing(t, dir)), "=new"); placed != count || synced != count || syncs != wantSyncs {
			t.Errorf("of %d files, %d are in place, and %d were synced in %d syncs", count, placed, synced, syncs)
		}
	}
}

func TestAFailedSyncReplacesNothing(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "a"), []byte("old"), 0o644))
	w, full := open(t, dir), errors.New("no space")
	w.stage.unsynced = &watchedSync{syncer: w.stage.unsynced, before: func(int) error { return full }}
	must(t, w.File(entry("a"), strings.NewReader("new")))
	must(t, w.File(entry("b"), strings.NewReader("new")))
	w.Peek("b") // which has no way to tell of the failure
	if err, got := w.Finish(), fmt.Sprint(listing(t, dir)); !errors.Is(err, full) || got != "[a=old]" {
		t.Errorf("the error is %v, and the folder has %s", err, got)
	}
}

func TestLaterEntriesFindTheFilesBeforeThem(t *testing.T) {
	for steps, want := range map[string]string{
		"a=1 b=>a":         "[a=1 b=1 d/x=0]",
		"d/x=1 d/x=0":      "[d/x=0]",
		"l->d d/x=1 l/x=0": "[d/x=0]",
		"a=1 a->d":         "[d/x=0]",
		"l->d l/y=1 l->e":  "[d/x=0 d/y=1]",
		"l->d l/y=1 l=2":   "[d/x=0 d/y=1 l=2]",
		"a=1 a/ a/b=2":     "[a/b=2 d/x=0]",
	} {
		dir := t.TempDir()
		must(t, os.Mkdir(filepath.Join(dir, "d"), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, "d/x"), []byte("0"), 0o644))
		w := open(t, dir)
		for step := range strings.FieldsSeq(steps) {
			var err error
			if name, target, is := strings.Cut(step, "->"); is {
				_, err = w.Symlink(entry(name), target)
			} else if name, source, is := strings.Cut(step, "=>"); is {
				_, err = w.HardLink(name, source)
			} else if name, content, is := strings.Cut(step, "="); is {
				_, err = w.Update(entry(name), 1, strings.NewReader(content))
			} else {
				_, err = w.Folder(Entry{Name: filepath.Clean(step), UID: Keep, GID: Keep, Mode: Keep})
			}
			must(t, err)
		}
		must(t, w.Finish())
		if got := fmt.Sprint(listing(t, dir)); got != want {
			t.Errorf("%s: the folder has %s, not %s", steps, got, want)
		}
	}
}

func TestAListHasNoDrafts(t *testing.T) {
	w := open(t, t.TempDir())
	must(t, w.File(entry("a"), strings.NewReader("new")))
	if found, err := w.List("."); err != nil || len(found) != 1 || found[0].Name() != "a" {
		t.Errorf("got %v, %v", found, err)
	}
}

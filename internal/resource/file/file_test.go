package file

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file/managed"
)

// enterFolder starts a test among the file f, the link l to it, and the folder d with the file d/g.
func enterFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(
		os.WriteFile("f", []byte("old"), 0o600), os.Chtimes("f", time.Unix(1, 0), time.Unix(1, 0)), os.Symlink("f", "l"),
		os.Mkdir("d", 0o700), os.WriteFile("d/g", nil, 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
}

func spellValue(v any) any {
	switch v := v.(type) {
	case uint32:
		return managed.Octal(v)
	case time.Time:
		return v.Unix()
	case Content:
		return *v.Text
	}
	return v
}

// spell leaves out what only a dry run has, the attributes of what does not exist yet.
func spell(changes resource.Changes) string {
	var lines []string
	for _, c := range changes {
		if c.Property != managed.AttributesProperty {
			lines = append(lines, fmt.Sprint(c.Subject, " ", c.Property, " ", spellValue(c.Old), " > ", spellValue(c.New)))
		}
	}
	return strings.Join(lines, "; ")
}

// expectConvergence checks that a dry run foretells the real one, after which there is nothing to do.
func expectConvergence(t *testing.T, want string, run func(resource.Host) (resource.Changes, error)) {
	enterFolder(t)
	for _, check := range []bool{true, false} {
		changes, err := run(resource.Host{Check: check, Warn: t.Errorf})
		if got := spell(changes); got != want || err != nil {
			t.Errorf("dry run %v: got %q, %v; want %q", check, got, err, want)
		}
	}
	if changes, err := run(resource.Host{}); len(changes) > 0 || err != nil {
		t.Errorf("the second run gave %v, %v", changes, err)
	}
}

func TestEnsureReturnsOldAndNewValues(t *testing.T) {
	mode := managed.Attributes{Mode: "g+r"}
	for _, c := range []struct {
		path string
		goal Goal
		want string
	}{
		{"d", Goal{Kind: Absent}, "d kind directory > <nil>"},
		{"l", Goal{Kind: Regular, Follow: true, Attributes: mode}, "l mode 0600 > 0640"},
		{"f", Goal{Kind: Regular, Times: Times{Modified: time.Unix(5, 0)}}, "f modified 1 > 5"},
		{"new", Goal{Kind: AnyKind}, "new kind <nil> > file"},
		{"d/a/b/", Goal{Kind: Folder}, "d/a kind <nil> > directory; d/a/b kind <nil> > directory"},
		{"d", Goal{Kind: Folder, Recurse: true, Attributes: mode}, "d mode 0700 > 0740; d/g mode 0600 > 0640"},
		{"l", Goal{Kind: Link, Target: new("d")}, "l target f > d"},
		{"f", Goal{Kind: Link, Target: new("d"), Replace: true}, "f kind file > link; f target <nil> > d"},
		{"l", Goal{Kind: HardLink, Target: new("d/g")}, "l kind link > hard; l target f > d/g"},
	} {
		t.Run(c.want, func(t *testing.T) {
			expectConvergence(t, c.want, func(h resource.Host) (resource.Changes, error) {
				found, err := Find(c.path)
				if err != nil {
					return nil, err
				}
				return Ensure(t.Context(), h, found, c.goal)
			})
		})
	}
}

func TestCopyReturnsOldAndNewValues(t *testing.T) {
	for _, c := range []struct {
		dest, content string
		goal          CopyGoal
		want          string
	}{
		{"f", "new", CopyGoal{KeepModes: true}, "f content old > new; f mode 0600 > 0640"},
		{"f", "old", CopyGoal{KeepModes: true}, "f mode 0600 > 0640"},
		{"f", "new", CopyGoal{KeepExisting: true}, ""},
		{"new", "new", CopyGoal{}, "new kind <nil> > file; new content <nil> > new"},
		{"l", "new", CopyGoal{}, "l kind link > file; l content old > new"},
		{"l", "new", CopyGoal{Follow: true}, "l content old > new"},
	} {
		c.goal.MaxText = 3
		t.Run(c.want, func(t *testing.T) {
			expectConvergence(t, c.want, func(h resource.Host) (resource.Changes, error) {
				copier := NewCopier(h, MemorySource([]byte(c.content), 0o640), c.goal)
				err := copier.File(t.Context(), c.dest, false)
				return copier.Changes, err
			})
		})
	}
}

func TestARefusedCopyIsNoChange(t *testing.T) {
	enterFolder(t)
	copier := NewCopier(resource.Host{}, MemorySource([]byte("new"), 0o600), CopyGoal{SHA1: "0"})
	if err := copier.File(t.Context(), "f", false); !errors.Is(err, ErrUnexpectedChecksum) || len(copier.Changes) > 0 {
		t.Errorf("got %v, %v", copier.Changes, err)
	}
}

func TestAFolderMadeThroughALinkGetsItsMode(t *testing.T) {
	for _, path := range []string{"dangling", "dangling/", "dangling/below"} {
		enterFolder(t)
		if err := os.Symlink("new", "dangling"); err != nil {
			t.Fatal(err)
		}
		found, _ := Find(path)
		_, err := Ensure(t.Context(), resource.Host{}, found, Goal{Kind: Folder, Follow: true, Attributes: managed.Attributes{Mode: "0701"}})
		if made := managed.Peek("new", false); err != nil || made.Mode != 0o701 {
			t.Errorf("%s gave %+v, %v", path, made, err)
		}
	}
}

func TestCopyListsTheFoldersThatItMakes(t *testing.T) {
	const made = "d/a kind <nil> > directory; d/a/b kind <nil> > directory; d/a/b/x kind <nil> > file"
	for name, run := range map[string]func(*Copier) error{
		"a file":   func(c *Copier) error { return c.File(t.Context(), "d/a/b/x", true) },
		"a tree":   func(c *Copier) error { return c.Tree(t.Context(), "d/a") },
		"a mirror": func(c *Copier) error { return c.Mirror(t.Context(), "d/a", "d") },
	} {
		t.Run(name, func(t *testing.T) {
			expectConvergence(t, made, func(h resource.Host) (resource.Changes, error) {
				source := MemorySource([]byte("new"), 0o640)
				source.Entries[0].Name = "b/x"
				copier := NewCopier(h, source, CopyGoal{})
				err := run(copier)
				return slices.DeleteFunc(copier.Changes, func(c resource.Change) bool { return c.Property != KindProperty }), err
			})
		})
	}
}

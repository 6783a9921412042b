package signin

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/drover/internal/protocol/api"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line may choose another

const (
	usersFile = "external_auth: {file: {^filename: users}}"
	// These are from crypt(3), in the form that htpasswd -B writes.
	hashOfSesame  = "$2y$04$abcdefghijklmnopqrstuuinwY/tkBVrn3xrxQI/TgnMHhkvl85RW"
	hashOfEightyX = "$2y$04$abcdefghijklmnopqrstuubzadhGtS2zEF.gu0yd0opP6cVzb.e0i"
)

func TestPasswordFile(t *testing.T) {
	clean := "ann:" + hashOfSesame + "\n\n# guests\nlong:" + hashOfEightyX + ":a comment\n"
	for _, content := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSpace(clean)} {
		dir := t.TempDir()
		write(t, dir, "users", content)
		gate := mustConfigure(t, dir, usersFile)
		for c, want := range map[[2]string]api.Code{
			{"ann", "sesame"}: "", {"long", strings.Repeat("x", 80)}: "",
			{"ann", "Sesame"}: api.Unauthenticated, {"Ann", "sesame"}: api.Unauthenticated,
			{"long", "sesame"}: api.Unauthenticated, {"nobody", "sesame"}: api.Unauthenticated,
		} {
			if got := gate.try(t, "a", c[0], c[1]); got != want {
				t.Errorf("%q in %q: got %q, want %q", c, content, got, want)
			}
		}
	}
}

func TestBadLinesAreNamedButNotQuoted(t *testing.T) {
	for _, line := range []string{"hunter2", "bob:hunter2", "bob:", ":" + hashOfSesame, "bob:$apr1$hunter2$x", "bob:" + hashOfSesame[:40]} {
		dir := t.TempDir()
		write(t, dir, "users", "# staff\r\n\r\n"+line)
		_, err := configure(t, dir, usersFile)
		wantError(t, line, err, "users:3 is not NAME:HASH")
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the password shows in: %v", err)
		}
	}
}

func TestEditsNeedNoRestart(t *testing.T) {
	dir := t.TempDir()
	path := write(t, dir, "users", "")
	gate := mustConfigure(t, dir, usersFile)
	for _, c := range []struct {
		content string
		want    api.Code
	}{{"", api.Unauthenticated}, {"damaged", api.Unavailable}, {"ann:" + hashOfSesame, ""}} {
		write(t, dir, "users", c.content)
		if got := gate.try(t, "a", "ann", "sesame"); got != c.want {
			t.Errorf("%q: got %q, want %q", c.content, got, c.want)
		}
	}
	if err := os.Chmod(path, 0o666); err != nil {
		t.Fatal(err)
	}
	if got := gate.try(t, "a", "ann", "sesame"); got != api.Unavailable {
		t.Errorf("a file that all can write gives %q", got)
	}
}

func TestSetPassword(t *testing.T) {
	dir := t.TempDir()
	old := write(t, dir, "users", "\ufeff# staff\r\nann:"+hashOfSesame+"\r\nbob:"+hashOfSesame)
	for path, want := range map[string]struct {
		start string
		mode  os.FileMode
	}{old: {"# staff\nbob:" + hashOfSesame + "\nann:$2a$12$", 0o700}, filepath.Join(dir, "new"): {"ann:$2a$12$", 0o600}} {
		if err := SetPassword(path, "ann", "changed"); err != nil {
			t.Fatal(err)
		}
		content, _ := os.ReadFile(path)
		if info, err := os.Stat(path); err != nil || info.Mode() != want.mode || !strings.HasPrefix(string(content), want.start) {
			t.Errorf("%s holds %q: %v, %v", path, content, info, err)
		}
	}
	if got := mustConfigure(t, dir, usersFile).try(t, "a", "ann", "changed"); got != "" {
		t.Errorf("the new password gives %q", got)
	}
	for _, name := range []string{"", "a:b", "#ann", "a\nb", "ann "} {
		wantError(t, name, SetPassword(old, name, "x"), "cannot be a user's name")
	}
	for _, password := range []string{"", strings.Repeat("x", 73)} {
		wantError(t, password, SetPassword(old, "ann", password), "1 to 72 bytes")
	}
	wantError(t, "another kind of file", SetPassword(write(t, dir, "notes", "precious"), "ann", "x"), "notes:1")
}

func TestAnyLayoutGivesTheSameUsers(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		names := rapid.SliceOf(rapid.StringMatching(`[\pL\d]([\pL\d #@.-]{0,8}[\pL\d])?`)).Draw(r, "names")
		end, space := rapid.SampledFrom([]string{"\n", "\r\n"}), rapid.StringMatching(`[ \t]{0,2}`)
		text := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(r, "mark")
		for _, name := range names {
			text += rapid.StringMatching(`((#[ -~]*)?\r?\n)?`).Draw(r, "filler") +
				space.Draw(r, "indent") + name + ":" + hashOfSesame + space.Draw(r, "trailer") + end.Draw(r, "end")
		}
		entries, err := readEntries(write(t, dir, "users", text))
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.name == "" })
		if err != nil || !slices.EqualFunc(entries, names, func(e entry, name string) bool { return e.name == name && e.hash == hashOfSesame }) {
			r.Fatalf("%q gives %q, %v", text, entries, err)
		}
		junk := rapid.StringMatching(`[a-z][^\n]{0,40}`).Draw(r, "junk")
		if _, err := readEntries(write(t, dir, "users", text+junk)); err == nil {
			r.Fatalf("the line %q is accepted", junk)
		}
	})
}

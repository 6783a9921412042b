package synchronize

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/protocol/wire"
)

func write(t *testing.T, folder string, files ...string) {
	for _, file := range files {
		name, content, _ := strings.Cut(file, "=")
		path, when := filepath.Join(folder, name), time.Unix(1e9, 0)
		for _, err := range []error{os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644), os.Chtimes(path, when, when)} {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
}

// The lines are those of rsync 3.5 with --archive and --itemize-changes.
func TestChangesAreThoseOfRsync(t *testing.T) {
	for _, c := range []struct {
		src, want string
		args      []any
	}{
		{"/", ">f.s....... grown,cd+++++++++ sub/,>f+++++++++ sub/a.log,>f+++++++++ sub/new", nil},
		{"/sub", "cd+++++++++ sub/,>f+++++++++ sub/new", []any{"rsync_opts", "--exclude=*.log"}},
		{"/", ">fc........ edited,>fcs....... grown", []any{"checksum", true, "existing_only", true}},
		{"/", "*deleting   old/gone", []any{"delete", true, "rsync_opts", "--exclude=*.log,--exclude=/sub/,--exclude=gr?wn"}},
		{"/", "cd+++++++++ sub/,>f+++++++++ sub/new", []any{"rsync_opts", "--include=*/,--include=sub/n*,--exclude=*"}},
		{"/edited", ".f...p..... edited", []any{"rsync_opts", value.NewList("--chmod=D700,Fu+x")}},
	} {
		src, dest := t.TempDir(), t.TempDir()
		write(t, src, "edited=a", "grown=abc", "sub/new=x", "sub/a.log=x")
		write(t, dest, "edited=b", "grown=a", "old/gone=x", "old/b.log=x")
		args, want := append([]any{"src", src + c.src, "dest", dest}, c.args...), value.Strings(strings.Split(c.want, ","))
		moduletest.Expect(t, moduletest.RunCall(t, Modules(), LocalFunction, &module.Call{Check: true}, args...), "stdout_lines", want)
		moduletest.Expect(t, moduletest.Run(t, Modules(), LocalFunction, args...), "stdout_lines", want)
		moduletest.Expect(t, moduletest.Run(t, Modules(), LocalFunction, args...), "changed", false)
	}
}

func TestAListingCannotReachOutsideTheDestination(t *testing.T) {
	base := t.TempDir()
	write(t, base, "outside/kept=k")
	link := wire.File{Name: "link", Kind: wire.Link, Target: "../outside"}
	for _, files := range [][]wire.File{
		{{Name: ".", Kind: wire.Folder, Mode: 0o755}, {Name: "../outside/kept"}},
		{link, {Name: "link/kept"}},
		{link, {Name: "link/", Kind: wire.Folder}, {Name: "link/.", Kind: wire.Folder}},
	} {
		var listing Listing
		for _, file := range files {
			listing.Items = append(listing.Items, Item{File: file})
		}
		rules := &Rules{recursive: true, delete: true}
		_, err := rules.Apply(t.Context(), &module.Call{}, listing, base+"/dest", func(indexes []int, each func(int, io.Reader) error) error {
			return each(indexes[0], strings.NewReader(""))
		})
		if kept, _ := os.ReadFile(base + "/outside/kept"); err == nil || string(kept) != "k" {
			t.Errorf("%v: the error is %v, and the file outside holds %q", files, err, kept)
		}
	}
}

func TestWhatNeedsRsyncIsNamed(t *testing.T) {
	for want, args := range map[string]Args{"--hard-links": {RsyncOpts: []string{"--hard-links"}}, "use become": {RsyncPath: "sudo rsync"}, "plain paths": {Src: "nas:/a"}} {
		if _, err := args.Rules(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

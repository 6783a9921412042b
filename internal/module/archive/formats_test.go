package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/moduletest"
	"example.com/drover/internal/sys/process"
)

// Each holds the file f, with 30 letters x and a line end. They were made by zip -P secret, and by tar and bzip2.
const (
	encryptedZip = "UEsDBBQACQAIAGounl1O6Fx/EgAAAB8AAAABAAAAZgiBwrGYRokGVljp7aeg2OlgQ1BLBwhO6Fx/EgAAAB8AAABQSwECHgMUAAkACABqLp5dTuhcfxIAAAAfAAAAAQAAAAAAAAABAAAApIEAAAAAZlBLBQYAAAAAAQABAC8AAABBAAAAAAA="
	bzippedTar   = "QlpoOTFBWSZTWe8G6WQAADH7hcoQAFBAAH+AAADhAJ5AAACQAAAIIABUQgTaEMAGgZU/SnqNB6gyDQdUwXxF7kERpIbiTiLCUYXlvbJwDwwCpk08WWmf1vBbYiJzApz8NBpmTWBnceNEei7kinChId4N0sg="
)

func fileOf(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "a")
	must(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func decoded(t *testing.T, text string) string {
	data, err := base64.StdEncoding.DecodeString(text)
	must(t, err)
	return string(data)
}

// zipOf gives each entry an empty content.
func zipOf(t *testing.T, headers ...zip.FileHeader) string {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, header := range headers {
		_, err := w.CreateHeader(&header)
		must(t, err)
	}
	must(t, w.Close())
	return packed.String()
}

func tarOfHeaders(t *testing.T, headers ...tar.Header) string {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, header := range headers {
		header.Mode = 0o755
		must(t, w.WriteHeader(&header))
	}
	must(t, w.Close())
	return packed.String()
}

// listing spells what is in a folder as tarOf takes it, without content. A pipe ends in a bar.
func listing(t *testing.T, folder string) string {
	var names []string
	must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		target, _ := os.Readlink(filepath.Join(folder, name))
		names = append(names, name+map[fs.FileMode]string{fs.ModeDir: "/", fs.ModeNamedPipe: "|", fs.ModeSymlink: "->" + target}[entry.Type()])
		return err
	}))
	return strings.Join(names[1:], " ")
}

// Each want is what GNU tar or unzip leaves.
func TestArchivesThatTarAndUnzipAccept(t *testing.T) {
	plain, zipped := read(tarOf(t, "f=x")), zipOf(t, zip.FileHeader{Name: "d/"}, zip.FileHeader{Name: "d/f"})
	var gzipped bytes.Buffer
	for _, half := range []string{plain[:600], plain[600:]} {
		w := gzip.NewWriter(&gzipped)
		_, err := w.Write([]byte(half))
		must(t, err)
		must(t, w.Close())
	}
	unicodePath := append(binary.LittleEndian.AppendUint32([]byte{0x75, 0x70, 8, 0, 1}, crc32.ChecksumIEEE([]byte("a_"))), "aé"...)
	for name, c := range map[string]struct {
		content, options, want string
		exclude                []string
	}{
		"incremental":        {content: tarOfHeaders(t, tar.Header{Name: "label", Typeflag: 'V'}, tar.Header{Name: "d/", Typeflag: 'D'}), want: "d/"},
		"unknown type":       {content: tarOfHeaders(t, tar.Header{Name: "u", Typeflag: 'Q'}), want: "u"},
		"file with a slash":  {content: strings.Replace(tarOfHeaders(t, tar.Header{Name: "d/", Typeflag: '5', Linkname: "A"}), "5A", "0F", 1), want: "d/"}, // the checksum stays
		"short end":          {content: plain[:1050], want: "f"},
		"junk after the end": {content: plain[:1536] + strings.Repeat("junk", 200), want: "f"},
		"joined":             {content: plain + read(tarOf(t, "g=x")), options: "--ignore-zeros", want: "f g"},
		"padded gzip":        {content: gzipped.String() + "\x00\x00\x00", want: "f"},
		"padded bzip2":       {content: decoded(t, bzippedTar) + "\x00\x00\x00\x00", want: "f"},
		"name like bzip2":    {content: read(tarOf(t, "BZh=x")), want: "BZh"},
		"zip in a tar":       {content: read(tarOf(t, "z="+zipped)), want: "z"},
		"renamed link":       {content: read(tarOf(t, "d=x", "l->d")), options: "--xform=s/^d/z/", want: "l->z z"},
		"link left alone":    {content: read(tarOf(t, "d=x", "l->d")), options: "--xform=s/^d/z/S", want: "l->d z"},
		"launcher":           {content: "#!/bin/sh\nexit\n" + zipped, want: "d/ d/f"},
		"flattened":          {content: zipped, options: "-qj", want: "f"},
		"whole names":        {content: zipped, exclude: []string{"f", "d"}, want: "d/ d/f"},
		"unicode name":       {content: zipOf(t, zip.FileHeader{Name: "a_", Extra: unicodePath}), want: "aé"},
		"password":           {content: decoded(t, encryptedZip), options: "-P,secret", want: "f"},
	} {
		t.Run(name, func(t *testing.T) {
			src, dest := fileOf(t, c.content), t.TempDir()
			for _, changed := range []bool{true, false} {
				moduletest.Expect(t, unarchive(t, src, dest, "extra_opts", c.options, "exclude", value.Strings(c.exclude)), "changed", changed)
			}
			if got := listing(t, dest); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAWrongPasswordUnpacksNothing(t *testing.T) {
	dest := t.TempDir()
	result := unarchive(t, fileOf(t, decoded(t, encryptedZip)), dest, "extra_opts", "-Pwrong")
	if !strings.Contains(result.Text("msg"), "password is incorrect") || listing(t, dest) != "" {
		t.Errorf("got %s", value.Repr(result))
	}
}

func TestAPipeIsUnpacked(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has mknodat")
	}
	src, dest := fileOf(t, tarOfHeaders(t, tar.Header{Name: "p", Typeflag: tar.TypeFifo})), t.TempDir()
	moduletest.Expect(t, unarchive(t, src, dest), "changed", true)
	moduletest.Expect(t, unarchive(t, src, dest), "changed", false)
	if got := listing(t, dest); got != "p|" {
		t.Errorf("got %q", got)
	}
}

func TestALinkInThePlaceOfAFolder(t *testing.T) {
	for _, c := range []struct {
		target, options, want string
		fails                 bool
	}{
		{"real", "", "d/ d/f real/", false},
		{"real", "--keep-directory-symlink", "d->real real/ real/f", false},
		{"..", "--keep-directory-symlink", "d->.. real/", true},
	} {
		dest := t.TempDir()
		moduletest.Expect(t, unarchive(t, tarOf(t, "real/", "d->"+c.target), dest), "changed", true)
		call := &module.Call{Env: process.Environment{"TAR_OPTIONS=" + c.options}}
		result := moduletest.RunCall(t, Modules(), "unarchive", call, "src", tarOf(t, "d/", "d/f=x"), "dest", dest)
		if got := listing(t, dest); got != c.want || result.Has("failed") != c.fails {
			t.Errorf("%+v left %q: %s", c, got, value.Repr(result))
		}
	}
}

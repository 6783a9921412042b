package archive

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

// packer writes one archive.
type packer struct {
	*archiveArgs
	call *module.Call
	root string
	// isSingleFile is set for a single file, which is compressed without tar around it.
	isSingleFile bool
	members      []string
	packed       map[string]struct{}
}

func (p *packer) nameOf(path string) string { return strings.TrimPrefix(path, p.root) }

func (p *packer) bare() bool { return p.isSingleFile && p.Format != "zip" && p.Format != "tar" }

// save writes the archive, unless the one that is there holds the same.
func (p *packer) save(ctx context.Context) (changed bool, err error) {
	if p.current(ctx) {
		return false, nil
	}
	if p.call.Check {
		return true, nil
	}
	content, sink := io.Pipe()
	defer content.Close()
	go func() { sink.CloseWithError(p.write(ctx, sink)) }()
	return true, p.For(p.call).Write(ctx, &managed.File{Path: p.Dest, Content: content})
}

// current reports whether the archive at dest is up to date. It compares names, modes and content,
// because the compressed bytes differ from one program to the next.
func (p *packer) current(ctx context.Context) bool {
	old, err := os.Open(p.Dest)
	if err != nil {
		return false
	}
	defer old.Close()
	kind := formatOf(old)
	handlers := map[string]string{"bz2": "TarBzipArchive", "gz": "TgzArchive", "tar": tarHandler, "xz": "TarXzArchive", "zip": zipHandler}
	if kind.handler != handlers[p.Format] {
		return false
	}
	theirs, ours := map[string]string{}, map[string]string{}
	if p.bare() {
		var plain io.ReadCloser
		plain, err = kind.decompress(ctx, p.call, old)
		if err == nil {
			defer plain.Close()
			theirs[p.nameOf(p.members[0])], err = p.fingerprint(&tar.Header{}, plain)
		}
	} else {
		err = reading{}.walk(ctx, p.call, old, func(entry *tar.Header, content io.Reader) (err error) {
			name := strings.TrimSuffix(entry.Name, "/")
			theirs[name] = theirs[entry.Linkname]
			if entry.Typeflag != tar.TypeLink {
				theirs[name], err = p.fingerprint(entry, content)
			}
			return err
		})
	}
	if err != nil || len(theirs) != len(p.members) {
		return false
	}
	err = p.each(ctx, func(entry *tar.Header, content io.Reader) (err error) {
		ours[strings.TrimSuffix(entry.Name, "/")], err = p.fingerprint(entry, content)
		return err
	})
	return err == nil && maps.Equal(ours, theirs)
}

func (p *packer) fingerprint(entry *tar.Header, content io.Reader) (string, error) {
	sum := sha256.New()
	if !p.bare() {
		fmt.Fprintln(sum, entry.Mode&0o777)
	}
	err := managed.Pour(sum, content)
	return entry.Linkname + string(sum.Sum(nil)), err
}

// each visits the members as they are on disk.
func (p *packer) each(ctx context.Context, visit visitor) error {
	for _, path := range p.members {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := p.visit(path, visit); err != nil {
			return fmt.Errorf("cannot pack %s: %w", path, err)
		}
	}
	return nil
}

func (p *packer) visit(path string, visit visitor) error {
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 && (p.bare() || p.Format == "zip") {
		info, err = os.Stat(path)
	}
	if err != nil {
		return err
	}
	target, _ := os.Readlink(path) // only a link has one
	entry, err := tar.FileInfoHeader(info, target)
	if err != nil {
		return err
	}
	entry.Name = p.nameOf(path)
	if info.IsDir() {
		entry.Name += "/"
	}
	if !info.Mode().IsRegular() {
		return visit(entry, strings.NewReader(""))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return visit(entry, io.LimitReader(file, entry.Size)) // a log may grow meanwhile
}

func (p *packer) write(ctx context.Context, out io.Writer) error {
	switch p.Format {
	case "zip":
		return p.writeZip(ctx, out)
	case "tar":
		return p.writePlain(ctx, out)
	case "gz":
		packed := gzip.NewWriter(out)
		return errors.Join(p.writePlain(ctx, packed), packed.Close())
	}
	plain, sink := io.Pipe()
	defer plain.Close()
	go func() { sink.CloseWithError(p.writePlain(ctx, sink)) }()
	return filter(ctx, p.call, plain, out, strings.Replace(p.Format, "bz2", "bzip2", 1), "-c")
}

func (p *packer) writePlain(ctx context.Context, out io.Writer) error {
	if p.bare() {
		return p.each(ctx, func(_ *tar.Header, content io.Reader) error { return managed.Pour(out, content) })
	}
	w := tar.NewWriter(out)
	err := p.each(ctx, func(entry *tar.Header, content io.Reader) error {
		if err := w.WriteHeader(entry); err != nil {
			return err
		}
		return managed.Pour(w, content)
	})
	return errors.Join(err, w.Close())
}

func (p *packer) writeZip(ctx context.Context, out io.Writer) error {
	w := zip.NewWriter(out)
	err := p.each(ctx, func(entry *tar.Header, content io.Reader) error {
		header := &zip.FileHeader{Name: entry.Name, Method: zip.Deflate, Modified: entry.ModTime}
		header.SetMode(entry.FileInfo().Mode())
		member, err := w.CreateHeader(header)
		if err != nil {
			return err
		}
		return managed.Pour(member, content)
	})
	return errors.Join(err, w.Close())
}

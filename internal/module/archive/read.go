package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/module"
	"example.com/drover/internal/module/managed"
	"example.com/drover/internal/process"
)

// format is a kind of archive, known by how it begins.
type format struct {
	magic string
	// handler is Ansible's name for it, which results give.
	handler string
	// program unpacks it, where the standard library cannot.
	program string
}

const (
	zipHandler = "ZipArchive"
	tarHandler = "TarArchive"
)

func formatOf(file io.ReaderAt) format {
	head := make([]byte, 8)
	_, _ = file.ReadAt(head, 0) // a shorter file matches nothing
	for _, f := range []format{
		{"PK\x03\x04", zipHandler, ""}, {"PK\x05\x06", zipHandler, ""}, {"\x1f\x8b", "TgzArchive", ""}, {"BZh", "TarBzipArchive", ""},
		{"\xfd7zXZ\x00", "TarXzArchive", "xz"}, {"\x28\xb5\x2f\xfd", "TarZstdArchive", "zstd"},
	} {
		if bytes.HasPrefix(head, []byte(f.magic)) {
			return f
		}
	}
	return format{handler: tarHandler}
}

// visitor hears of each entry in turn. A zip file's entries are described as
// tar's are, with noOwner for their owner.
type visitor func(entry *tar.Header, content io.Reader) error

const noOwner = -1

// walk reads an archive from its start.
func walk(ctx context.Context, call *module.Call, file *os.File, each visitor) error {
	kind := formatOf(file)
	visit := func(entry *tar.Header, content io.Reader) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return each(entry, content)
	}
	if kind.handler == zipHandler {
		return walkZip(file, call.Env.Zone(), visit)
	}
	plain, err := kind.decompress(ctx, call, file)
	if err != nil {
		return err
	}
	defer plain.Close()
	for entries := tar.NewReader(plain); ; {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, plain) // the checksum is at the very end
			return err
		}
		if err != nil {
			return fmt.Errorf("it is not a whole zip or tar file (plain, gz, bz2, xz or zst): %w", err)
		}
		if entry.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if err := visit(entry, entries); err != nil {
			return err
		}
	}
}

func (f format) decompress(ctx context.Context, call *module.Call, file *os.File) (io.ReadCloser, error) {
	packed := bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), 64<<10)
	switch {
	case f.program != "":
		plain, sink := io.Pipe()
		go func() { sink.CloseWithError(filter(ctx, call, packed, sink, f.program, "-dc")) }()
		return plain, nil
	case f.handler == "TgzArchive":
		plain, err := gzip.NewReader(packed)
		if err != nil {
			return nil, err
		}
		return io.NopCloser(padded{plain}), nil
	case f.handler == "TarBzipArchive":
		return io.NopCloser(bzip2.NewReader(packed)), nil
	}
	return io.NopCloser(packed), nil
}

// padded ignores what follows a gzip stream, as gzip does: some archives are filled up with zeros.
type padded struct{ io.Reader }

func (p padded) Read(data []byte) (int, error) {
	n, err := p.Reader.Read(data)
	if errors.Is(err, gzip.ErrHeader) {
		err = io.EOF
	}
	return n, err
}

// filter passes data of any size through one of the host's compressors.
func filter(ctx context.Context, call *module.Call, in io.Reader, out io.Writer, program, flags string) error {
	path, err := call.FindTool(program)
	if err != nil {
		return err
	}
	var complaint process.Tail
	cmd := exec.CommandContext(ctx, path, flags) // process.Run would keep the output in memory
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = call.Env, in, out, &complaint
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s failed (%w): %s", program, err, complaint.String())
	}
	return nil
}

func walkZip(file *os.File, zone *time.Location, visit visitor) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	entries, err := zip.NewReader(file, info.Size())
	if err != nil {
		return err
	}
	for _, member := range entries.File {
		content, err := member.Open()
		if member.Flags&1 != 0 {
			err = errors.New("it is encrypted")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", member.Name, err)
		}
		entry := zipEntry(member, zone)
		if entry.Typeflag == tar.TypeSymlink {
			target, err := io.ReadAll(io.LimitReader(content, unix.PathMax))
			if entry.Linkname = string(target); err != nil {
				return fmt.Errorf("%s: %w", member.Name, err)
			}
		}
		if err := errors.Join(visit(entry, content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func zipEntry(member *zip.File, zone *time.Location) *tar.Header {
	mode, when := member.Mode(), member.Modified
	if when.Location() == time.UTC { // it has only MS-DOS's time, which is local
		when = time.Date(when.Year(), when.Month(), when.Day(), when.Hour(), when.Minute(), when.Second(), 0, zone)
	}
	entry := &tar.Header{
		Typeflag: tar.TypeReg, Name: member.Name, Size: int64(member.UncompressedSize64),
		Mode: int64(mode.Perm()), ModTime: when, Uid: noOwner, Gid: noOwner,
	}
	const madeOnUnix = 3
	if member.CreatorVersion>>8 != madeOnUnix || member.ExternalAttrs>>16 == 0 {
		entry.Name, entry.Mode = strings.ReplaceAll(entry.Name, `\`, "/"), int64(0o666&^managed.Umask())
		if strings.HasSuffix(entry.Name, "/") {
			entry.Mode = int64(0o777 &^ managed.Umask())
		}
	}
	if mode.IsDir() || strings.HasSuffix(entry.Name, "/") {
		entry.Typeflag = tar.TypeDir
	} else if mode&fs.ModeSymlink != 0 {
		entry.Typeflag = tar.TypeSymlink
	}
	return entry
}

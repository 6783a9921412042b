package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/gunzip"
	"example.com/drover/internal/sys/process"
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

var formats = []format{
	{"PK\x03\x04", zipHandler, ""}, {"PK\x05\x06", zipHandler, ""}, {gunzip.Magic, "TgzArchive", ""}, {"BZh", "TarBzipArchive", ""},
	{"\xfd7zXZ\x00", "TarXzArchive", "xz"}, {"\x5d\x00\x00", "TarXzArchive", "xz"},
	{"\x28\xb5\x2f\xfd", "TarZstdArchive", "zstd"}, {"\x50\x2a\x4d\x18", "TarZstdArchive", "zstd"},
	{"\x1f\x9d", "TgzArchive", "gzip"}, {"LZIP", tarHandler, "lzip"}, {"\x89LZO", tarHandler, "lzop"},
}

func formatOf(file *os.File) format {
	// A plain tar file begins with a name, which may look like anything, and may end with a zip file.
	if _, err := tar.NewReader(io.NewSectionReader(file, 0, math.MaxInt64)).Next(); err == nil {
		return format{handler: tarHandler}
	}
	head := make([]byte, 8)
	_, _ = file.ReadAt(head, 0) // a shorter file matches nothing
	for _, f := range formats {
		if bytes.HasPrefix(head, []byte(f.magic)) {
			return f
		}
	}
	if _, err := openZip(file); err == nil { // a program may come first, as in an installer
		return format{handler: zipHandler}
	}
	return format{handler: tarHandler}
}

// reading has the options that bear on how an archive is read.
type reading struct {
	// ignoreZeros reads on after the end of a tar file, into another that was joined to it.
	ignoreZeros bool
	password    string
	// specialBits keeps the setuid, setgid and sticky bits of a zip file's entries.
	specialBits bool
}

// visitor is called for each entry in turn. A zip file's entries are described by tar headers too,
// with noOwner as their owner.
type visitor func(entry *tar.Header, content io.Reader) error

const noOwner = -1

// walk reads an archive from its start.
func (r reading) walk(ctx context.Context, call *module.Call, file *os.File, each visitor) error {
	kind := formatOf(file)
	visit := func(entry *tar.Header, content io.Reader) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return each(entry, content)
	}
	if kind.handler == zipHandler {
		return r.walkZip(file, call.Env.Zone(), visit)
	}
	plain, err := kind.decompress(ctx, call, file)
	if err != nil {
		return err
	}
	defer plain.Close()
	return r.walkTar(plain, visit)
}

func (f format) decompress(ctx context.Context, call *module.Call, file *os.File) (io.ReadCloser, error) {
	packed := bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), 64<<10)
	switch {
	case f.program != "":
		plain, sink := io.Pipe()
		go func() { sink.CloseWithError(filter(ctx, call, packed, sink, f.program, "-dc")) }()
		return plain, nil
	case f.handler == "TgzArchive":
		plain, err := gunzip.NewReader(packed)
		return io.NopCloser(plain), err
	case f.handler == "TarBzipArchive":
		return io.NopCloser(padded{bzip2.NewReader(packed)}), nil
	}
	return io.NopCloser(packed), nil
}

// padded ignores what follows a bzip2 stream, as bzip2 does: some archives are filled up with zeros.
type padded struct{ io.Reader }

func (p padded) Read(data []byte) (int, error) {
	n, err := p.Reader.Read(data)
	if errors.Is(err, bzip2.StructuralError("bad magic value in continuation file")) {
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
	cmd.Env = call.Env
	cmd.Stdin = in
	cmd.Stdout = out
	cmd.Stderr = &complaint
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s failed (%w): %s", program, err, complaint.String())
	}
	return nil
}

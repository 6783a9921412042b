package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	blockSize = 512

	// typeDumpFolder is a folder in an incremental backup, and typeLabel the name of the archive itself.
	typeDumpFolder = 'D'
	typeLabel      = 'V'
	// typeContinued is the rest of a file that began in another volume.
	typeContinued = 'M'
)

// blockReader finds the end of a tar file as GNU tar does. archive/tar insists on two whole blocks of zeros.
type blockReader struct {
	in     *bufio.Reader
	offset int64
}

func (b *blockReader) Read(data []byte) (int, error) {
	n, err := b.in.Read(data)
	b.offset += int64(n)
	return n, err
}

// nextHeader moves to the next header, and returns io.EOF if there is none.
func (b *blockReader) nextHeader(ignoreZeros bool) error {
	padding := -b.offset & (blockSize - 1)
	for {
		if _, err := io.CopyN(io.Discard, b, padding); err != nil {
			return err
		}
		block, err := b.in.Peek(blockSize)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(bytes.TrimLeft(block, "\x00")) > 0 {
			return nil
		}
		if !ignoreZeros {
			return io.EOF
		}
		padding = blockSize
	}
}

func (r reading) walkTar(plain io.Reader, visit visitor) error {
	blocks := &blockReader{in: bufio.NewReader(plain)}
	for {
		var entry *tar.Header
		content := tar.NewReader(blocks)
		err := blocks.nextHeader(r.ignoreZeros)
		if err == nil {
			entry, err = content.Next()
		}
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, blocks) // the checksum is at the very end
			return err
		}
		if err != nil {
			return fmt.Errorf("it is not a whole zip or tar file (plain, gz, bz2, xz or zst): %w", err)
		}
		if entry.Typeflag == typeDumpFolder || entry.Typeflag == tar.TypeReg && strings.HasSuffix(entry.Name, "/") {
			entry.Typeflag = tar.TypeDir
		}
		if entry.Typeflag != tar.TypeXGlobalHeader && entry.Typeflag != typeLabel {
			if err := visit(entry, content); err != nil {
				return err
			}
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}
	}
}

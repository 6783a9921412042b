// Package gunzip reads gzip data as the gzip program does.
package gunzip

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
)

// Magic begins each member of gzip data.
const Magic = "\x1f\x8b"

type reader struct {
	packed *bufio.Reader
	member *gzip.Reader
}

// NewReader returns the content of all members. Unlike compress/gzip, it ignores
// what follows the last one: archives come filled up with zeros, or with a signature.
func NewReader(packed *bufio.Reader) (io.Reader, error) {
	r := &reader{packed: packed, member: new(gzip.Reader)}
	return r, r.next()
}

func (r *reader) next() error {
	err := r.member.Reset(r.packed)
	r.member.Multistream(false)
	return err
}

func (r *reader) Read(data []byte) (int, error) {
	n, err := r.member.Read(data)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	head, err := r.packed.Peek(len(Magic))
	if err != nil {
		return n, err
	}
	if string(head) != Magic {
		return n, io.EOF
	}
	return n, r.next()
}

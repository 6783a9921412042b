package download

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"example.com/drover/internal/resource/gunzip"
)

type readCloser struct {
	io.Reader
	io.Closer
}

// contentOf finds where an answer's content ends. Content that is cut short is an error.
func contentOf(response *Response, method string, in *bufio.Reader) io.Reader {
	status := response.Status
	if method == http.MethodHead || status < http.StatusOK || status == http.StatusNoContent || status == http.StatusNotModified {
		return strings.NewReader("")
	}
	if strings.HasSuffix(strings.ToLower(response.Header.Get("Transfer-Encoding")), "chunked") {
		return &chunkReader{chunk: sizedReader{in: in}}
	}
	if size, err := strconv.ParseInt(response.Header.Get("Content-Length"), 10, 64); err == nil && size >= 0 {
		return &sizedReader{in: in, left: size}
	}
	return in
}

// sizedReader reads a number of bytes that must all come.
type sizedReader struct {
	in   *bufio.Reader
	left int64
}

func (r *sizedReader) Read(data []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	n, err := r.in.Read(data[:min(int64(len(data)), r.left)])
	r.left -= int64(n)
	return n, unexpected(err)
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// chunkReader undoes the chunked encoding. net/http's refuses a bare LF, and spaces around a size.
type chunkReader struct {
	chunk          sizedReader
	started, ended bool
}

func (r *chunkReader) Read(data []byte) (int, error) {
	if r.chunk.left == 0 && !r.ended {
		if err := r.next(); err != nil {
			return 0, unexpected(err)
		}
	}
	return r.chunk.Read(data)
}

func (r *chunkReader) next() error {
	if r.started {
		rest, err := readLine(r.chunk.in)
		if err != nil {
			return err
		}
		if rest != "" {
			return errors.New("a chunk of the answer is longer than it claims")
		}
	}
	line, err := readLine(r.chunk.in)
	if err != nil {
		return err
	}
	digits, _, _ := strings.Cut(line, ";")
	size, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(digits), "0x"), 16, 63)
	if err != nil {
		return fmt.Errorf("the answer has %.20q for the size of a chunk", line)
	}
	r.chunk.left = int64(size)
	r.started = true
	r.ended = size == 0
	return nil
}

// decode undoes a Content-Encoding of gzip. If it fails, it closes the response.
func (s *session) decode(response *Response) error {
	if s.KeepEncoding || !strings.EqualFold(response.Header.Get("Content-Encoding"), "gzip") {
		return nil
	}
	packed := bufio.NewReader(response.Body)
	if _, err := packed.Peek(1); errors.Is(err, io.EOF) {
		return nil
	}
	plain, err := gunzip.NewReader(packed)
	if err != nil {
		response.Body.Close()
		return fmt.Errorf("the answer is not in gzip as it claims: %w; turn decompression off", err)
	}
	response.Body = readCloser{plain, response.Body}
	return nil
}

package download

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

const (
	// bufferSize is also the limit of a line.
	bufferSize = 64 << 10
	// maxHeadLines and maxHeadBytes bound all that comes before the content.
	maxHeadLines = 1000
	maxHeadBytes = 1 << 20
)

var (
	statusLine = lazyPattern(`^HTTP/(?:1\.\S*|0\.9)\s+([1-9]\d\d)(?:\s+(.*))?$`)
	fieldLine  = lazyPattern(`(?s)^([!-9;-~]+):[ \t]*(.*)$`)
)

// readResponse reads an answer up to its content. Closing its Body closes conn.
func readResponse(conn io.ReadCloser, method string) (*Response, error) {
	in := bufio.NewReaderSize(conn, bufferSize)
	response, err := readHead(in)
	if err != nil {
		return nil, err
	}
	response.Body = readCloser{contentOf(response, method, in), conn}
	return response, nil
}

// headReader reads lines within the limits of a head.
type headReader struct {
	in           *bufio.Reader
	lines, bytes int
}

// readHead reads a status and its header, passing over those that only report progress.
func readHead(in *bufio.Reader) (*Response, error) {
	head := &headReader{in: in}
	for {
		response, err := head.status()
		if err != nil {
			return nil, err
		}
		response.Header, err = head.header()
		if err != nil {
			return nil, err
		}
		if response.Status >= http.StatusOK || response.Status == http.StatusSwitchingProtocols {
			return response, nil
		}
	}
}

func (h *headReader) status() (*Response, error) {
	line, err := h.line()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("Remote end closed connection without response")
	}
	if err != nil {
		return nil, err
	}
	parts := statusLine().FindStringSubmatch(strings.TrimSpace(line))
	if parts == nil {
		return nil, fmt.Errorf("the answer is not HTTP: it begins with %.60q; check the URL's scheme and port", line)
	}
	status, _ := strconv.Atoi(parts[1]) // three digits
	return &Response{Status: status, Reason: parts[2]}, nil
}

// header reads the fields, and skips malformed lines.
func (h *headReader) header() (header Header, err error) {
	foldable := false
	for {
		line, err := h.line()
		if errors.Is(err, io.EOF) || err == nil && line == "" {
			return header, nil
		}
		if err != nil {
			return nil, err
		}
		if foldable && (line[0] == ' ' || line[0] == '\t') {
			header[len(header)-1].Value += "\r\n" + line
			continue
		}
		parts := fieldLine().FindStringSubmatch(line)
		foldable = parts != nil
		if parts != nil {
			header = append(header, Field{parts[1], parts[2]})
		}
	}
}

func (h *headReader) line() (string, error) {
	line, err := readLine(h.in)
	h.lines++
	h.bytes += len(line)
	if h.lines > maxHeadLines || h.bytes > maxHeadBytes {
		return "", fmt.Errorf("the answer's header is past the limit of %d lines or %d KiB", maxHeadLines, maxHeadBytes>>10)
	}
	return fromLatin1(line), err
}

// readLine returns a line without its end, which may be LF alone. The last line needs none.
func readLine(in *bufio.Reader) (string, error) {
	line, err := in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		return "", fmt.Errorf("a line of the answer is past the limit of %d KiB", bufferSize>>10)
	}
	if errors.Is(err, io.EOF) && len(line) > 0 {
		err = nil
	}
	return strings.TrimRight(string(line), "\r\n"), err
}

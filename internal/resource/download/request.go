package download

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// DefaultAgent is the User-Agent, unless a request has its own. Some mirrors admit clients by name.
const DefaultAgent = "ansible-httpget"

// send makes one request on a connection of its own. authorization answers a challenge.
func (s *session) send(ctx context.Context, authorization string) (*Response, error) {
	proxy, err := s.proxy()
	if err != nil {
		return nil, err
	}
	header := s.header(authorization)
	resource := s.target.resource()
	if proxy != nil && s.target.scheme != "https" {
		resource = s.target.origin() + resource
		proxy.signIn(&header)
	} else if proxy != nil {
		_, header = header.split("Proxy-Authorization") // the tunnel had it, and the server must not
	}
	header.Set("Connection", "close")
	lines, err := header.encode()
	if err != nil {
		return nil, err
	}
	conn, err := s.connect(ctx, proxy)
	if err != nil {
		return nil, err
	}
	response, err := s.exchange(conn, s.Method+" "+resource+" HTTP/1.1\r\n"+lines)
	if err != nil {
		conn.Close()
		return nil, err
	}
	s.jar.take(s.target, response.Header)
	return response, nil
}

// header returns the fields of the next request, in urllib's order.
func (s *session) header(authorization string) Header {
	given := Header{{"User-Agent", DefaultAgent}}
	for _, f := range s.Header {
		given.Set(f.Name, f.Value)
	}
	if s.Login.Eager && s.Login.User != "" {
		given.Set("Authorization", s.Login.basic())
	}
	unredirected, given := given.split(s.Unredirected...)
	if len(s.followed) > 0 {
		unredirected = nil
	}
	var header Header
	supply := func(name, value string) {
		if value != "" && !given.Has(name) && !unredirected.Has(name) {
			header.Set(name, value)
		}
	}
	supply("Accept-Encoding", "identity")
	header = append(header, unredirected...)
	if s.Body != nil {
		supply("Content-Type", "application/x-www-form-urlencoded")
	}
	if !s.Header.Has("Transfer-Encoding") {
		supply("Content-Length", s.contentLength())
	}
	supply("Host", s.target.authority)
	supply("Cookie", s.jar.header(s.target))
	if authorization != "" {
		header.Set("Authorization", authorization)
		_, given = given.split("Authorization")
	}
	return append(header, given...)
}

func (s *session) contentLength() string {
	if s.Body != nil {
		return strconv.FormatInt(s.Body.Size(), 10)
	}
	if slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch}, s.Method) {
		return "0"
	}
	return ""
}

func (s *session) exchange(conn io.ReadWriteCloser, head string) (*Response, error) {
	err := s.write(conn, head)
	if err == nil {
		return readResponse(conn, s.Method)
	}
	// A server that refuses an upload may say why, and hang up, before it has all of it.
	if errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET) {
		if refusal, readErr := readResponse(conn, s.Method); readErr == nil && !refusal.Succeeded() {
			return refusal, nil
		}
	}
	return nil, err
}

// write sends a small request in one piece, since some embedded servers read only once.
func (s *session) write(conn io.Writer, head string) error {
	parts := []io.Reader{strings.NewReader(head)}
	chunked := s.Header.Has("Transfer-Encoding")
	if s.Body != nil && s.Body.Size() > 0 {
		content := io.NewSectionReader(s.Body, 0, s.Body.Size())
		if chunked {
			parts = append(parts, strings.NewReader(fmt.Sprintf("%X\r\n", content.Size())), content, strings.NewReader("\r\n"))
		} else {
			parts = append(parts, content)
		}
	}
	if chunked {
		parts = append(parts, strings.NewReader("0\r\n\r\n"))
	}
	out := bufio.NewWriterSize(conn, bufferSize)
	if _, err := out.ReadFrom(io.MultiReader(parts...)); err != nil {
		return err
	}
	return out.Flush()
}

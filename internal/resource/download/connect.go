package download

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"syscall"
	"time"

	"example.com/drover/internal/sys/resolver"
)

// connect returns a connection on which the request can be written. proxy may be nil.
func (s *session) connect(ctx context.Context, proxy *address) (net.Conn, error) {
	peer := cmp.Or(proxy, s.target)
	if peer.scheme != "http" && peer.scheme != "https" {
		return nil, fmt.Errorf("unknown url type: %s: use http, https or file", peer.scheme)
	}
	conn, err := s.dial(ctx, peer)
	if err != nil {
		return nil, withPythonWording(err)
	}
	if proxy != nil && s.target.scheme == "https" {
		peer = s.target
		if err := s.tunnel(conn, proxy); err != nil {
			conn.Close()
			return nil, err
		}
	}
	if peer.scheme != "https" {
		return conn, nil
	}
	secured := tls.Client(conn, s.tlsConfigFor(peer.host))
	if err := secured.Handshake(); err != nil {
		conn.Close()
		return nil, err
	}
	return secured, nil
}

func (s *session) dial(ctx context.Context, peer *address) (conn net.Conn, err error) {
	dialer := &net.Dialer{Timeout: s.Timeout}
	if s.UnixSocket != "" {
		conn, err = dialer.DialContext(ctx, "unix", s.UnixSocket)
	} else {
		conn, err = resolver.Dial(ctx, dialer, "tcp", peer.endpoint())
	}
	if err != nil {
		return nil, err
	}
	release := context.AfterFunc(ctx, func() { conn.Close() })
	return &timedConn{Conn: conn, timeout: s.Timeout, ctx: ctx, release: release}, nil
}

// tunnel asks a proxy for a connection to the target.
func (s *session) tunnel(conn net.Conn, proxy *address) error {
	header := Header{{"Host", s.target.endpoint()}}
	if own := s.Header.Get("Proxy-Authorization"); own != "" {
		header.Set("Proxy-Authorization", own)
	}
	proxy.signIn(&header)
	lines, err := header.encode()
	if err != nil {
		return err
	}
	if _, err := io.WriteString(conn, "CONNECT "+s.target.endpoint()+" HTTP/1.1\r\n"+lines); err != nil {
		return err
	}
	response, err := readHead(bufio.NewReaderSize(conn, bufferSize)) // nothing follows until TLS begins
	if err != nil {
		return fmt.Errorf("Tunnel connection failed: %w", err)
	}
	if response.Status != http.StatusOK {
		return fmt.Errorf("Tunnel connection failed: %d %s", response.Status, response.Reason)
	}
	return nil
}

// timedConn gives up on a silent peer, and ends with its context.
type timedConn struct {
	net.Conn
	timeout time.Duration
	ctx     context.Context
	release func() bool
}

func (c *timedConn) Read(data []byte) (int, error) {
	_ = c.SetReadDeadline(time.Now().Add(c.timeout)) // if it is closed, Read says so
	n, err := c.Conn.Read(data)
	return n, c.explain(err)
}

func (c *timedConn) Write(data []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(c.timeout))
	n, err := c.Conn.Write(data)
	return n, c.explain(err)
}

func (c *timedConn) Close() error {
	c.release()
	return c.Conn.Close()
}

func (c *timedConn) explain(err error) error {
	if err != nil && c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	return withPythonWording(err)
}

// withPythonWording adds the text of Python's error, which roles match on.
func withPythonWording(err error) error {
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	switch {
	case isLookup && lookup.IsNotFound:
		return fmt.Errorf("[Errno -2] Name or service not known: %w", err)
	case errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("[Errno 111] Connection refused: %w", err)
	case errors.Is(err, syscall.ECONNRESET):
		return fmt.Errorf("[Errno 104] Connection reset by peer: %w", err)
	case errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("timed out: %w", err)
	}
	return err
}

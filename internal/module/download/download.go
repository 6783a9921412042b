// Package download fetches URLs on a host: for get_url and uri, and for the
// other modules that take one.
package download

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"example.com/drover/internal/process"
	"example.com/drover/internal/resolver"
)

// DefaultTimeout is how long a server may stay silent, unless a request says otherwise.
const DefaultTimeout = 30 * time.Second

// Request is one thing to fetch.
type Request struct {
	URL string // http, https or file
	// Env names the proxies: the call's environment, not this process's.
	Env process.Environment
	// Timeout bounds each silence rather than the whole, so that a large file can be slow.
	Timeout time.Duration
	// Limit is the most bytes to accept; 0 accepts any number.
	Limit int64
	// Insecure accepts any certificate, as validate_certs=false asks.
	Insecure bool
}

// Bytes returns the content of a small document.
func Bytes(ctx context.Context, r Request) ([]byte, error) {
	var content bytes.Buffer
	err := To(ctx, &content, r)
	return content.Bytes(), err
}

// To writes the content of a URL to w. Its errors never show the URL's password.
func To(ctx context.Context, w io.Writer, r Request) error {
	address, err := url.Parse(r.URL)
	if err != nil {
		return fmt.Errorf("the URL is not valid: %w", errors.Unwrap(err))
	}
	if err := r.copy(ctx, w, address); err != nil {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err
		}
		return fmt.Errorf("cannot download %s: %w", address.Redacted(), err)
	}
	return nil
}

func (r *Request) copy(ctx context.Context, w io.Writer, address *url.URL) error {
	body, err := r.open(ctx, address)
	if err != nil {
		return err
	}
	defer body.Close()
	if r.Limit == 0 {
		_, err = io.Copy(w, body)
		return err
	}
	n, err := io.Copy(w, io.LimitReader(body, r.Limit+1))
	if n > r.Limit {
		return fmt.Errorf("it is larger than the limit of %d bytes", r.Limit)
	}
	return err
}

func (r *Request) open(ctx context.Context, address *url.URL) (io.ReadCloser, error) {
	if address.Scheme == "file" {
		return os.Open(address.Path)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "ansible-httpget") // some mirrors admit clients by name
	response, err := (&http.Client{Transport: r.transport()}).Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("HTTP Error %d: %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return response.Body, nil
}

func (r *Request) transport() *http.Transport {
	timeout := r.Timeout
	if timeout <= 0 {
		timeout = DefaultTimeout
	}
	return &http.Transport{
		Proxy: r.proxy,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := resolver.Dial(ctx, &net.Dialer{Timeout: timeout}, network, address)
			if err != nil {
				return nil, err
			}
			return impatient{conn, timeout}, nil
		},
		TLSClientConfig:    &tls.Config{InsecureSkipVerify: r.Insecure},
		DisableKeepAlives:  true,
		DisableCompression: true,
	}
}

// variable returns the first of the variables that is set.
func (r *Request) variable(names ...string) string {
	for _, name := range names {
		if text, ok := r.Env.Lookup(name); ok {
			return text
		}
	}
	return ""
}

// impatient is a connection that gives up on a silent peer.
type impatient struct {
	net.Conn
	timeout time.Duration
}

func (c impatient) Read(data []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(data)
}

// Write also extends the wait for an answer, which begins while a request is still being sent.
func (c impatient) Write(data []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(data)
}

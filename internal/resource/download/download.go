// Package download is the one client for the URLs that users give.
//
// It speaks HTTP/1.1 itself, since users' servers were proved against Python's urllib. net/http
// rewrites paths and cookies, refuses answers that Python reads, and keeps the proxies and
// authorities that it first saw. This client has one connection for each request, as Python
// does, so a loosely framed answer can never be taken for the start of another.
package download

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"example.com/drover/internal/sys/process"
)

// DefaultTimeout is how long a server may stay silent, unless a request says otherwise.
const DefaultTimeout = 30 * time.Second

// Request is one thing to fetch. With only URL and Env, it is an ordinary verified GET.
type Request struct {
	URL string // http, https or file
	// Env names the proxies, the trusted authorities and the netrc file.
	Env process.Environment

	Method string
	Header Header
	Body   *io.SectionReader // nil if there is none
	// Timeout bounds each silence rather than the whole, so that a large file can be slow.
	Timeout time.Duration
	// Limit is the most bytes that To and Bytes accept; 0 accepts any number.
	Limit int64
	// KeepEncoding leaves a Content-Encoding of gzip as it is.
	KeepEncoding bool

	// Login takes the place of one in the URL or in the netrc file.
	Login   Login
	NoNetrc bool

	Redirects Redirects
	// Unredirected names the headers that only the first request has.
	Unredirected []string

	NoProxy bool
	// UnixSocket is connected to in place of the URL's host.
	UnixSocket string

	// Insecure accepts any certificate.
	Insecure bool
	// CAFile holds the only authorities to trust.
	CAFile string
	// ClientCert is a PEM file, which holds the key too unless ClientKey is given.
	ClientCert, ClientKey string
}

// Response is the last answer to a request.
type Response struct {
	Status int // 0 for a file
	Reason string
	Header Header
	Body   io.ReadCloser
	// URL is what answered. It has no password.
	URL        string
	Redirected bool
	// Cookies are those that this answer and the ones before it have set.
	Cookies []Cookie
}

// Succeeded reports whether the answer is a file's, or has a status of 2xx.
func (r *Response) Succeeded() bool { return r.Status == 0 || r.Status/100 == 2 }

// Failure words the status as Python does, since roles look for these words.
func (r *Response) Failure() string { return fmt.Sprintf("HTTP Error %d: %s", r.Status, r.Reason) }

// Location returns the full URL that the Location header means, or "".
func (r *Response) Location() string {
	base, err := parseAddress(r.URL)
	if err != nil || !r.Header.Has("Location") {
		return ""
	}
	return base.resolve(r.Header.Get("Location"))
}

// Do sends a request, signs in and follows redirects. Any status is an answer, and no error.
// The caller closes its Body. No error shows a password or the value of a header.
func Do(ctx context.Context, r Request) (*Response, error) {
	target, err := parseAddress(r.URL)
	if err != nil {
		return nil, err
	}
	if target.scheme == "file" {
		return openFile(target)
	}
	s, err := newSession(r, target)
	if err != nil {
		return nil, err
	}
	return s.run(ctx)
}

// Bytes returns the content of a small document.
func Bytes(ctx context.Context, r Request) ([]byte, error) {
	var content bytes.Buffer
	err := To(ctx, &content, r)
	return content.Bytes(), err
}

// To writes the content of a URL to w. A status other than 200 is an error.
func To(ctx context.Context, w io.Writer, r Request) error {
	if err := copyTo(ctx, w, r); err != nil {
		return fmt.Errorf("cannot download %s: %w", WithoutLogin(r.URL), err)
	}
	return nil
}

func copyTo(ctx context.Context, w io.Writer, r Request) error {
	response, err := Do(ctx, r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.Status != 0 && response.Status != http.StatusOK {
		return errors.New(response.Failure())
	}
	if r.Limit == 0 {
		_, err = io.Copy(w, response.Body)
		return err
	}
	n, err := io.Copy(w, io.LimitReader(response.Body, r.Limit+1))
	if n > r.Limit {
		return fmt.Errorf("it is larger than the limit of %d bytes", r.Limit)
	}
	return err
}

package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/drover/internal/lang/textfile"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/operations"
	"example.com/drover/internal/server/tokens"
)

const (
	// maxBody leaves room for the names of a very large fleet. A stranger has maxOpenBody.
	maxBody, maxOpenBody = 32 << 20, 1 << 20
	bodyTime             = time.Minute
)

// Request is one that has passed the check. Its context ends with its token.
type Request struct {
	*http.Request
	Out   http.ResponseWriter
	Actor *operations.Actor

	api    *API
	origin Origin
	cancel context.CancelCauseFunc
	// token is nil for a user at the socket.
	token *tokens.Admission
	// streaming is set once a stream has begun.
	streaming *Stream
}

// Address is where the request came from.
func (r *Request) Address() string { return r.origin.Address }

func (r *Request) userName() string {
	if r.Actor == nil {
		return ""
	}
	return r.Actor.User.Name
}

// Content reads the request's body, within the limits on its size and time.
func (r *Request) Content() ([]byte, error) {
	limit := int64(maxBody)
	if r.Actor == nil {
		limit = maxOpenBody
	}
	tooLarge := api.Errorf(api.TooLarge, "this request may have at most %d MiB", limit>>20)
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	control := http.NewResponseController(r.Out)
	_ = control.SetReadDeadline(time.Now().Add(bodyTime)) // every connection of ours supports it
	content, err := io.ReadAll(http.MaxBytesReader(r.Out, r.Body, limit))
	if _, isLarge := errors.AsType[*http.MaxBytesError](err); isLarge {
		return nil, tooLarge
	} else if err != nil {
		return nil, api.Errorf(api.BadRequest, "the request did not arrive whole: %v", err)
	}
	_ = control.SetReadDeadline(time.Time{}) // or it would end a long answer
	return textfile.TrimBOM(content), nil
}

// withBody makes an operation of a function that takes the request's JSON. A field
// that we do not know is refused: ignored, it could change a host.
func withBody[T any](run func(*Request, *T) (any, error)) func(*Request) (any, error) {
	return func(r *Request) (any, error) {
		content, err := r.Content()
		if err != nil {
			return nil, err
		}
		v, decoder := new(T), json.NewDecoder(bytes.NewReader(content))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(v)
		if _, end := decoder.Token(); err == nil && !errors.Is(end, io.EOF) {
			err = errors.New("something follows the first value")
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, api.Errorf(api.BadRequest, "the request's JSON cannot be read: %v", err)
		}
		return run(r, v)
	}
}

// parameters reads a query string, and keeps the first error.
type parameters struct {
	given url.Values
	known []string
	err   error
}

// withQuery makes an operation of a function that takes what read makes of the query string.
func withQuery[T any](read func(*parameters) T, run func(*Request, T) (any, error)) func(*Request) (any, error) {
	return func(r *Request) (any, error) {
		p := &parameters{given: r.URL.Query()}
		query := read(p)
		for name := range p.given {
			if !slices.Contains(p.known, name) && p.given.Get(name) != "" { // ignored, a misspelt filter would give too much
				p.err = api.Errorf(api.BadRequest, "there is no parameter %.40q; there are: %s", name, strings.Join(p.known, ", "))
			}
		}
		if p.err != nil {
			return nil, p.err
		}
		return run(r, query)
	}
}

func (p *parameters) text(name string) string {
	p.known = append(p.known, name)
	return p.given.Get(name)
}

func parameter[T any](p *parameters, name string, parse func(string) (T, error)) (v T) {
	if text := p.text(name); text != "" && p.err == nil {
		var err error
		if v, err = parse(text); err != nil {
			p.err = api.Errorf(api.BadRequest, "%s cannot be %.80q", name, text)
		}
	}
	return v
}

func (p *parameters) flag(name string) bool { return parameter(p, name, strconv.ParseBool) }

func (p *parameters) count(name string) uint64 {
	return parameter(p, name, func(text string) (uint64, error) { return strconv.ParseUint(text, 10, 62) })
}

func (p *parameters) limit() int { return int(min(p.count("limit"), 1<<30)) }

func (p *parameters) since() time.Time {
	return parameter(p, "since", func(text string) (time.Time, error) { return time.Parse(time.RFC3339, text) })
}

func (p *parameters) page() api.Page { return api.Page{After: p.text("after"), Limit: p.limit()} }

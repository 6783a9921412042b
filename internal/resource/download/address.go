package download

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"unicode"
)

// address is a URL cut into its parts, each as it was written. net/url decodes
// and encodes them again, which can name another resource.
type address struct {
	scheme string // in lower case
	login  Login
	// authority is the host and port.
	authority  string
	host, port string // in lower case, and without brackets
	path       string
	// query and fragment begin with their marks.
	query, fragment string
}

// urlParts cuts a URL or a reference as RFC 3986 does. It matches any text.
var urlParts = lazyPattern(`(?s)^([a-zA-Z][a-zA-Z0-9+.-]*:)?(//[^/?#]*)?([^?#]*)(\?[^#]*)?(#.*)?$`)

func splitURL(text string) (scheme, authority, path, query, fragment string) {
	parts := urlParts().FindStringSubmatch(text)
	return parts[1], parts[2], parts[3], parts[4], parts[5]
}

// parseAddress parses a URL. Its errors quote no part of it, since any part could belong to a password.
func parseAddress(text string) (*address, error) {
	text = strings.TrimSpace(text)
	if strings.ContainsFunc(text, unicode.IsControl) {
		return nil, errors.New("the URL is not valid: it has a line break or another control character")
	}
	scheme, authority, path, query, fragment := splitURL(text)
	if scheme == "" {
		return nil, errors.New("the URL is not valid: unknown url type: begin it with http://, https:// or file://")
	}
	a := &address{scheme: strings.ToLower(strings.TrimSuffix(scheme, ":")), path: path, query: query, fragment: fragment}
	return a, a.setAuthority(strings.TrimPrefix(authority, "//"))
}

func (a *address) setAuthority(text string) error {
	if at := strings.LastIndex(text, "@"); at >= 0 {
		user, password, _ := strings.Cut(text[:at], ":")
		a.login = Login{User: Unescape(user), Password: Unescape(password)}
		text = text[at+1:]
	}
	a.authority = text
	if colon := strings.LastIndex(text, ":"); colon > strings.LastIndex(text, "]") {
		text, a.port = text[:colon], text[colon+1:]
	}
	a.host = strings.ToLower(Unescape(strings.Trim(text, "[]")))
	if _, err := strconv.ParseUint(cmp.Or(a.port, "0"), 10, 16); err != nil {
		return errors.New("the URL is not valid: its port is not a number up to 65535; in a password, write / ? # as %2F %3F %23")
	}
	if a.host == "" && a.scheme != "file" || strings.ContainsFunc(a.host, func(r rune) bool { return r <= ' ' }) {
		return errors.New("the URL is not valid: no host given, or one with a space in it")
	}
	return nil
}

// String returns the URL without its login.
func (a *address) String() string { return a.origin() + a.path + a.query + a.fragment }

func (a *address) origin() string { return a.scheme + "://" + a.authority }

// resource is what the request line asks for.
// Python takes the fragment to begin at the last #, not the first.
func (a *address) resource() string {
	beforeLast := a.fragment[:max(strings.LastIndex(a.fragment, "#"), 0)]
	return escapeUnsendable(cmp.Or(a.path, "/") + a.query + beforeLast)
}

// endpoint is the host and port to connect to.
func (a *address) endpoint() string {
	usual := "80"
	if a.scheme == "https" {
		usual = "443"
	}
	return net.JoinHostPort(a.host, cmp.Or(a.port, usual))
}

var slashes = lazyPattern(`//+`)

// resolve returns the URL that a reference means from here.
func (a *address) resolve(reference string) string {
	reference = strings.TrimSpace(reference)
	scheme, authority, path, query, fragment := splitURL(reference)
	switch {
	case scheme != "":
		return reference
	case authority != "":
		return a.scheme + ":" + reference
	case path == "":
		return a.origin() + a.path + cmp.Or(query, a.query) + fragment
	}
	if !strings.HasPrefix(path, "/") { // Python drops empty segments here
		folder := a.path[:strings.LastIndex(a.path, "/")+1]
		path = slashes().ReplaceAllString("/"+folder+path, "/")
	}
	// Given as a decoded Path, the text loses its dot segments and keeps its escapes.
	joined := new(url.URL).ResolveReference(&url.URL{Path: path})
	return a.origin() + joined.Path + query + fragment
}

// escapeUnsendable escapes only the bytes that a request line cannot hold.
func escapeUnsendable(text string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		if b <= ' ' || b >= unicode.MaxASCII {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

var percentEscape = lazyPattern(`%[[:xdigit:]]{2}`)

// Unescape decodes each %XX, and leaves any other percent sign.
func Unescape(text string) string {
	return percentEscape().ReplaceAllStringFunc(text, func(escape string) string {
		decoded, _ := hex.DecodeString(escape[1:]) // the pattern admits only digits
		return string(decoded)
	})
}

// Path returns the path of a URL, as it is written.
func Path(text string) string {
	_, _, path, _, _ := splitURL(strings.TrimSpace(text))
	return path
}

// WithoutLogin returns a URL as a message may show it.
func WithoutLogin(text string) string {
	a, err := parseAddress(text)
	if err != nil {
		return "the URL"
	}
	return a.String()
}

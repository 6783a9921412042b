package download

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"slices"
)

// Redirects says which redirects are followed.
type Redirects int

const (
	// FollowUsual follows those of GET and HEAD, and those that turn a POST into a GET.
	FollowUsual Redirects = iota
	// FollowSafe follows those of GET and HEAD.
	FollowSafe
	// FollowAll follows those of any method.
	FollowAll
	// FollowNone returns a redirect as the answer.
	FollowNone
)

const (
	maxRedirects = 10
	// maxVisits allows for a page that sends its visitor back to itself with a cookie.
	maxVisits = 4
)

// session is one Request on its way through challenges and redirects, which change its fields.
type session struct {
	Request
	target   *address
	tls      *tls.Config
	jar      jar
	followed []string
}

func newSession(r Request, target *address) (*session, error) {
	config, err := r.tlsConfig()
	if err != nil {
		return nil, err
	}
	s := &session{Request: r, target: target, tls: config}
	s.Method = cmp.Or(r.Method, http.MethodGet)
	if s.Timeout <= 0 {
		s.Timeout = DefaultTimeout
	}
	if s.Login.User == "" {
		s.Login.User = target.login.User
		s.Login.Password = target.login.Password
	}
	if s.Login.User == "" {
		s.Login = s.netrcLogin(target.host)
	}
	return s, nil
}

func (s *session) run(ctx context.Context) (*Response, error) {
	for {
		response, err := s.sendWithLogin(ctx)
		if err != nil {
			return nil, err
		}
		next := s.redirectOf(response)
		if next == nil {
			response.URL = s.target.String()
			response.Redirected = len(s.followed) > 0
			response.Cookies = s.jar
			return response, s.decode(response)
		}
		response.Body.Close()
		s.follow(next, response.Status)
	}
}

func (s *session) mayFollow(status int) bool {
	if !slices.Contains([]int{301, 302, 303, 307, 308}, status) {
		return false
	}
	safe := s.Method == http.MethodGet || s.Method == http.MethodHead
	switch s.Redirects {
	case FollowUsual:
		return safe || s.Method == http.MethodPost && status < http.StatusTemporaryRedirect
	case FollowSafe:
		return safe
	}
	return s.Redirects == FollowAll
}

// redirectOf returns where to go next, or nil. If it refuses to go, it says why in the response's Reason.
func (s *session) redirectOf(response *Response) *address {
	location := cmp.Or(response.Header.Get("Location"), response.Header.Get("URI"))
	if location == "" || !s.mayFollow(response.Status) {
		return nil
	}
	next, err := parseAddress(s.target.resolve(escapeUnsendable(toLatin1(location))))
	if err != nil {
		response.Reason += fmt.Sprintf(" (the redirect cannot be followed: %v)", err)
		return nil
	}
	next.path = cmp.Or(next.path, "/")
	visits := 0
	for _, earlier := range s.followed {
		if earlier == next.String() {
			visits++
		}
	}
	switch {
	case !slices.Contains([]string{"http", "https", "ftp"}, next.scheme):
		response.Reason += fmt.Sprintf(" (a redirect to a %s URL is not allowed)", next.scheme)
	case visits == maxVisits || len(s.followed) == maxRedirects:
		response.Reason += fmt.Sprintf(" (stopped after %d redirects, which look like an infinite loop)", len(s.followed))
	default:
		return next
	}
	return nil
}

func (s *session) follow(next *address, status int) {
	if status < http.StatusTemporaryRedirect {
		s.Body = nil
		_, s.Header = s.Header.split("Content-Length", "Content-Type", "Transfer-Encoding")
		if s.Method == http.MethodPost || s.Method != http.MethodHead && status != http.StatusMovedPermanently {
			s.Method = http.MethodGet
		}
	}
	if !s.Login.mayFollow(s.target, next) {
		s.Login = s.netrcLogin(next.host)
	}
	s.target = next
	s.followed = append(s.followed, next.String())
}

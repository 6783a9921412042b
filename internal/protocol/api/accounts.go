package api

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
)

// Login asks for a token in return for a password.
type Login struct {
	User     string `json:"user,omitempty"`
	Password string `json:"password,omitempty"`
	// Auth names a backend of external_auth. It may be empty if there is only one.
	Auth string `json:"auth,omitempty"`
	// TTL defaults to token_expire, and may be longer only if token_expire_user_override allows it.
	TTL job.Seconds `json:"ttl,omitempty"`
	// Cookie asks that the token be kept in a cookie, where no script can read it.
	Cookie bool `json:"cookie,omitempty"`
	// Token replaces the password when Cookie is set. The browser gets it from a link.
	Token string `json:"token,omitempty"`
}

// Account is a user of a backend of external_auth.
type Account struct {
	Name   string   `json:"user"`
	Auth   string   `json:"auth,omitempty"`
	Groups []string `json:"groups,omitempty"`
}

// Session says who a client is, and what it may do.
type Session struct {
	Account
	// Token is given only by a login that did not ask for a cookie.
	Token   string    `json:"token,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	// Admin may do anything. Another user may do what Permissions say, as the configuration has them.
	Admin       bool        `json:"admin"`
	Permissions *value.List `json:"permissions"`
}

// Backends are the ways to sign in.
type Backends struct {
	Auth []string `json:"auth"`
}

// TokenRequest asks for a join token, or for one that stands for a user.
type TokenRequest struct {
	// The holder gets the permissions of User in the backend Auth. The user need not have an account there.
	User string `json:"user,omitempty"`
	Auth string `json:"auth,omitempty"`
	// Admin is the name that the holder of an administrator's token goes by.
	Admin string `json:"admin,omitempty"`
	// Host binds a join token to one id.
	Host string `json:"host,omitempty"`
	// Server asks for a token that admits servers to the cluster.
	Server bool `json:"server,omitempty"`
	// Uses is for a join token: 1 if 0.
	Uses int `json:"uses,omitempty"`
	// TTL is an hour for a join token if 0, and 90 days for a user's or an administrator's.
	TTL job.Seconds `json:"ttl,omitempty"`
}

// Token describes a token. Its text is given only once, when it is made.
type Token struct {
	ID      string    `json:"id"`
	Text    string    `json:"token,omitempty"`
	Admin   string    `json:"admin,omitempty"`
	User    string    `json:"user,omitempty"`
	Auth    string    `json:"auth,omitempty"`
	Host    string    `json:"host,omitempty"`
	Server  bool      `json:"server,omitempty"`
	Uses    int       `json:"uses,omitempty"` // that are left
	Expires time.Time `json:"expires"`
	Creator string    `json:"creator"`
	// CreatorAuth is the backend that knows Creator.
	CreatorAuth string `json:"creator_auth,omitempty"`
}

// AuditEntry says who did something, or was refused.
type AuditEntry struct {
	// Cursor, given back, continues after this entry.
	Cursor string    `json:"cursor,omitempty"`
	Time   time.Time `json:"time"`
	// User is empty for one who proved no identity; Details then has any name that was tried.
	User    string `json:"user,omitempty"`
	Auth    string `json:"auth,omitempty"`
	Address string `json:"address"`
	// Action is such as "job.start", or the route of a request that got no further. Details say what it was to act on.
	Action  string `json:"action"`
	Details string `json:"details,omitempty"`
	// Result is "ok", or the code of the error whose message is Reason.
	Result string `json:"result"`
	Reason string `json:"reason,omitempty"`
}

// AuditQuery chooses from the audit trail, oldest first.
type AuditQuery struct {
	// User is a glob.
	User    string
	Refused bool
	After   string
	Since   time.Time
	Limit   int
}

// SignIn returns a session, with its token.
func (c *Client) SignIn(ctx context.Context, login Login) (*Session, error) {
	return ask[Session](ctx, c, post(loginPath, login))
}

// SignOut ends the client's token.
func (c *Client) SignOut(ctx context.Context) error {
	return c.tell(ctx, call{method: http.MethodDelete, path: "session"})
}

// Session says who the client is.
func (c *Client) Session(ctx context.Context) (*Session, error) {
	return ask[Session](ctx, c, get("session"))
}

// Audit returns one page of the audit trail.
func (c *Client) Audit(ctx context.Context, query AuditQuery) ([]AuditEntry, error) {
	parameters := url.Values{"user": {query.User}, "after": {query.After}}
	parameters.Set("refused", strconv.FormatBool(query.Refused))
	parameters.Set("limit", strconv.Itoa(query.Limit))
	if !query.Since.IsZero() {
		parameters.Set("since", query.Since.Format(time.RFC3339Nano))
	}
	return list[AuditEntry](ctx, c, "audit?"+parameters.Encode())
}

package httpapi

import (
	"context"
	"net/http"
	"strings"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/access"
	"example.com/drover/internal/server/tokens"
)

// check authenticates, authorises and rate-limits a request. Unless it fails, leave must be called when the request ends.
func (r *Request) check(op *Operation) (leave func(), err error) {
	if op.Need == Nobody {
		return r.api.Limits.admit("from "+r.origin.Address, op)
	}
	if err := r.identify(op.Dialect.Token(r.Request)); err != nil {
		return nil, err
	}
	switch user := r.Actor.User; {
	case op.Need == Admin && !user.Admin:
		return nil, r.Actor.Record(r.Pattern, "", api.Errorf(api.Forbidden, "%s is not an administrator, which takes the permission @admin", user.Name))
	case op.Need == SomeRight && !user.HasAny(access.Hosts|access.Runner|access.Wheel):
		refusal := api.Errorf(api.Forbidden, "%s has no permission on this server: it takes an entry in external_auth", user.Name)
		return nil, r.Actor.Record(r.Pattern, "", refusal)
	case user.Admin && r.token == nil: // root, who could stop the server anyway
		return func() {}, nil
	default:
		return r.api.Limits.admit(user.Auth+" "+user.Name, op)
	}
}

// identify prefers a token to the user at the socket.
func (r *Request) identify(token string) error {
	switch local := r.origin.Local; {
	case r.origin.proxy != nil:
		return r.origin.proxy(r)
	case token != "" || local == nil:
		return r.UseToken(token)
	case local.Admitted:
		r.Assume(access.Administrator(local.Name))
		return nil
	default:
		user, err := r.api.Policy.For(r.Context(), api.Account{Name: local.Name, Auth: access.Local, Groups: local.Groups})
		if err != nil {
			return err
		}
		r.Assume(user)
		if len(user.Written.Items) == 0 {
			return r.Actor.Record(r.Pattern, "", api.Errorf(api.Forbidden,
				"%s may not use this server: be root or the server's user, be listed in publisher_acl, or run `drover login`", local.Name))
		}
		return nil
	}
}

// Assume makes the request act as user. It checks nothing: the caller must have authenticated them.
func (r *Request) Assume(user *access.User) { r.Actor = r.api.For(user, r.origin.Address) }

// UseToken makes the request that of a token's holder.
func (r *Request) UseToken(text string) error {
	admission, err := r.api.Tokens.Authenticate(r.Context(), text)
	if err != nil {
		return r.refuseAnonymous(r.Pattern, "", err)
	}
	const hint = "run `drover login`, or ask for one from `drover keys token --admin NAME`"
	refusal := api.Errorf(api.Unauthenticated, "the token is missing, wrong, expired or revoked, or its account has changed: %s", hint)
	if text == "" && r.Pattern == sessionRoute && r.Header.Get(ConsoleHeader) != "" { // the console asks whether it is signed in
		return refusal
	} else if admission == nil {
		return r.refuseAnonymous(r.Pattern, "", refusal)
	}
	user := access.Administrator(admission.Name)
	if !admission.Admin {
		if user, err = r.api.Policy.For(r.Context(), admission.Account); err != nil {
			return err
		}
	}
	r.Assume(user)
	return r.endWith(admission)
}

// endWith has the request end when a token does.
func (r *Request) endWith(token *tokens.Admission) error {
	r.token = token
	if token == nil {
		return nil
	}
	ended := api.Errorf(api.Unauthenticated, "the token has expired or was revoked, or its account has changed")
	select {
	case <-token.Revoked:
		return ended
	default:
	}
	if time.Now().After(token.Expires) {
		return ended
	}
	go func(ctx context.Context) {
		select {
		case <-token.Revoked:
		case <-time.After(time.Until(token.Expires)):
		case <-ctx.Done():
		}
		r.cancel(ended)
	}(r.Context())
	return nil
}

// refuseAnonymous records the refusal of one who has proved no identity.
func (r *Request) refuseAnonymous(action, details string, err error) error {
	r.Actor, r.token = nil, nil
	r.api.Audit.Record(api.AuditEntry{Address: r.origin.Address, Action: action, Details: details}, err)
	return err
}

// ownToken returns a request's token. The cookie counts only together with ConsoleHeader,
// which neither a form nor another site's script can send. That stops request forgery.
func ownToken(r *http.Request) string {
	if token, found := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); found {
		return token
	}
	if cookie, err := r.Cookie(cookieName(r)); err == nil && r.Header.Get(ConsoleHeader) != "" {
		return cookie.Value
	}
	return ""
}

// ActingAs returns the API for a process that works for a user, and has no credential of its own.
func (a *API) ActingAs(user *access.User, address string, token *tokens.Admission) http.Handler {
	origin := Origin{Address: address, proxy: func(r *Request) error {
		r.Assume(user)
		return r.endWith(token)
	}}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { a.ServeHTTP(w, WithOrigin(r, origin)) })
}

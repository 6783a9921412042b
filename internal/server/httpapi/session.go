package httpapi

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/signin"
	"example.com/drover/internal/server/tokens"
	"example.com/drover/internal/sys/delay"
)

// ConsoleHeader must come with the console's cookie.
const ConsoleHeader = "Drover-Console"

// Logins say how long a login lasts.
type Logins struct {
	Life job.Seconds
	// Anyone, or else the Users of each backend, may ask for longer.
	Anyone bool
	Users  map[string][]string
}

// SignIn makes the request that of a password's owner, and has it end if the account changes.
func (r *Request) SignIn(login *api.Login) error {
	proof, err := r.prove(login)
	if err == nil {
		go r.endWithAccount(r.Context(), proof)
	}
	return err
}

func (r *Request) prove(login *api.Login) (*signin.Proof, error) {
	proof, err := r.api.Gate.Check(r.Context(), r.origin.Address, login)
	if err != nil {
		return nil, r.refuseAnonymous("login", fmt.Sprintf("as %.80q", login.User), err)
	}
	user, err := r.api.Policy.For(r.Context(), proof.Account)
	if err != nil {
		return nil, err
	}
	r.Assume(user)
	return proof, r.Actor.Record("login", "", nil)
}

func (r *Request) endWithAccount(ctx context.Context, proof *signin.Proof) {
	for delay.Sleep(ctx, tokens.ReviewInterval) == nil {
		if entry, err := r.api.Gate.Lookup(ctx, proof.Account); err != nil || !proof.HoldsFor(entry) {
			r.cancel(api.Errorf(api.Unauthenticated, "the account of %s has changed, or cannot be confirmed", proof.Name))
			return
		}
	}
}

// Begin is SignIn, with a token for the requests that follow.
func (r *Request) Begin(login *api.Login) (*api.Session, error) {
	proof, err := r.prove(login)
	if err != nil {
		return nil, err
	}
	user, rules := r.Actor.User, r.api.Logins
	if login.TTL < 0 || login.TTL > rules.Life && !rules.Anyone && !slices.Contains(rules.Users[user.Auth], user.Name) {
		const format = "a login lasts up to %v: a longer one takes token_expire_user_override, or `drover keys token --user`"
		return nil, api.Errorf(api.BadRequest, format, rules.Life.Duration())
	}
	token, err := r.api.Tokens.Begin(r.Context(), proof, cmp.Or(login.TTL, rules.Life).Duration())
	if err != nil {
		return nil, err
	}
	session := r.session()
	session.Token, session.Expires = token.Text, token.Expires
	return session, nil
}

// End revokes the request's token.
func (r *Request) End() error {
	if r.token == nil {
		return api.Errorf(api.BadRequest, "this request came with no token to end")
	}
	return r.Actor.RevokeToken(r.Context(), r.token.ID)
}

func (r *Request) session() *api.Session {
	user := r.Actor.User
	session := &api.Session{Account: user.Account, Admin: user.Admin, Permissions: user.Written}
	if r.token != nil {
		session.Expires = r.token.Expires
	}
	return session
}

func login(r *Request, wanted *api.Login) (session *api.Session, err error) {
	if wanted.Token == "" {
		session, err = r.Begin(wanted)
	} else if err = r.UseToken(wanted.Token); err == nil {
		session = r.session()
		session.Token = wanted.Token
	}
	if err == nil && wanted.Cookie {
		r.SetCookie(cookieName(r.Request), tokens.Secret(session.Token), session.Expires)
		session.Token = ""
	}
	return session, err
}

func logout(r *Request) (any, error) {
	r.SetCookie(cookieName(r.Request), "", time.Time{})
	return nil, r.End()
}

// cookieName has the __Host- prefix, which keeps sibling domains from setting the cookie. Browsers allow it only over TLS.
func cookieName(r *http.Request) string {
	if OriginOf(r).Plain {
		return "drover"
	}
	return "__Host-drover"
}

// SetCookie removes the cookie if secret is empty.
func (r *Request) SetCookie(name, secret string, expires time.Time) {
	cookie := &http.Cookie{
		Name: name, Value: secret, Path: "/", Expires: expires,
		HttpOnly: true, Secure: !r.origin.Plain, SameSite: http.SameSiteStrictMode,
	}
	if secret == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(r.Out, cookie)
}

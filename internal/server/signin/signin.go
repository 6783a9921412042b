// Package signin checks passwords, as Salt's external_auth does, and slows down
// whoever guesses them. What a user may then do is package access's business.
package signin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"example.com/drover/internal/lang/schema"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/wire"
)

const (
	maxName     = 256
	maxPassword = 1024
	// atOnce bounds one backend's concurrent checks, and so the guesses that can start before they are counted.
	atOnce = 4
	// checkTimeout bounds one check, with its wait for a turn.
	checkTimeout = 20 * time.Second
)

// ErrDenied says that there is no such user, or that the password is wrong.
var ErrDenied = errors.New("wrong user name or password")

// Backend is one source of accounts. It is safe for concurrent use.
type Backend interface {
	// Verify returns a user's entry, or ErrDenied. Any other error means that the
	// backend is out of order; it is logged, so it must not quote a password.
	// Neither name nor password is empty, and the name has no control character.
	Verify(ctx context.Context, name, password string) (*Entry, error)
	// Lookup is Verify without a password. ErrDenied says that there is no such user.
	Lookup(ctx context.Context, name string) (*Entry, error)
}

// Settings are what a backend is configured from.
type Settings struct {
	// Own are the keys of its part of external_auth that begin with ^, without that.
	Own *value.Dict
	// Dotted are the keys auth.NAME.KEY of the configuration, each as KEY.
	Dotted *value.Dict
	// File is where they were read.
	File string
	// Log is for what the operator must know and a stranger must not.
	Log *slog.Logger
}

// decode fills target, a pointer to a struct, for a backend that has only keys auth.NAME.KEY.
func (s Settings) decode(backend string, target any) error {
	if s.Own.Len() > 0 {
		const format = "^%s is not a setting: this backend's begin with auth.%s., and docs/server/ldap-and-pam.md lists them"
		return fmt.Errorf(format, value.Str(s.Own.Keys()[0]), backend)
	}
	named := value.NewDict(s.Dotted.Len())
	for key, v := range s.Dotted.Fields() {
		named.Set("auth."+backend+"."+key, v)
	}
	return schema.Decode(backend, named, target)
}

var backends = map[string]func(Settings) (Backend, error){
	"file": newPasswordFile,
	"ldap": newDirectory,
	"pam":  newPAM,
}

// Gate is safe for concurrent use.
type Gate struct {
	// Recheck, which must be set before the first use, is how long a directory's answer about an account is relied on.
	Recheck time.Duration

	sources map[string]*source
	guesses *throttle
	log     *slog.Logger
}

type source struct {
	Backend
	turns   chan struct{}
	answers answers
}

// Configure reads the backends that external_auth names. rest is the configuration without their keys.
func Configure(raw *value.Dict, file string, log *slog.Logger) (g *Gate, rest *value.Dict, err error) {
	g = &Gate{sources: map[string]*source{}, guesses: newThrottle(), log: log}
	rest = raw
	all := raw.Dict("external_auth")
	for name := range all.Fields() {
		open, at := backends[name], all.PositionOf(name)
		if open == nil {
			return nil, nil, at.Errorf("external_auth: %s is not supported: use %s", name, strings.Join(slices.Sorted(maps.Keys(backends)), ", "))
		}
		settings := Settings{File: file, Log: log}
		settings.Own, _ = under("^", all.Dict(name))
		settings.Dotted, rest = under("auth."+name+".", rest)
		backend, err := open(settings)
		if err != nil {
			return nil, nil, at.Errorf("external_auth: %s: %w", name, err)
		}
		g.sources[name] = &source{Backend: backend, turns: make(chan struct{}, atOnce)}
	}
	if unused, _ := under("auth.", rest); unused.Len() > 0 {
		key := value.Str(unused.Keys()[0])
		return nil, nil, unused.PositionOf(key).Errorf("auth.%s has no effect, since external_auth does not name that backend", key)
	}
	return g, rest, nil
}

// under splits off the entries whose key has a prefix, and drops that.
func under(prefix string, all *value.Dict) (with, without *value.Dict) {
	with, without = value.NewDict(0), value.NewDict(all.Len())
	for key, v := range all.Fields() {
		if short, has := strings.CutPrefix(key, prefix); has {
			with.SetAt(short, v, all.PositionOf(key))
		} else {
			without.SetAt(key, v, all.PositionOf(key))
		}
	}
	return with, without
}

// Backends returns the names that a user may choose among.
func (g *Gate) Backends() []string { return append([]string{}, slices.Sorted(maps.Keys(g.sources))...) }

// Choose returns the backend that is meant, which need not be named if there is only one.
func (g *Gate) Choose(name string) (string, error) {
	switch all := g.Backends(); {
	case len(all) == 0:
		return "", api.Errorf(api.Unauthenticated, "nobody can sign in to this server: its configuration has no external_auth")
	case name == "" && len(all) == 1:
		return all[0], nil
	case g.sources[name] == nil:
		return "", api.Errorf(api.Unauthenticated, "say which of this server's backends has the account: %s", strings.Join(all, ", "))
	}
	return name, nil
}

// IsName reports whether text can be a user's name.
func IsName(text string) bool {
	fits := text != "" && len(text) <= maxName
	return fits && utf8.ValidString(text) && strings.TrimSpace(text) == text && !strings.ContainsFunc(text, unicode.IsControl)
}

// Check returns whom a password proves its sender to be.
func (g *Gate) Check(ctx context.Context, address string, login *api.Login) (*Proof, error) {
	backend, err := g.Choose(login.Auth)
	if err != nil {
		return nil, err
	}
	entry, err := g.verify(ctx, g.sources[backend], attempt{address, backend + " " + strings.ToLower(login.User)}, login)
	switch {
	case errors.Is(err, ErrDenied):
		return nil, api.Errorf(api.Unauthenticated, "%v", ErrDenied)
	case api.CodeOf(err) != "":
		return nil, err
	case err != nil:
		g.log.Error("a password cannot be checked", "backend", backend, "reason", err)
		return nil, api.Errorf(api.Unavailable, "the backend %s cannot check passwords just now: the server's log says why", backend)
	}
	return &Proof{Account: api.Account{Name: login.User, Auth: backend, Groups: entry.Groups}, Stamp: entry.Stamp}, nil
}

func (g *Gate) verify(ctx context.Context, from *source, by attempt, login *api.Login) (*Entry, error) {
	// An empty password is an anonymous bind to LDAP, and PAM would cut one at a NUL.
	if !IsName(login.User) || login.Password == "" || len(login.Password) > maxPassword || strings.ContainsRune(login.Password, 0) {
		return nil, ErrDenied
	}
	if err := g.guesses.admit(by); err != nil { // early, so that a guesser takes no place in the queue
		return nil, err
	}
	// The client cannot cancel the check, or it could hang up on each wrong guess and never be counted.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkTimeout)
	defer cancel()
	leave, err := wire.Enter(ctx, from.turns)
	if err != nil {
		return nil, err
	}
	defer leave()
	if err := g.guesses.admit(by); err != nil {
		return nil, err
	}
	asked := time.Now()
	entry, err := from.Verify(ctx, login.User, login.Password)
	if errors.Is(err, ErrDenied) {
		g.guesses.count(by)
	} else if err == nil {
		from.answers.note(login.User, asked, entry, nil)
	}
	return entry, err
}

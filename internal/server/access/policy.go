// Package access says what a user may do, from permissions in Salt's form. It
// decides and does nothing: package operations asks it before each operation.
package access

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/salt/match"
)

// Local stands for the backend of users at the server's socket, whose permissions are publisher_acl.
const Local = "socket"

// Policy is safe for concurrent use.
type Policy struct {
	byBackend map[string][]*entry
	match     match.Options
	// permissive gives what `*` has to the users who are named, too.
	permissive bool
}

// entry is what some users, or the members of some groups, are given.
type entry struct {
	names             func(string) bool
	isGroup, everyone bool
	admin             bool
	grants            []grant
	written           []any
}

// Read takes the settings external_auth and publisher_acl.
func Read(settings *value.Dict, options match.Options) (*Policy, error) {
	p := &Policy{byBackend: map[string][]*entry{}, match: options, permissive: value.Truthy(settings.Get("permissive_acl"))}
	backends := settings.Dict("external_auth")
	for backend, users := range backends.Fields() {
		if _, isDict := users.(*value.Dict); !isDict && users != nil {
			return nil, backends.PositionOf(backend).Errorf("external_auth: %s must have a list of permissions for each user", backend)
		}
		if err := p.read(backend, backends.Dict(backend)); err != nil {
			return nil, err
		}
	}
	return p, p.read(Local, settings.Dict("publisher_acl"))
}

func (p *Policy) read(backend string, users *value.Dict) error {
	for key, listed := range users.All() {
		who := value.Str(key)
		if strings.HasPrefix(who, "^") && backend != Local { // a setting of the backend
			continue
		}
		e, err := newEntry(who)
		if err == nil {
			err = e.read(listed)
		}
		for i := 0; err == nil && i < len(e.grants); i++ {
			err = p.checkTarget(e.grants[i].target)
		}
		if err != nil {
			return users.PositionOf(who).Errorf("the permissions of %s: %w", who, err)
		}
		p.byBackend[backend] = append(p.byBackend[backend], e)
	}
	return nil
}

// newEntry reads a name as a glob, so that the dot in a.smith is literal. Only a name with |, +, ( or .* is a regular expression.
func newEntry(who string) (*entry, error) {
	pattern, isGroup := strings.CutSuffix(who, "%")
	e := &entry{isGroup: isGroup, everyone: who == "*", names: func(name string) bool { return match.Glob(pattern, name) }}
	if isGroup || !strings.ContainsAny(pattern, "|+(") && !strings.Contains(pattern, ".*") {
		return e, nil
	}
	expression, err := whole(pattern)
	if err == nil {
		e.names = func(name string) bool { return name == pattern || expression.MatchString(name) }
	}
	return e, err
}

// whole compiles an expression that must match all of a text. Salt's match only its beginning, so that `uptime` admits `uptime; reboot`.
func whole(pattern string) (*regexp.Regexp, error) {
	if _, err := regexp.Compile(pattern); err != nil { // by itself, or `a)|(b` would slip out of the anchors
		return nil, fmt.Errorf("%q is not a regular expression, in which anything is .* (%w)", pattern, err)
	}
	return regexp.Compile(`^(?s:` + pattern + `)$`)
}

func (p *Policy) checkTarget(target string) error {
	if target == "" {
		return nil
	}
	options := p.match
	if options.Range != nil { // the range server is asked later, for each user
		options.Range = func(context.Context, string) ([]string, error) { return nil, nil }
	}
	_, err := match.Compile(context.Background(), "compound", target, options)
	return err
}

// For returns a user with the permissions of an account.
func (p *Policy) For(ctx context.Context, account api.Account) (*User, error) {
	entries := p.byBackend[account.Auth]
	isNamed := slices.ContainsFunc(entries, func(e *entry) bool { return !e.isGroup && !e.everyone && e.names(account.Name) })
	u, matchers := &User{Account: account, Written: value.NewList()}, map[string]*match.Matcher{"": nil}
	for _, e := range entries {
		switch {
		case e.everyone && isNamed && !p.permissive:
			continue
		case e.isGroup && !slices.ContainsFunc(account.Groups, e.names), !e.isGroup && !e.names(account.Name):
			continue
		}
		u.Admin = u.Admin || e.admin
		u.Written.Items = append(u.Written.Items, e.written...)
		for _, g := range e.grants {
			if _, compiled := matchers[g.target]; !compiled {
				matcher, err := match.Compile(ctx, "compound", g.target, p.match)
				if err != nil {
					return nil, api.Errorf(api.Unavailable, "the permissions of %s cannot be worked out: %v", account.Name, err)
				}
				matchers[g.target] = matcher
			}
			g.hosts = matchers[g.target]
			u.grants = append(u.grants, g)
		}
	}
	return u, nil
}

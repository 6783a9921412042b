package access

import (
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/match"
)

// User is somebody, with what they may do. It is safe for concurrent use.
type User struct {
	api.Account
	// Admin may do anything, to the server too.
	Admin bool
	// Written are the permissions as the configuration has them.
	Written *value.List
	grants  []grant
}

// Administrator returns a user who may do anything.
func Administrator(name string) *User {
	return &User{Account: api.Account{Name: name}, Admin: true, Written: value.NewList("@admin")}
}

// With returns a user whose permissions are written in the program.
func With(name string, permissions ...any) *User {
	e := new(entry)
	if err := e.read(value.NewList(permissions...)); err != nil || slices.ContainsFunc(e.grants, func(g grant) bool { return g.target != "" }) {
		panic("access: the permissions of " + name + " are malformed, or name a target")
	}
	return &User{Account: api.Account{Name: name}, Written: value.NewList(permissions...), grants: e.grants}
}

func (u *User) has(holds func(*grant) bool) bool {
	for i := range u.grants {
		if holds(&u.grants[i]) {
			return true
		}
	}
	return u.Admin
}

// HasAny reports whether the user may do anything at all in one of some scopes.
func (u *User) HasAny(scopes Scope) bool {
	return u.has(func(g *grant) bool { return g.scope&scopes != 0 })
}

// Sees reports whether the user may target a host with any function.
func (u *User) Sees(host match.Host) bool {
	return u.has(func(g *grant) bool { return g.covers(host) })
}

// SeesAll reports whether Sees holds for any host there may be.
func (u *User) SeesAll() bool {
	return u.has(func(g *grant) bool { return g.scope == Hosts && g.hosts == nil })
}

// Owns reports whether the user may make a host do anything, and so may also send it programs, or set their environment.
func (u *User) Owns(host match.Host) bool {
	return u.has(func(g *grant) bool { return g.isUnlimited() && g.covers(host) })
}

// OwnsAll reports whether Owns holds for any host there may be.
func (u *User) OwnsAll() bool {
	return u.has(func(g *grant) bool { return g.scope == Hosts && g.hosts == nil && g.isUnlimited() })
}

// May reports whether the user may make a call in a scope; among Hosts, on at least one.
func (u *User) May(scope Scope, call *job.Call) bool {
	return u.has(func(g *grant) bool { return g.scope&scope != 0 && g.allows(call) })
}

// MayName reports whether the user may call a function with at least some arguments.
func (u *User) MayName(scope Scope, function string) bool {
	return u.has(func(g *grant) bool { return g.scope&scope != 0 && g.names(function) })
}

// Where returns a test of whether the user may make a call on a host. It matches the call once, not for each host.
func (u *User) Where(call *job.Call) func(match.Host) bool {
	able := &User{Admin: u.Admin, grants: slices.DeleteFunc(slices.Clone(u.grants), func(g grant) bool { return !g.allows(call) })}
	return able.Sees
}

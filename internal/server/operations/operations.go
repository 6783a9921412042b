// Package operations is the server as one user may see and use it. Whatever a user
// asks for, by any route, is checked here against the hosts that it resolves to,
// and recorded in the audit trail.
package operations

import (
	"context"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/server/access"
	"example.com/drover/internal/server/audit"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/server/events"
	"example.com/drover/internal/server/fleet"
	"example.com/drover/internal/server/jobs"
	"example.com/drover/internal/server/tokens"
)

// Parts are the server's components. They check no permissions themselves.
type Parts struct {
	Fleet    *fleet.Fleet
	Jobs     *jobs.Manager
	Events   *events.Bus
	Tokens   *tokens.Table
	Audit    *audit.Trail
	Accounts *audit.Accounts
	Modules  *module.Registry
	// Admitted tells a connection that its key has been accepted.
	Admitted func(*broker.Peer)
	// Drift lists what the last check of each scheduled playbook would have changed.
	Drift func(context.Context) ([]api.Drift, error)
	// Playbooks lists those of file_roots.
	Playbooks func() ([]api.Playbook, error)
	// Stats answers transport.stats.
	Stats func() *value.Dict
}

// Actor does operations as one user, within that user's permissions. It is safe for concurrent use.
type Actor struct {
	User    *access.User
	parts   *Parts
	address string
}

// For returns the actor of a user who has come from an address.
func (p *Parts) For(user *access.User, address string) *Actor {
	return &Actor{User: user, parts: p, address: address}
}

// Own returns an actor for a part of the server, which may do anything.
func (p *Parts) Own(name string) *Actor { return p.For(access.Administrator(name), "server") }

// Record adds to the audit trail, and returns err.
func (a *Actor) Record(action, details string, err error) error {
	a.parts.Audit.Record(api.AuditEntry{User: a.User.Name, Auth: a.User.Auth, Address: a.address, Action: action, Details: details}, err)
	return err
}

// Audit returns the whole trail to an administrator, and to another user their own part.
func (a *Actor) Audit(ctx context.Context, query api.AuditQuery) ([]api.AuditEntry, error) {
	a.parts.Accounts.Review(ctx) // so that a change of a moment ago is listed
	return a.parts.Audit.List(ctx, query, func(e *api.AuditEntry) bool { return a.User.Admin || a.is(e.User, e.Auth) })
}

// Stats is for the runner transport.stats, which has been permitted.
func (a *Actor) Stats() *value.Dict { return a.parts.Stats() }

func (a *Actor) is(name, auth string) bool { return name == a.User.Name && auth == a.User.Auth }

func (a *Actor) forbidden(format string, args ...any) error {
	return api.Errorf(api.Forbidden, "%s may not "+format+": `drover login --status` shows the permissions", append([]any{a.User.Name}, args...)...)
}

// Permit refuses a runner, or a function of the wheel, that the user may not call.
func (a *Actor) Permit(scope access.Scope, call *job.Call) error {
	if a.User.May(scope, call) {
		return nil
	}
	return a.Record("permit", call.Function, a.forbidden("call %.80s on the server%s", call.Function, a.withArguments(scope, call)))
}

func (a *Actor) withArguments(scope access.Scope, call *job.Call) string {
	if a.User.MayName(scope, call.Function) && !a.User.May(scope, call) {
		return " with these arguments"
	}
	return ""
}

// where returns a test of whether the user may make a call on a host, under the name that was typed or the function's own.
func (a *Actor) where(call job.Call) func(match.Host) bool {
	asTyped := a.User.Where(&call)
	found := a.parts.Modules.Find(call.Function)
	if found == nil || found.Name == call.Function {
		return asTyped
	}
	call.Function = found.Name
	asNamed := a.User.Where(&call)
	return func(host match.Host) bool { return asTyped(host) || asNamed(host) }
}

func (a *Actor) sees(ctx context.Context, id string) bool {
	return a.User.SeesAll() || a.User.Sees(a.parts.Fleet.Subject(ctx, id))
}

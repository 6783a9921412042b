package operations

import (
	"context"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/access"
	"example.com/drover/internal/server/store"
)

// HookPrefix begins the tags of web hooks, which any user with some permission may raise.
const HookPrefix = "salt/netapi/hook"

// Publish raises an event. Except for a web hook, it needs the permission event.send, since a reactor may act on any tag.
func (a *Actor) Publish(ctx context.Context, tag string, data *value.Dict) error {
	if isHook := tag == HookPrefix || strings.HasPrefix(tag, HookPrefix+"/"); !isHook || !a.User.HasAny(access.Hosts|access.Runner|access.Wheel) {
		if err := a.Permit(access.Runner, &job.Call{Function: "event.send", Args: value.NewList(tag)}); err != nil {
			return err
		}
	}
	return a.Record("event.send", tag, a.parts.Events.Publish(ctx, tag, data))
}

// Announce raises one of the server's own events, about what the user does.
func (a *Actor) Announce(ctx context.Context, tag string, data *value.Dict) error {
	return a.parts.Events.Publish(ctx, tag, data)
}

// Mention is like Announce, but does not wait until the event is stored.
func (a *Actor) Mention(tag string, data *value.Dict) { a.parts.Events.Emit(tag, data) }

// Follow sends the events that the user may see.
func (a *Actor) Follow(ctx context.Context, query api.EventQuery, send func([]api.Event) error) error {
	return a.parts.Events.Follow(ctx, eventView{a}, query, send)
}

type eventView struct{ *Actor }

func (a eventView) Update(ctx context.Context, record *store.Record) (*job.Job, *job.Update, error) {
	j, update, err := a.parts.Jobs.Update(ctx, record)
	if j == nil || err != nil || a.readsAllOf(j) {
		return j, update, err
	}
	shows := a.showing(ctx, j)
	a.trim(update, shows)
	if update.Job != nil && len(update.Job.Hosts) == 0 && !a.is(j.User, j.Auth) {
		update.Job = nil
	}
	return a.trimmed(*j, shows), update, nil
}

func (a eventView) Sift(ctx context.Context, all []api.Event) []api.Event {
	if a.User.Admin {
		return all
	}
	return slices.DeleteFunc(all, func(e api.Event) bool { return !a.shows(ctx, e) })
}

// shows also takes the other hosts out of an event that lists some.
func (a eventView) shows(ctx context.Context, e api.Event) bool {
	host, isOfHost := e.Data.Get("id").(string)
	refreshed, isRefresh := strings.CutPrefix(e.Tag, "minion/refresh/")
	followsAll := a.User.MayName(access.Runner, "state.event")
	switch {
	case isRefresh:
		return a.sees(ctx, refreshed)
	case e.Tag == "salt/auth" || e.Tag == "salt/key":
		return a.sees(ctx, host) || a.seesKey(host)
	case strings.HasPrefix(e.Tag, "salt/presence/"):
		left := 0
		for _, field := range e.Data.Fields() {
			if hosts, isList := field.(*value.List); isList {
				hosts.Items = keep(hosts.Items, func(id any) bool { return a.sees(ctx, value.Str(id)) })
				left += len(hosts.Items)
			}
		}
		return left > 0 || a.User.SeesAll()
	case isOfHost:
		return a.sees(ctx, host)
	case strings.HasPrefix(e.Tag, "salt/run/"), strings.HasPrefix(e.Tag, "salt/wheel/"), strings.HasPrefix(e.Tag, "salt/play/"):
		return e.Data.Text("user") == a.User.Name || followsAll && a.User.SeesAll() // their arguments may name any host
	}
	return followsAll
}

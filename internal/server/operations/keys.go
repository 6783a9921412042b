package operations

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server/access"
)

// mayKey tests one id as the function's argument `match`, so that a glob cannot reach further than the permission.
func (d *Actor) mayKey(function, id string) bool {
	return d.User.May(access.Wheel, &job.Call{Function: "key." + function, Kwargs: value.DictOf("match", id)}) ||
		d.User.May(access.Wheel, &job.Call{Function: "key." + function, Args: value.NewList(id)})
}

// seesKey holds for any right over a key, since a decision needs its fingerprint.
func (d *Actor) seesKey(id string) bool {
	return slices.ContainsFunc([]string{"list_all", "list", "finger", "name_match", "print", "accept", "reject", "delete"},
		func(function string) bool { return d.mayKey(function, id) })
}

// Keys returns the keys that the user has a right over, by id.
func (d *Actor) Keys() ([]api.Key, error) {
	if !d.User.HasAny(access.Wheel) {
		return nil, d.Record("key.list", "", d.forbidden("list keys, which takes @wheel"))
	}
	return keep(d.parts.Fleet.Keys(), func(key api.Key) bool { return d.seesKey(key.ID) }), nil
}

// ChangeKeys changes none unless the user may change all.
func (d *Actor) ChangeKeys(ctx context.Context, change *api.KeyChange) error {
	var err error
	ids := make([]string, len(change.Keys))
	for i, key := range change.Keys {
		ids[i] = key.ID
		if !d.mayKey(string(change.Action), key.ID) && err == nil {
			err = d.forbidden("%.20s the key of %.80s", change.Action, key.ID)
		}
	}
	if err == nil && change.Action == api.Accept {
		err = d.permitReplacing(change.Keys)
	}
	if err == nil {
		err = d.parts.Fleet.Change(ctx, d.User.Name, change, d.parts.Admitted)
	}
	return d.Record(fmt.Sprintf("key.%.20s", change.Action), job.Fold(ids), err)
}

// permitReplacing requires key.delete for accepting a denied key, since that deletes the key which its id had.
func (d *Actor) permitReplacing(accepted []api.Key) error {
	for _, key := range accepted {
		if d.parts.Fleet.IsDenied(key.ID, key.Fingerprint) && !d.mayKey("delete", key.ID) {
			return d.forbidden("replace the key of %.80s, which takes key.delete", key.ID)
		}
	}
	return nil
}

// IssueToken gives a join token to whoever could accept its agents, and any other only to an administrator.
func (d *Actor) IssueToken(ctx context.Context, wanted *api.TokenRequest) (token *api.Token, err error) {
	details := "for " + cmp.Or(wanted.Host, "any host")
	mayAccept := d.User.May(access.Wheel, &job.Call{Function: "key.accept"}) || wanted.Host != "" && d.mayKey("accept", wanted.Host)
	switch {
	case wanted.Server:
		details, mayAccept = "for a server", false
	case wanted.Admin+wanted.User != "":
		details, mayAccept = strings.TrimSpace("for "+cmp.Or(wanted.Auth, "the administrator")+" "+wanted.Admin+wanted.User), false
	}
	if !mayAccept && !d.User.Admin {
		err = d.forbidden("make a token %.200s", details)
	} else if token, err = d.parts.Tokens.Issue(ctx, d.User.Account, wanted); err == nil {
		details = token.ID + " " + details
	}
	return token, d.Record("token.issue", details, err)
}

func (d *Actor) holds(token api.Token) bool {
	return d.User.Admin || token.User != "" && d.is(token.User, token.Auth) || d.is(token.Creator, token.CreatorAuth)
}

// Tokens lists all to an administrator, and to another user those that stand for them or that they made.
func (d *Actor) Tokens() []api.Token { return keep(d.parts.Tokens.List(), d.holds) }

// RevokeToken ends one that Tokens could list.
func (d *Actor) RevokeToken(ctx context.Context, id string) error {
	return d.Record("token.revoke", id, d.parts.Tokens.Revoke(ctx, id, d.holds))
}

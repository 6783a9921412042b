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
func (a *Actor) mayKey(function, id string) bool {
	return a.User.May(access.Wheel, &job.Call{Function: "key." + function, Kwargs: value.DictOf("match", id)}) ||
		a.User.May(access.Wheel, &job.Call{Function: "key." + function, Args: value.NewList(id)})
}

// seesKey holds for any right over a key, since a decision needs its fingerprint.
func (a *Actor) seesKey(id string) bool {
	return slices.ContainsFunc([]string{"list_all", "list", "finger", "name_match", "print", "accept", "reject", "delete"},
		func(function string) bool { return a.mayKey(function, id) })
}

// Keys returns the keys that the user has a right over, by id.
func (a *Actor) Keys() ([]api.Key, error) {
	if !a.User.HasAny(access.Wheel) {
		return nil, a.Record("key.list", "", a.forbidden("list keys, which takes @wheel"))
	}
	return keep(a.parts.Fleet.Keys(), func(key api.Key) bool { return a.seesKey(key.ID) }), nil
}

// ChangeKeys changes none unless the user may change all.
func (a *Actor) ChangeKeys(ctx context.Context, change *api.KeyChange) error {
	var err error
	ids := make([]string, len(change.Keys))
	for i, key := range change.Keys {
		ids[i] = key.ID
		if !a.mayKey(string(change.Action), key.ID) && err == nil {
			err = a.forbidden("%.20s the key of %.80s", change.Action, key.ID)
		}
	}
	if err == nil && change.Action == api.Accept {
		err = a.permitReplacing(change.Keys)
	}
	if err == nil {
		err = a.parts.Fleet.Change(ctx, a.User.Name, change, a.parts.Admitted)
	}
	return a.Record(fmt.Sprintf("key.%.20s", change.Action), job.Fold(ids), err)
}

// permitReplacing requires key.delete for accepting a denied key, since that deletes the key which its id had.
func (a *Actor) permitReplacing(accepted []api.Key) error {
	for _, key := range accepted {
		if a.parts.Fleet.IsDenied(key.ID, key.Fingerprint) && !a.mayKey("delete", key.ID) {
			return a.forbidden("replace the key of %.80s, which takes key.delete", key.ID)
		}
	}
	return nil
}

// IssueToken gives a join token to whoever could accept its agents, and any other only to an administrator.
func (a *Actor) IssueToken(ctx context.Context, wanted *api.TokenRequest) (token *api.Token, err error) {
	details := "for " + cmp.Or(wanted.Host, "any host")
	mayAccept := a.User.May(access.Wheel, &job.Call{Function: "key.accept"}) || wanted.Host != "" && a.mayKey("accept", wanted.Host)
	switch {
	case wanted.Server:
		details, mayAccept = "for a server", false
	case wanted.Admin+wanted.User != "":
		details = strings.TrimSpace("for " + cmp.Or(wanted.Auth, "the administrator") + " " + wanted.Admin + wanted.User)
		mayAccept = false
	}
	if !mayAccept && !a.User.Admin {
		err = a.forbidden("make a token %.200s", details)
	} else if token, err = a.parts.Tokens.Issue(ctx, a.User.Account, wanted); err == nil {
		details = token.ID + " " + details
	}
	return token, a.Record("token.issue", details, err)
}

func (a *Actor) holds(token api.Token) bool {
	return a.User.Admin || token.User != "" && a.is(token.User, token.Auth) || a.is(token.Creator, token.CreatorAuth)
}

// Tokens lists all to an administrator, and to another user those that stand for them or that they made.
func (a *Actor) Tokens() []api.Token { return keep(a.parts.Tokens.List(), a.holds) }

// RevokeToken ends one that Tokens could list.
func (a *Actor) RevokeToken(ctx context.Context, id string) error {
	return a.Record("token.revoke", id, a.parts.Tokens.Revoke(ctx, id, a.holds))
}

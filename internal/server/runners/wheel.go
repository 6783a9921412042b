package runners

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/server/access"
	"example.com/drover/internal/server/operations"
)

// Wheel are Salt's functions for keys. The actor tests their arguments, against each key that they match.
var Wheel = &Family{
	name: "wheel", tag: "salt/wheel/",
	permit: func(actor *operations.Actor, call *job.Call) error {
		if actor.User.MayName(access.Wheel, call.Function) {
			return nil
		}
		return actor.Permit(access.Wheel, call)
	},
	Registry: sync.OnceValue(func() *module.Registry {
		byGlob := []string{"match"}
		return module.NewRegistry(
			define("key.list_all", "List the keys by their state.", nil,
				func(_ context.Context, actor *operations.Actor, _ *struct{}) (any, error) { return ListKeys(actor) }),
			define("key.list", "List the keys in one state.", byGlob, listState),
			define("key.name_match", "List the keys whose id matches.", byGlob, showKeys(nil)),
			define("key.finger", "Give the fingerprints of the keys whose id matches.", byGlob, showKeys(Fingerprint)),
			define("key.print", "Give the keys whose id matches.", byGlob, showKeys(func(key api.Key) string { return key.Public })),
			define("key.accept", "Accept the pending keys whose id matches.", byGlob, decide(api.Accept)),
			define("key.reject", "Reject the pending keys whose id matches.", byGlob, decide(api.Reject)),
			define("key.delete", "Delete the keys whose id matches.", byGlob, decide(api.Delete)),
		)
	}),
}

type keyArgs struct {
	Match string `arg:"match,required" doc:"Globs for ids, with commas between."`
}

type decisionArgs struct {
	keyArgs
	Accepted bool `arg:"include_accepted" doc:"Reject accepted keys too."`
	Rejected bool `arg:"include_rejected" doc:"Accept rejected keys too."`
	Denied   bool `arg:"include_denied" doc:"Decide on denied keys too."`
}

// ListKeys has a list of ids for every state, even an empty one.
func ListKeys(actor *operations.Actor) (*value.Dict, error) {
	keys, err := actor.Keys()
	all := value.NewDict(0)
	for _, state := range []link.KeyState{link.Accepted, link.Pending, link.Rejected, link.Denied} {
		all.Set(api.SaltSection(state), value.NewList())
	}
	all.Update(api.SaltKeys(keys, nil))
	all.Set("local", value.NewList())
	return all, err
}

func listState(_ context.Context, actor *operations.Actor, args *keyArgs) (any, error) {
	all, err := ListKeys(actor)
	prefixes := map[string]link.KeyState{"acc": link.Accepted, "pre": link.Pending, "un": link.Pending, "rej": link.Rejected, "den": link.Denied}
	for prefix, state := range prefixes {
		if section := api.SaltSection(state); strings.HasPrefix(args.Match, prefix) {
			return value.DictOf(section, all.Get(section)), err
		}
	}
	if args.Match != "all" {
		return nil, fmt.Errorf("match must be accepted, unaccepted, rejected, denied or all, and is %.40q", args.Match)
	}
	return all, err
}

// MatchingKeys takes globs with commas between.
func MatchingKeys(actor *operations.Actor, globs string) ([]api.Key, error) {
	keys, err := actor.Keys()
	return slices.DeleteFunc(keys, func(key api.Key) bool {
		return !slices.ContainsFunc(strings.Split(globs, ","), func(glob string) bool { return match.Glob(glob, key.ID) })
	}), err
}

// Fingerprint is a detail for api.SaltKeys.
func Fingerprint(key api.Key) string { return key.Fingerprint }

func showKeys(detail func(api.Key) string) func(context.Context, *operations.Actor, *keyArgs) (any, error) {
	return func(_ context.Context, actor *operations.Actor, args *keyArgs) (any, error) {
		keys, err := MatchingKeys(actor, args.Match)
		return api.SaltKeys(keys, detail), err
	}
}

// decide returns the keys that it has changed, as they now are.
func decide(action api.KeyAction) func(context.Context, *operations.Actor, *decisionArgs) (any, error) {
	return func(ctx context.Context, actor *operations.Actor, args *decisionArgs) (any, error) {
		included := map[link.KeyState]bool{link.Pending: true, link.Accepted: args.Accepted, link.Rejected: args.Rejected, link.Denied: args.Denied}
		keys, err := MatchingKeys(actor, args.Match)
		keys = slices.DeleteFunc(keys, func(key api.Key) bool { return action != api.Delete && !included[key.State] })
		if err == nil {
			err = actor.ChangeKeys(ctx, &api.KeyChange{Action: action, Keys: keys})
		}
		if err != nil || action == api.Delete {
			return value.NewDict(0), err
		}
		state := link.Accepted
		if action == api.Reject {
			state = link.Rejected
		}
		for i := range keys {
			keys[i].State = state
		}
		return api.SaltKeys(keys, nil), nil
	}
}

package account

import (
	"context"
	"errors"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/account"

	"example.com/drover/internal/module"
)

type groupArgs struct {
	Name      string `arg:"name,required" doc:"The group's name."`
	State     string `arg:"state" choices:"absent,present" default:"present" doc:"Whether the group should exist."`
	GID       *int   `arg:"gid" doc:"The group's number."`
	NonUnique bool   `arg:"non_unique" doc:"Allow a gid that another group has."`
	System    bool   `arg:"system" doc:"Create it as a system group."`
	GIDMin    *int   `arg:"gid_min" doc:"The lowest number to choose for a new group."`
	GIDMax    *int   `arg:"gid_max" doc:"The highest number to choose for a new group."`
	Force     bool   `arg:"force" doc:"Remove it even if it is some user's primary group."`
	Local     bool   `arg:"local" doc:"Use libuser's tools, and consider only /etc/group."`
}

type groupResult struct {
	outcome
	Name   string `json:"name,omitempty"`
	State  string `json:"state,omitempty"`
	System *bool  `json:"system,omitempty"`
	GID    *int   `json:"gid,omitempty"`
}

func (at root) runGroup(ctx context.Context, call *module.Call, args *groupArgs) (*groupResult, error) {
	accounts, err := account.Open(at.host(call), args.Local)
	if err := errors.Join(err, args.check()); err != nil {
		return nil, err
	}
	group := accounts.Group(args.Name)
	existed, present := group.Entry != nil, args.State == "present"
	var changes resource.Changes
	if present {
		goal := account.GroupGoal{GID: args.GID, NonUnique: args.NonUnique, System: args.System, GIDMin: args.GIDMin, GIDMax: args.GIDMax}
		changes, err = group.Ensure(ctx, goal)
	} else {
		changes, err = group.Remove(ctx, args.Force)
	}
	r := &groupResult{outcome: outcomeOf(accounts, changes)}
	if call.Check && existed != present { // Ansible omits the other fields in a dry run that would create or remove it
		return r, err
	}
	r.Name, r.State = args.Name, args.State
	if err == nil && group.Entry != nil {
		r.System, r.GID = &args.System, &group.Entry.GID
	}
	return r, err
}

func (a *groupArgs) check() error {
	switch {
	case a.NonUnique && a.GID == nil:
		return errors.New("non_unique is True but all of the following are missing: gid")
	case a.Local && a.Force:
		return errors.New("force is not a valid option for local, force=True and local=True are mutually exclusive")
	case a.Local && a.GIDMin != nil:
		return errors.New("'gid_min' can not be used with 'local'")
	case a.Local && a.GIDMax != nil:
		return errors.New("'gid_max' can not be used with 'local'")
	}
	return nil
}

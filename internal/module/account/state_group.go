package account

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/account"
	"example.com/drover/internal/sys/passwd"
)

type groupStateArgs struct {
	nameArgs
	GID       *int     `arg:"gid" doc:"The group's number."`
	System    bool     `arg:"system" doc:"Create it as a system group."`
	NonUnique bool     `arg:"non_unique" doc:"Allow a number that another group has."`
	Members   []string `arg:"members" doc:"All of its members."`
	AddUsers  []string `arg:"addusers" doc:"Users who must be members."`
	DelUsers  []string `arg:"delusers" doc:"Users who must not be."`
}

func (at root) groupPresent(ctx context.Context, call *module.Call, a *groupStateArgs) (*module.StateResult, error) {
	switch {
	case a.Members != nil && len(a.AddUsers)+len(a.DelUsers) > 0:
		return nil, errors.New(`Error: Conflicting options "members" with "addusers" and/or "delusers" can not be used together.`)
	case len(without(a.AddUsers, a.DelUsers...)) < len(a.AddUsers):
		return nil, errors.New("Error. Same user(s) can not be added and deleted simultaneously")
	}
	group, err := at.findGroup(call, a.Name)
	if err != nil {
		return nil, err
	}
	if group.Entry == nil {
		return a.create(ctx, call, group)
	}
	differences := a.differences(group.Entry)
	if differences == "" {
		return module.Unchanged("Group %s is present and up to date", a.Name), nil
	}
	result := &module.StateResult{Comment: "The following group attributes are set to be changed:\n" + differences}
	if call.Check {
		result.Verdict = module.Pending
		return result, nil
	}
	if err := a.ensure(ctx, group); err != nil {
		return nil, fmt.Errorf("%sSome changes could not be applied: %w", result.Comment, err)
	}
	result.Changes = value.DictOf("Final", "All changes applied successfully")
	return result, nil
}

func (a *groupStateArgs) create(ctx context.Context, call *module.Call, group *account.Group) (*module.StateResult, error) {
	if call.Check {
		return module.WouldChange("Group %s set to be added", a.Name), nil
	}
	if a.GID != nil && !a.NonUnique {
		if other := passwd.GroupByID(*a.GID); other != nil {
			return nil, fmt.Errorf("Group %s is not present but gid %d is already taken by group %s", a.Name, *a.GID, other.Name)
		}
	}
	err := a.ensure(ctx, group)
	return &module.StateResult{Changes: plain(describeGroup(call.Host(), a.Name)), Comment: "New group " + a.Name + " created"}, err
}

func (a *groupStateArgs) ensure(ctx context.Context, group *account.Group) error {
	if _, err := group.Ensure(ctx, account.GroupGoal{GID: a.GID, System: a.System, NonUnique: a.NonUnique}); err != nil {
		return err
	}
	leave := a.DelUsers
	if a.Members != nil && group.Entry != nil {
		leave = without(group.Entry.Members, a.Members...)
	}
	_, err := group.ChangeMembers(ctx, slices.Concat(a.Members, a.AddUsers), leave)
	return err
}

// differences has a line for each argument that the group does not meet.
func (a *groupStateArgs) differences(now *passwd.Group) string {
	var lines strings.Builder
	note := func(differs bool, name string, wanted any) {
		if differs {
			fmt.Fprintf(&lines, "%s: %s\n", name, value.Str(value.From(wanted)))
		}
	}
	missing, surplus := without(a.AddUsers, now.Members...), without(a.DelUsers, without(a.DelUsers, now.Members...)...)
	note(a.GID != nil && *a.GID != now.GID, "gid", a.GID)
	note(a.Members != nil && !sameNames(a.Members, now.Members), "members", a.Members)
	note(len(missing) > 0, "addusers", missing)
	note(len(surplus) > 0, "delusers", surplus)
	return lines.String()
}

func sameNames(a, b []string) bool { return len(without(a, b...))+len(without(b, a...)) == 0 }

func (at root) groupAbsent(ctx context.Context, call *module.Call, a *nameArgs) (*module.StateResult, error) {
	group, err := at.findGroup(call, a.Name)
	switch {
	case err != nil:
		return nil, err
	case group.Entry == nil:
		return module.Unchanged("Group not present"), nil
	case call.Check:
		return module.WouldChange("Group %s is set for removal", a.Name), nil
	}
	if _, err := group.Remove(ctx, false); err != nil {
		return nil, fmt.Errorf("Failed to remove group %s: %w", a.Name, err)
	}
	return &module.StateResult{Changes: value.DictOf(a.Name, ""), Comment: "Removed group " + a.Name}, nil
}

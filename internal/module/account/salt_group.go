package account

import (
	"context"
	"fmt"
	"slices"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/account"
)

func (at root) findGroup(call *module.Call, name string) (*account.Group, error) {
	accounts, err := account.Open(at.host(call), false)
	if err != nil {
		return nil, err
	}
	return accounts.Group(name), nil
}

func (at root) existingGroup(call *module.Call, name string) (*account.Group, error) {
	group, err := at.findGroup(call, name)
	if err == nil && group.Entry == nil {
		return nil, fmt.Errorf("Group %s does not exist", name)
	}
	return group, err
}

func (at root) addGroup(ctx context.Context, call *module.Call, a *addGroupArgs) (any, error) {
	group, err := at.findGroup(call, a.Name)
	if err != nil {
		return boolResult(nil, err)
	}
	if group.Entry != nil {
		return boolResult(nil, fmt.Errorf("Group %s already exists", a.Name))
	}
	return boolResult(group.Ensure(ctx, account.GroupGoal{GID: a.GID, System: a.System}))
}

func (at root) deleteGroup(ctx context.Context, call *module.Call, a *nameArgs) (any, error) {
	group, err := at.existingGroup(call, a.Name)
	if err != nil {
		return boolResult(nil, err)
	}
	return boolResult(group.Remove(ctx, false))
}

func (at root) setGID(ctx context.Context, call *module.Call, a *gidArgs) (any, error) {
	group, err := at.existingGroup(call, a.Name)
	if err != nil {
		return boolResult(nil, err)
	}
	return boolResult(group.Ensure(ctx, account.GroupGoal{GID: &a.GID}))
}

func (at root) joinGroup(ctx context.Context, call *module.Call, a *memberArgs) (any, error) {
	group, err := account.LookUpGroup(a.Name)
	if err != nil {
		return nil, err
	}
	return at.changeUser(ctx, call, a.Username, account.UserGoal{Groups: []string{group.Name}})
}

func (at root) leaveGroup(ctx context.Context, call *module.Call, a *memberArgs) (any, error) {
	group, err := account.LookUpGroup(a.Name)
	if err != nil {
		return nil, err
	}
	kept := slices.DeleteFunc(account.GroupsOf(at.host(call), a.Username), func(name string) bool { return name == group.Name })
	return at.changeUser(ctx, call, a.Username, account.UserGoal{Groups: kept, LeaveOthers: true})
}

func (at root) setMembers(ctx context.Context, call *module.Call, a *membersArgs) (any, error) {
	group, err := at.existingGroup(call, a.Name)
	if err != nil {
		return boolResult(nil, err)
	}
	members := module.SplitNames(a.Members...)
	return boolResult(group.ChangeMembers(ctx, members, without(group.Entry.Members, members...)))
}

func without(names []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

package account

import (
	"context"
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/account"
	"example.com/drover/internal/sys/passwd"
)

func (at root) saltLookUps() []*module.Module {
	return []*module.Module{
		lookUp(at, "user.info name", "Describe a user.", describeUser),
		lookUp(at, "user.list_groups name", "List a user's groups.", allGroupsOf),
		lookUp(at, "user.primary_group name", "Name a user's primary group.", primaryGroup),
		module.Function("user.list_users", "List the users' names.", listUsers),
		at.describeAll("user.getent", "Describe every user.", "passwd", describeUser),
		lookUp(at, "group.info name", "Describe a group.", describeGroup),
		at.describeAll("group.getent", "Describe every group.", "group", describeGroup),
	}
}

func lookUp[R any](at root, signature, summary string, find func(h resource.Host, name string) R) *module.Module {
	return module.Function(signature, summary, func(_ context.Context, call *module.Call, a *nameArgs) (any, error) {
		return find(at.host(call), a.Name), nil
	})
}

func listUsers(ctx context.Context, _ *module.Call, _ *struct{}) (any, error) {
	names, err := passwd.Names(ctx, "passwd")
	return slices.Sorted(slices.Values(names)), err
}

func (at root) describeAll(name, summary, database string, describe func(resource.Host, string) *value.Dict) *module.Module {
	return module.Function(name, summary, func(ctx context.Context, call *module.Call, _ *struct{}) (any, error) {
		names, err := passwd.Names(ctx, database)
		var all []*value.Dict
		for _, name := range names {
			all = append(all, describe(at.host(call), name))
		}
		return all, err
	})
}

func primaryGroup(_ resource.Host, name string) string {
	if user := passwd.UserByName(name); user != nil {
		if group := passwd.GroupByID(user.GID); group != nil {
			return group.Name
		}
	}
	return ""
}

func allGroupsOf(h resource.Host, name string) []string {
	groups := account.GroupsOf(h, name)
	if primary := primaryGroup(h, name); primary != "" {
		groups = append(groups, primary)
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// describeUser is empty if there is no such user.
func describeUser(h resource.Host, name string) *value.Dict {
	user := passwd.UserByName(name)
	if user == nil {
		return value.NewDict(0)
	}
	comment := splitComment(user.Comment)
	return value.DictOf(
		"name", user.Name, "passwd", user.Password, "uid", user.UID, "gid", user.GID, "groups", allGroupsOf(h, name),
		"home", user.Home, "shell", user.Shell,
		"fullname", comment[0], "roomnumber", comment[1], "workphone", comment[2], "homephone", comment[3], "other", comment[4],
	)
}

func describeGroup(_ resource.Host, name string) *value.Dict {
	group := passwd.GroupByName(name)
	if group == nil {
		return value.NewDict(0)
	}
	return value.DictOf("name", group.Name, "passwd", "x", "gid", group.GID, "members", group.Members)
}

package account

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/passwd"
)

type nameArgs struct {
	Name string `arg:"name,required" doc:"The user's or group's name."`
}

type addUserArgs struct {
	nameArgs
	UID        *int     `arg:"uid" doc:"The user's number."`
	GID        *string  `arg:"gid" doc:"The primary group, by name or number."`
	Groups     []string `arg:"groups" doc:"The other groups."`
	Home       *string  `arg:"home" doc:"The home folder."`
	Shell      *string  `arg:"shell" doc:"The login shell."`
	Unique     bool     `arg:"unique" default:"true" doc:"Refuse a uid that another user has."`
	System     bool     `arg:"system" doc:"Create it as a system account."`
	FullName   string   `arg:"fullname" doc:"The user's full name."`
	RoomNumber string   `arg:"roomnumber" doc:"The user's room."`
	WorkPhone  string   `arg:"workphone" doc:"The user's telephone at work."`
	HomePhone  string   `arg:"homephone" doc:"The user's telephone at home."`
	Other      string   `arg:"other" doc:"The rest of the account's description."`
	CreateHome bool     `arg:"createhome" default:"true" doc:"Create the home folder."`
}

type deleteUserArgs struct {
	nameArgs
	Remove bool `arg:"remove" doc:"Remove the home and mail too."`
	Force  bool `arg:"force" doc:"Remove the account even if it is in use."`
}

type (
	uidArgs struct {
		nameArgs
		UID int `arg:"uid,required" doc:"The new number."`
	}
	gidArgs struct {
		nameArgs
		GID int `arg:"gid,required" doc:"The group's number."`
	}
	shellArgs struct {
		nameArgs
		Shell string `arg:"shell,required" doc:"The new login shell."`
	}
	homeArgs struct {
		nameArgs
		Home    string `arg:"home,required" doc:"The new home folder."`
		Persist bool   `arg:"persist" doc:"Move the old home there."`
	}
	groupsArgs struct {
		nameArgs
		Groups []string `arg:"groups,required" doc:"The groups beside the primary one."`
		Append bool     `arg:"append" doc:"Join these, and leave none."`
	}
	fullNameArgs struct {
		nameArgs
		FullName string `arg:"fullname,required" doc:"The new full name."`
	}
	addGroupArgs struct {
		nameArgs
		GID    *int `arg:"gid" doc:"The group's number."`
		System bool `arg:"system" doc:"Create it as a system group."`
	}
	memberArgs struct {
		nameArgs
		Username string `arg:"username,required" doc:"The user."`
	}
)

func (db database) saltFunctions() []*module.Module {
	return []*module.Module{
		module.Function("user.add name uid gid groups home shell unique system fullname roomnumber workphone homephone other createhome", "Create a user.", db.addUser),
		module.Function("user.delete name remove force", "Remove a user.", db.deleteUser),
		changeUser(db, "user.chuid name uid", "Change a user's number.", func(a *uidArgs, _ *passwd.User) userArgs { return userArgs{UID: &a.UID} }),
		changeUser(db, "user.chgid name gid", "Change a user's primary group.", func(a *gidArgs, _ *passwd.User) userArgs { return userArgs{Group: new(strconv.Itoa(a.GID))} }),
		changeUser(db, "user.chshell name shell", "Change a user's login shell.", func(a *shellArgs, _ *passwd.User) userArgs { return userArgs{Shell: &a.Shell} }),
		changeUser(db, "user.chhome name home persist", "Change a user's home folder.", func(a *homeArgs, _ *passwd.User) userArgs { return userArgs{Home: &a.Home, MoveHome: a.Persist} }),
		changeUser(db, "user.chgroups name groups append", "Change a user's other groups.", func(a *groupsArgs, _ *passwd.User) userArgs { return userArgs{Groups: a.Groups, Append: a.Append} }),
		changeUser(db, "user.chfullname name fullname", "Change a user's full name.", func(a *fullNameArgs, user *passwd.User) userArgs {
			return userArgs{Comment: joinComment(append([]string{a.FullName}, splitComment(user.Comment)[1:]...)...)}
		}),
		lookUp("user.info name", "Describe a user.", db.userInfo),
		lookUp("user.list_groups name", "List a user's groups.", db.allGroupsOf),
		lookUp("user.primary_group name", "Name a user's primary group.", primaryGroup),
		listing("user.list_users", "List the users' names.", "passwd", func(names []string) any { return slices.Sorted(slices.Values(names)) }),
		listing("user.getent", "Describe every user.", "passwd", func(names []string) any { return describeAll(names, db.userInfo) }),

		module.Function("group.add name gid system", "Create a group.", db.addGroup),
		module.Function("group.delete name", "Remove a group.", func(ctx context.Context, call *module.Call, a *nameArgs) (any, error) {
			return db.changeGroup(ctx, call, &groupArgs{Name: a.Name, State: "absent"})
		}),
		module.Function("group.chgid name gid", "Change a group's number.", func(ctx context.Context, call *module.Call, a *gidArgs) (any, error) {
			return db.changeGroup(ctx, call, &groupArgs{Name: a.Name, State: "present", GID: &a.GID})
		}),
		module.Function("group.adduser name username", "Add a user to a group.", db.membership(true)),
		module.Function("group.deluser name username", "Take a user out of a group.", db.membership(false)),
		lookUp("group.info name", "Describe a group.", groupInfo),
		listing("group.getent", "Describe every group.", "group", func(names []string) any { return describeAll(names, groupInfo) }),
	}
}

func lookUp[R any](signature, summary string, find func(name string) R) *module.Module {
	return module.Function(signature, summary, func(_ context.Context, _ *module.Call, a *nameArgs) (any, error) { return find(a.Name), nil })
}

func listing(name, summary, file string, show func(names []string) any) *module.Module {
	return module.Function(name, summary, func(ctx context.Context, _ *module.Call, _ *struct{}) (any, error) {
		names, err := passwd.Names(ctx, file)
		return show(names), err
	})
}

func (a *nameArgs) name() string { return a.Name }

// changeUser makes a function that changes an account, and never creates one.
func changeUser[A any, P interface {
	*A
	name() string
}](db database, signature, summary string, change func(P, *passwd.User) userArgs) *module.Module {
	return module.Function(signature, summary, func(ctx context.Context, call *module.Call, a *A) (any, error) {
		user := passwd.UserByName(P(a).name())
		if user == nil {
			return nil, noSuchUser(P(a).name())
		}
		args := change(a, user)
		args.Name = user.Name
		return db.applyUser(ctx, call, args)
	})
}

func noSuchUser(name string) error { return fmt.Errorf("User '%s' does not exist", name) }

func (db database) applyUser(ctx context.Context, call *module.Call, args userArgs) (any, error) {
	args.State = cmp.Or(args.State, "present")
	r, err := db.runUser(ctx, call, &args)
	return module.Changed(err == nil && r.Changed, err == nil), err
}

func (db database) addUser(ctx context.Context, call *module.Call, a *addUserArgs) (any, error) {
	if passwd.UserByName(a.Name) != nil {
		return module.Changed(false, false), fmt.Errorf("User '%s' already exists", a.Name)
	}
	return db.applyUser(ctx, call, userArgs{
		Name: a.Name, UID: a.UID, Group: a.GID, Groups: a.Groups, Home: a.Home, Shell: a.Shell, NonUnique: !a.Unique, System: a.System,
		CreateHome: a.CreateHome, Comment: joinComment(a.FullName, a.RoomNumber, a.WorkPhone, a.HomePhone, a.Other),
	})
}

func (db database) deleteUser(ctx context.Context, call *module.Call, a *deleteUserArgs) (any, error) {
	if passwd.UserByName(a.Name) == nil {
		return module.Changed(false, false), noSuchUser(a.Name)
	}
	return db.applyUser(ctx, call, userArgs{Name: a.Name, State: "absent", Remove: a.Remove, Force: a.Force})
}

func (db database) addGroup(ctx context.Context, call *module.Call, a *addGroupArgs) (any, error) {
	if passwd.GroupByName(a.Name) != nil {
		return module.Changed(false, false), fmt.Errorf("Group %s already exists", a.Name)
	}
	r, err := db.runGroup(ctx, call, &groupArgs{Name: a.Name, State: "present", GID: a.GID, System: a.System})
	return module.Changed(err == nil && r.Changed, err == nil), err
}

func (db database) changeGroup(ctx context.Context, call *module.Call, args *groupArgs) (any, error) {
	if _, err := findGroup(args.Name); err != nil {
		return module.Changed(false, false), err
	}
	r, err := db.runGroup(ctx, call, args)
	return module.Changed(err == nil && r.Changed, err == nil), err
}

func (db database) membership(joins bool) func(context.Context, *module.Call, *memberArgs) (any, error) {
	return func(ctx context.Context, call *module.Call, a *memberArgs) (any, error) {
		group, err := findGroup(a.Name)
		if err != nil {
			return nil, err
		}
		if passwd.UserByName(a.Username) == nil {
			return nil, noSuchUser(a.Username)
		}
		args := userArgs{Name: a.Username, Groups: []string{group.Name}, Append: joins}
		if !joins {
			args.Groups = slices.DeleteFunc(append(args.Groups, db.groupsOf(a.Username)...), func(name string) bool { return name == group.Name })
		}
		return db.applyUser(ctx, call, args)
	}
}

// splitComment returns the five parts of an account's description.
func splitComment(comment string) []string {
	return append(strings.SplitN(comment, ",", 5), "", "", "", "")[:5]
}

func joinComment(parts ...string) *string {
	return new(strings.TrimRight(strings.Join(parts, ","), ","))
}

func describeAll(names []string, describe func(string) *value.Dict) (all []*value.Dict) {
	for _, name := range names {
		all = append(all, describe(name))
	}
	return all
}

func primaryGroup(name string) string {
	if user := passwd.UserByName(name); user != nil {
		if group := passwd.GroupByID(user.GID); group != nil {
			return group.Name
		}
	}
	return ""
}

func (db database) allGroupsOf(name string) []string {
	groups := db.groupsOf(name)
	if primary := primaryGroup(name); primary != "" {
		groups = append(groups, primary)
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// userInfo is empty if there is no such user.
func (db database) userInfo(name string) *value.Dict {
	user := passwd.UserByName(name)
	if user == nil {
		return value.NewDict(0)
	}
	comment := splitComment(user.Comment)
	return value.DictOf(
		"name", user.Name, "passwd", user.Password, "uid", user.UID, "gid", user.GID, "groups", db.allGroupsOf(name), "home", user.Home, "shell", user.Shell,
		"fullname", comment[0], "roomnumber", comment[1], "workphone", comment[2], "homephone", comment[3], "other", comment[4],
	)
}

func groupInfo(name string) *value.Dict {
	group := passwd.GroupByName(name)
	if group == nil {
		return value.NewDict(0)
	}
	return value.DictOf("name", group.Name, "passwd", "x", "gid", group.GID, "members", group.Members)
}

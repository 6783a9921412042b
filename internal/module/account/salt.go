package account

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/account"

	"example.com/drover/internal/module"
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
	UserGroup  *bool    `arg:"usergroup" doc:"Create a group of the same name."`
	NoLogInit  bool     `arg:"nologinit" doc:"Leave the user out of lastlog and faillog."`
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
	membersArgs struct {
		nameArgs
		Members []string `arg:"members_list,required" doc:"The users."`
	}
	memberArgs struct {
		nameArgs
		Username string `arg:"username,required" doc:"The user."`
	}
)

func (at root) saltFunctions() []*module.Module {
	return append(slices.Concat(at.saltLookUps(), at.shadowFunctions()),
		module.Function(
			"user.add name uid gid groups home shell unique system fullname roomnumber workphone homephone other createhome",
			"Create a user.", at.addUser,
		),
		module.Function("user.delete name remove force", "Remove a user.", at.deleteUser),
		module.Function("user.chuid name uid", "Change a user's number.", at.setUID),
		module.Function("user.chgid name gid", "Change a user's primary group.", at.setPrimaryGroup),
		module.Function("user.chshell name shell", "Change a user's login shell.", at.setShell),
		module.Function("user.chhome name home persist", "Change a user's home folder.", at.setHome),
		module.Function("user.chgroups name groups append", "Change a user's other groups.", at.setGroups),
		module.Function("user.chfullname name fullname", "Change a user's full name.", at.setFullName),

		module.Function("group.add name gid system", "Create a group.", at.addGroup),
		module.Function("group.delete name", "Remove a group.", at.deleteGroup),
		module.Function("group.chgid name gid", "Change a group's number.", at.setGID),
		module.Function("group.adduser name username", "Add a user to a group.", at.joinGroup),
		module.Function("group.deluser name username", "Take a user out of a group.", at.leaveGroup),
		module.Function("group.members name members_list", "Replace a group's members.", at.setMembers),
	)
}

// boolResult returns true if the change was made without error, as Salt's account functions do.
func boolResult(changes resource.Changes, err error) (any, error) {
	return module.Changed(err == nil && len(changes) > 0, err == nil), err
}

func noSuchUser(name string) error { return fmt.Errorf("User '%s' does not exist", name) }

func (at root) findUser(call *module.Call, name string) (*account.User, error) {
	accounts, err := account.Open(at.host(call), false)
	if err != nil {
		return nil, err
	}
	return accounts.User(name), nil
}

func (at root) existingUser(call *module.Call, name string) (*account.User, error) {
	user, err := at.findUser(call, name)
	if err == nil && user.Entry == nil {
		return nil, noSuchUser(name)
	}
	return user, err
}

func (at root) addUser(ctx context.Context, call *module.Call, a *addUserArgs) (any, error) {
	user, err := at.findUser(call, a.Name)
	if err != nil {
		return boolResult(nil, err)
	}
	if user.Entry != nil {
		return boolResult(nil, fmt.Errorf("User '%s' already exists", a.Name))
	}
	return boolResult(user.Ensure(ctx, account.UserGoal{
		UID: a.UID, NonUnique: !a.Unique, System: a.System, Group: a.GID, Groups: module.SplitNames(a.Groups...),
		Home: a.Home, CreateHome: a.CreateHome, Shell: a.Shell, OwnGroup: a.UserGroup, Unlogged: a.NoLogInit,
		Comment: joinComment(a.FullName, a.RoomNumber, a.WorkPhone, a.HomePhone, a.Other),
	}))
}

func (at root) deleteUser(ctx context.Context, call *module.Call, a *deleteUserArgs) (any, error) {
	user, err := at.existingUser(call, a.Name)
	if err != nil {
		return boolResult(nil, err)
	}
	return boolResult(user.Remove(ctx, account.Removal{Files: a.Remove, Force: a.Force}))
}

// changeUser changes an account, and never creates one.
func (at root) changeUser(ctx context.Context, call *module.Call, name string, goal account.UserGoal) (any, error) {
	user, err := at.existingUser(call, name)
	if err != nil {
		return nil, err
	}
	return boolResult(user.Ensure(ctx, goal))
}

func (at root) setUID(ctx context.Context, call *module.Call, a *uidArgs) (any, error) {
	return at.changeUser(ctx, call, a.Name, account.UserGoal{UID: &a.UID})
}

func (at root) setPrimaryGroup(ctx context.Context, call *module.Call, a *gidArgs) (any, error) {
	return at.changeUser(ctx, call, a.Name, account.UserGoal{Group: new(strconv.Itoa(a.GID))})
}

func (at root) setShell(ctx context.Context, call *module.Call, a *shellArgs) (any, error) {
	return at.changeUser(ctx, call, a.Name, account.UserGoal{Shell: &a.Shell})
}

func (at root) setHome(ctx context.Context, call *module.Call, a *homeArgs) (any, error) {
	return at.changeUser(ctx, call, a.Name, account.UserGoal{Home: &a.Home, MoveHome: a.Persist})
}

func (at root) setGroups(ctx context.Context, call *module.Call, a *groupsArgs) (any, error) {
	goal := account.UserGoal{Groups: module.SplitNames(a.Groups...), LeaveOthers: a.Groups != nil && !a.Append}
	return at.changeUser(ctx, call, a.Name, goal)
}

func (at root) setFullName(ctx context.Context, call *module.Call, a *fullNameArgs) (any, error) {
	user, err := at.existingUser(call, a.Name)
	if err != nil {
		return nil, err
	}
	parts := splitComment(user.Entry.Comment)
	parts[0] = a.FullName
	return boolResult(user.Ensure(ctx, account.UserGoal{Comment: joinComment(parts...)}))
}

// splitComment returns the five parts of an account's description.
func splitComment(comment string) []string {
	parts := make([]string, 5)
	copy(parts, strings.SplitN(comment, ",", len(parts)))
	return parts
}

func joinComment(parts ...string) *string {
	return new(strings.TrimRight(strings.Join(parts, ","), ","))
}

package account

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/account"
	"example.com/drover/internal/sys/passwd"
)

type userStateArgs struct {
	nameArgs
	UID            *int     `arg:"uid" doc:"The user's number."`
	GID            *string  `arg:"gid" doc:"The primary group, by name or number."`
	AllowUIDChange bool     `arg:"allow_uid_change" doc:"Change the number of a user who exists."`
	AllowGIDChange bool     `arg:"allow_gid_change" doc:"Change the primary group of a user who exists."`
	Unique         bool     `arg:"unique" default:"true" doc:"Refuse a uid that another user has."`
	System         bool     `arg:"system" doc:"Create it as a system account."`
	UserGroup      *bool    `arg:"usergroup" doc:"Create a group of the same name; by default, as login.defs says."`
	NoLogInit      bool     `arg:"nologinit" doc:"Leave a new user out of lastlog and faillog."`
	Groups         []string `arg:"groups" doc:"The other groups, which must exist."`
	OptionalGroups []string `arg:"optional_groups" doc:"Further groups, which are passed over if they do not exist."`
	RemoveGroups   bool     `arg:"remove_groups" default:"true" doc:"If groups are given, leave all others."`
	Home           *string  `arg:"home" doc:"The home folder."`
	CreateHome     bool     `arg:"createhome" default:"true" doc:"Create the home folder if it is missing."`
	Shell          *string  `arg:"shell" doc:"The login shell."`

	FullName   *string `arg:"fullname" doc:"The user's full name."`
	RoomNumber *string `arg:"roomnumber" doc:"The user's room."`
	WorkPhone  *string `arg:"workphone" doc:"The user's telephone at work."`
	HomePhone  *string `arg:"homephone" doc:"The user's telephone at home."`
	Other      *string `arg:"other" doc:"The rest of the account's description."`

	Password        string `arg:"password,secret" doc:"The password's hash."`
	HashPassword    bool   `arg:"hash_password" doc:"password is the password itself."`
	EnforcePassword bool   `arg:"enforce_password" default:"true" doc:"Replace a password that has been set."`
	EmptyPassword   bool   `arg:"empty_password" doc:"Let the user log in without one."`
	PasswordLock    *bool  `arg:"password_lock" doc:"Lock or unlock the password."`

	Date      *int `arg:"date" doc:"The day of the password's last change, counted from 1970."`
	MinDays   *int `arg:"mindays" doc:"How long a password must be kept."`
	MaxDays   *int `arg:"maxdays" doc:"How long a password may be kept."`
	InactDays *int `arg:"inactdays" doc:"How long the account outlives its password."`
	WarnDays  *int `arg:"warndays" doc:"How early the password's end is announced."`
	Expire    *int `arg:"expire" doc:"The day on which the account ends, counted from 1970."`
}

func (at root) userPresent(ctx context.Context, call *module.Call, a *userStateArgs) (*module.StateResult, error) {
	user, err := at.findUser(call, a.Name)
	if err != nil {
		return nil, err
	}
	goal, err := a.goal(at.host(call), user.Entry)
	if err != nil {
		return nil, err
	}
	if user.Entry == nil {
		return a.create(ctx, call, user, goal)
	}
	if err := a.checkNumbers(user.Entry); err != nil {
		return nil, err
	}
	changes, err := user.Ensure(ctx, goal)
	if len(changes) == 0 {
		return module.Unchanged("User %s is present and up to date", a.Name), err
	}
	if call.Check {
		return module.WouldChange("The following user attributes are set to be changed:\n%s", foretold(changes, goal)), err
	}
	return &module.StateResult{Changes: updated(at.host(call), a.Name, changes), Comment: "Updated user " + a.Name}, err
}

func (a *userStateArgs) create(ctx context.Context, call *module.Call, user *account.User, goal account.UserGoal) (*module.StateResult, error) {
	if call.Check {
		return module.WouldChange("User %s set to be added", a.Name), nil
	}
	_, err := user.Ensure(ctx, goal)
	if user.Entry == nil {
		return nil, fmt.Errorf("Failed to create new user %s: %w", a.Name, err)
	}
	changes := describeUser(call.Host(), a.Name)
	if !a.CreateHome {
		changes.Set("home", "")
	}
	if a.EmptyPassword {
		changes.Set("password", "")
	} else if a.Password != "" {
		changes.Set("password", redacted)
	}
	for _, name := range strings.Fields("date mindays maxdays inactdays warndays expire") {
		if days := call.State.Args.Get(name); value.Truthy(days) {
			changes.Set(name, days)
		}
	}
	return &module.StateResult{Changes: plain(changes), Comment: "New user " + a.Name + " created"}, err
}

// goal is for the user as they are now. That is nil for one who is to be created.
func (a *userStateArgs) goal(h resource.Host, now *passwd.User) (goal account.UserGoal, err error) {
	for _, part := range []*string{a.FullName, a.RoomNumber, a.WorkPhone, a.HomePhone} {
		if part != nil && strings.Contains(*part, ",") { // it would be read back as two fields
			return goal, fmt.Errorf("Unsupported char ',' in %s", *part)
		}
	}
	goal = account.UserGoal{
		UID: a.UID, NonUnique: !a.Unique, System: a.System, Group: nonEmpty(a.GID), OwnGroup: a.UserGroup, Unlogged: a.NoLogInit,
		Home: nonEmpty(a.Home), CreateHome: a.CreateHome, Shell: nonEmpty(a.Shell), Comment: a.comment(now),
		Aging: account.Aging{
			LastChange: a.Date, MinDays: a.MinDays, MaxDays: a.MaxDays, Inactive: a.InactDays, WarnDays: a.WarnDays, Expires: a.Expire,
		},
	}
	if a.Expire != nil && *a.Expire == 0 && now == nil { // useradd and the login programs disagree on what day 0 means
		goal.Aging.Expires = nil
	}
	if now != nil {
		goal.Skeleton = new(os.DevNull)
	} else if goal.Group == nil && *cmp.Or(a.UserGroup, new(true)) && passwd.GroupByName(a.Name) != nil {
		goal.Group = &a.Name
	}
	goal.Password, err = a.password(account.ShadowOf(h, a.Name))
	if err != nil {
		return goal, err
	}
	groups, err := a.groups()
	if err != nil || now != nil && a.isInGroups(h, groups) || now == nil && isOnlyPrimary(groups, goal.Group) {
		return goal, err
	}
	goal.Groups, goal.LeaveOthers = groups, a.RemoveGroups
	return goal, nil
}

func nonEmpty(text *string) *string {
	if text == nil || *text == "" {
		return nil
	}
	return text
}

func (a *userStateArgs) comment(now *passwd.User) *string {
	before := splitComment("")
	if now != nil {
		before = splitComment(now.Comment)
	}
	parts := slices.Clone(before)
	for i, part := range []*string{a.FullName, a.RoomNumber, a.WorkPhone, a.HomePhone, a.Other} {
		parts[i] = *cmp.Or(part, &parts[i])
	}
	if slices.Equal(parts, before) {
		return nil
	}
	return joinComment(parts...)
}

func (a *userStateArgs) password(now account.Shadow) (password account.Password, err error) {
	password = account.Password{Locked: a.PasswordLock, Exact: true}
	isSet := !now.Missing && now.Hash != "!" && now.Hash != "!!"
	switch {
	case a.EmptyPassword:
		password.Hash = new("")
	case a.Password == "" || isSet && !a.EnforcePassword:
	case a.HashPassword:
		hash, err := rehash(a.Password, now.Hash)
		password.Hash = &hash
		return password, err
	default:
		password.Hash = &a.Password
	}
	if password.Hash == nil && !isSet && !*cmp.Or(a.PasswordLock, new(true)) { // there is nothing to unlock
		password.Locked = nil
	}
	return password, nil
}

func (a *userStateArgs) groups() (groups []string, err error) {
	var missing []string
	for _, name := range module.SplitNames(a.Groups...) {
		if _, err := account.LookUpGroup(name); err != nil {
			missing = append(missing, name)
		}
		groups = append(groups, name)
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("The following group(s) are not present: %s", strings.Join(missing, ","))
	}
	for _, name := range module.SplitNames(a.OptionalGroups...) {
		if passwd.GroupByName(name) != nil {
			groups = append(groups, name)
		}
	}
	return groups, nil
}

// isInGroups leaves out the primary group, which need not list the user.
func (a *userStateArgs) isInGroups(h resource.Host, groups []string) bool {
	if a.Groups == nil && a.OptionalGroups == nil {
		return true
	}
	primary := primaryGroup(h, a.Name)
	wanted, now := without(groups, primary), without(account.GroupsOf(h, a.Name), primary)
	return sameNames(wanted, now) || !a.RemoveGroups && len(without(wanted, now...)) == 0
}

// isOnlyPrimary reports whether a new user needs no group but the primary one, which Salt then does not list them in.
func isOnlyPrimary(groups []string, primary *string) bool {
	if primary == nil {
		return false
	}
	group, err := account.LookUpGroup(*primary)
	return err == nil && len(without(groups, group.Name)) == 0
}

// checkNumbers refuses a change that would part the user from their files.
func (a *userStateArgs) checkNumbers(now *passwd.User) error {
	const refusal = "Changing %[1]s (%[2]d -> %[3]d) not permitted, set allow_%[1]s_change to True to force this change. " +
		"Note that this will not change file ownership."
	if a.UID != nil && *a.UID != now.UID && !a.AllowUIDChange {
		return fmt.Errorf(refusal, "uid", now.UID, *a.UID)
	}
	if nonEmpty(a.GID) == nil || a.AllowGIDChange {
		return nil
	}
	group, err := account.LookUpGroup(*a.GID)
	if err == nil && group.GID != now.GID {
		return fmt.Errorf(refusal, "gid", now.GID, group.GID)
	}
	return err
}

type userAbsentArgs struct {
	nameArgs
	Purge bool `arg:"purge" doc:"Remove the home and mail too."`
	Force bool `arg:"force" doc:"Remove the account even if it is in use."`
}

func (at root) userAbsent(ctx context.Context, call *module.Call, a *userAbsentArgs) (*module.StateResult, error) {
	user, err := at.findUser(call, a.Name)
	switch {
	case err != nil:
		return nil, err
	case user.Entry == nil:
		return module.Unchanged("User %s is not present", a.Name), nil
	case call.Check:
		return module.WouldChange("User %s set for removal", a.Name), nil
	}
	primary := primaryGroup(call.Host(), a.Name)
	if _, err := user.Remove(ctx, account.Removal{Files: a.Purge, Force: a.Force}); err != nil {
		return nil, fmt.Errorf("Failed to remove user %s: %w", a.Name, err)
	}
	changes := value.DictOf(a.Name, "removed")
	if primary != "" && passwd.GroupByName(primary) == nil {
		changes.Set(primary+" group", "removed")
	}
	return &module.StateResult{Changes: changes, Comment: "Removed user " + a.Name}, nil
}

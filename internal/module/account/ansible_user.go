package account

import (
	"context"
	"errors"
	"strings"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/account"

	"example.com/drover/internal/module"
)

type userArgs struct {
	Name       string   `arg:"name,required" alias:"user" doc:"The user's name."`
	State      string   `arg:"state" choices:"absent,present" default:"present" doc:"Whether the account should exist."`
	UID        *int     `arg:"uid" doc:"The user's number."`
	NonUnique  bool     `arg:"non_unique" doc:"Allow a uid that another user has."`
	UIDMin     *int     `arg:"uid_min" doc:"The lowest number to choose for a new user."`
	UIDMax     *int     `arg:"uid_max" doc:"The highest number to choose for a new user."`
	System     bool     `arg:"system" doc:"Create it as a system account."`
	Group      *string  `arg:"group" doc:"The primary group."`
	Groups     []string `arg:"groups" doc:"The other groups. The user leaves any that are not listed."`
	Append     bool     `arg:"append" doc:"Add the user to groups, and leave none."`
	Comment    *string  `arg:"comment" doc:"The account's description."`
	Shell      *string  `arg:"shell,path" doc:"The login shell."`
	Home       *string  `arg:"home,path" doc:"The home folder."`
	CreateHome bool     `arg:"create_home" alias:"createhome" default:"true" doc:"Create the home folder if it is missing."`
	MoveHome   bool     `arg:"move_home" doc:"Move the old home when home changes."`
	Skeleton   *string  `arg:"skeleton" doc:"The folder that a new home is a copy of."`
	Umask      *string  `arg:"umask" doc:"The permissions that a new home lacks."`
	SEUser     *string  `arg:"seuser" doc:"The SELinux user of a new account."`
	Remove     bool     `arg:"remove" doc:"With state=absent, remove the home and mail too."`
	Force      bool     `arg:"force" doc:"Remove the account even if it is in use; replace an SSH key that exists."`
	Local      bool     `arg:"local" doc:"Use libuser's tools, and consider only /etc/passwd."`
	passwordArgs
	keyArgs

	LoginClass    string `arg:"login_class" doc:"For the BSDs; as in Ansible, it means nothing on Linux."`
	Hidden        bool   `arg:"hidden" doc:"For macOS; as in Ansible, it means nothing on Linux."`
	Authorization string `arg:"authorization" doc:"For Solaris; as in Ansible, it means nothing on Linux."`
	Profile       string `arg:"profile" doc:"For Solaris; as in Ansible, it means nothing on Linux."`
	Role          string `arg:"role" doc:"For Solaris; as in Ansible, it means nothing on Linux."`
}

type userResult struct {
	outcome
	Name       string `json:"name,omitempty"`
	State      string `json:"state,omitempty"`
	System     *bool  `json:"system,omitempty"`
	CreateHome *bool  `json:"create_home,omitempty"`
	Append     *bool  `json:"append,omitempty"`
	MoveHome   *bool  `json:"move_home,omitempty"`
	Force      *bool  `json:"force,omitempty"`
	Remove     *bool  `json:"remove,omitempty"`
	Password   string `json:"password,omitempty"`
	*userInfo
	*keyInfo
}

type userInfo struct {
	UID     int     `json:"uid"`
	Group   int     `json:"group"`
	Comment string  `json:"comment"`
	Home    string  `json:"home"`
	Shell   string  `json:"shell"`
	Groups  *string `json:"groups,omitempty"`
}

func (at root) runUser(ctx context.Context, call *module.Call, args *userArgs) (*userResult, error) {
	accounts, err := account.Open(at.host(call), args.Local)
	if err := errors.Join(err, args.check(call)); err != nil {
		return nil, err
	}
	user := accounts.User(args.Name)
	existed, present := user.Entry != nil, args.State == "present"
	r := &userResult{Name: args.Name, State: args.State}
	var changes resource.Changes
	if present {
		changes, err = args.ensure(ctx, user, r)
	} else if existed {
		r.Force, r.Remove = &args.Force, &args.Remove
		changes, err = user.Remove(ctx, account.Removal{Files: args.Remove, Force: args.Force})
	}
	if call.Check && existed != present { // Ansible omits the other fields in a dry run that would create or remove it
		r = &userResult{}
	}
	r.outcome = outcomeOf(accounts, changes)
	return r, err
}

func (a *userArgs) check(call *module.Call) error {
	switch {
	case a.Local && a.Umask != nil:
		return errors.New("'umask' can not be used with 'local'")
	case a.Local && a.UIDMin != nil:
		return errors.New("'uid_min' can not be used with 'local'")
	case a.Local && a.UIDMax != nil:
		return errors.New("'uid_max' can not be used with 'local'")
	}
	if a.Append && a.Groups == nil {
		call.Warn("'append' is set, but no 'groups' are specified. Use 'groups' for appending new groups.")
	}
	if a.Password != nil && !looksHashed(*a.Password) {
		call.Warn("The input password appears not to have been hashed. The 'password' argument must be encrypted for this module to work properly.")
	}
	return nil
}

func (a *userArgs) goal() account.UserGoal {
	return account.UserGoal{
		UID: a.UID, NonUnique: a.NonUnique, UIDMin: a.UIDMin, UIDMax: a.UIDMax, System: a.System, SEUser: a.SEUser,
		Group: a.Group, Groups: module.SplitNames(a.Groups...), LeaveOthers: a.Groups != nil && !a.Append,
		Comment: a.Comment, Shell: a.Shell, Password: a.password(), Aging: a.aging(),
		Home: a.Home, CreateHome: a.CreateHome, MoveHome: a.MoveHome, Skeleton: a.Skeleton, Umask: a.Umask,
	}
}

// ensure creates or updates the user, and describes them in r.
func (a *userArgs) ensure(ctx context.Context, user *account.User, r *userResult) (resource.Changes, error) {
	if a.Password != nil {
		r.Password = "NOT_LOGGING_PASSWORD"
	}
	if user.Entry != nil {
		r.Append, r.MoveHome = &a.Append, &a.MoveHome
	} else {
		r.System, r.CreateHome = &a.System, &a.CreateHome
	}
	changes, err := user.Ensure(ctx, a.goal())
	entry := user.Entry
	if err != nil || entry == nil {
		return changes, err
	}
	r.userInfo = &userInfo{UID: entry.UID, Group: entry.GID, Comment: entry.Comment, Home: entry.Home, Shell: entry.Shell}
	if a.Groups != nil {
		r.Groups = new(strings.Join(a.Groups, ","))
	}
	if !a.GenerateKey {
		return changes, nil
	}
	key, keyChanges, err := user.EnsureKey(ctx, a.keyGoal(a.Force))
	if key.Path != "" {
		r.keyInfo = newKeyInfo(key)
	}
	return append(changes, keyChanges...), err
}

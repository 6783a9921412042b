package account

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/passwd"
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

// userTask is one run of the user module.
type userTask struct {
	*userArgs
	*tools
	db     database
	result *userResult
}

func (db database) runUser(ctx context.Context, call *module.Call, args *userArgs) (*userResult, error) {
	r := &userResult{Name: args.Name, State: args.State}
	tools, err := newTools(call, args.Local, &r.outcome)
	if err = errors.Join(err, args.check(call)); err != nil {
		return nil, err
	}
	t := &userTask{args, tools, db, r}
	var user *passwd.User
	if !args.Local || db.entry("passwd", args.Name) != nil {
		user = passwd.UserByName(args.Name)
	}
	switch present := args.State == "present"; {
	case call.Check && present == (user == nil):
		return &userResult{outcome: outcome{Result: module.Result{Changed: true}}}, nil
	case present:
		return r, t.ensure(ctx, user)
	case user != nil:
		r.Force, r.Remove = &args.Force, &args.Remove
		return r, t.remove(ctx)
	}
	return r, nil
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

func (t *userTask) ensure(ctx context.Context, user *passwd.User) (err error) {
	r, existed := t.result, user != nil
	if t.Password != nil {
		r.Password = "NOT_LOGGING_PASSWORD"
	}
	if existed {
		r.Append, r.MoveHome = &t.Append, &t.MoveHome
		err = t.modify(ctx, user)
	} else {
		r.System, r.CreateHome = &t.System, &t.CreateHome
		err = t.create(ctx)
	}
	if err != nil {
		return err
	}
	if r.Changed {
		if user = passwd.UserByName(t.Name); user == nil {
			return fmt.Errorf("failed to look up user name: %s", t.Name)
		}
	}
	r.userInfo = &userInfo{UID: user.UID, Group: user.GID, Comment: user.Comment, Home: user.Home, Shell: user.Shell}
	if t.Groups != nil {
		r.Groups = new(strings.Join(t.Groups, ","))
	}
	if existed && t.CreateHome {
		if err := t.ensureHome(ctx, user); err != nil {
			return err
		}
	}
	if err := t.ensureAging(ctx); err != nil || !t.GenerateKey {
		return err
	}
	return t.ensureKey(ctx, user)
}

func (t *userTask) remove(ctx context.Context) error {
	if t.onlyBusyBox("userdel") {
		c := command{"deluser"}
		c.flag(t.Remove, "--remove-home")
		return t.run(ctx, c, t.Name)
	}
	c := t.command("userdel")
	c.flag(t.Force && !t.Local, "-f")
	c.flag(t.Remove, "-r")
	return t.run(ctx, c, t.Name)
}

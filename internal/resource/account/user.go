package account

import (
	"context"
	"fmt"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/passwd"
)

// UserGoal is what is wanted of a user. What is nil is left as it is, or chosen by the tool.
type UserGoal struct {
	UID *int
	// NonUnique allows a UID that another user has.
	NonUnique bool
	// Group is the primary group, and Groups are others. Each is a name or a number.
	Group  *string
	Groups []string
	// LeaveOthers takes the user out of any group that is not in Groups.
	LeaveOthers bool

	Comment, Shell, Home *string
	// CreateHome creates the home if it is missing, as a copy of Skeleton without the permissions in Umask.
	CreateHome      bool
	Skeleton, Umask *string
	// MoveHome moves the old home when Home changes.
	MoveHome bool

	Password Password
	Aging    Aging

	// These apply only to a user who is created.
	System         bool
	UIDMin, UIDMax *int
	SEUser         *string
	// OwnGroup says whether a group of the user's name is created, if there is no Group.
	OwnGroup *bool
	// Unlogged leaves the user out of lastlog and faillog.
	Unlogged bool
}

// Removal says how a user is removed.
type Removal struct {
	// Files removes the home and mail too.
	Files bool
	// Force removes the account even if it is in use.
	Force bool
}

// User is a user who need not exist.
type User struct {
	Name string
	// Entry is nil if there is no such user. Ensure and Remove keep it up to date, but not in a dry run.
	Entry *passwd.User

	accounts *Accounts
}

// User looks a user up by name.
func (a *Accounts) User(name string) *User {
	u := &User{Name: name, accounts: a}
	if !a.local || entry(a.host, "passwd", name) != nil {
		u.Entry = passwd.UserByName(name)
	}
	return u
}

// userEditor is one call of User.Ensure.
type userEditor struct {
	editor
	goal UserGoal
}

// Ensure creates the user, or brings them to a goal.
func (u *User) Ensure(ctx context.Context, goal UserGoal) (resource.Changes, error) {
	e := &userEditor{editor{Accounts: u.accounts, name: u.Name}, goal}
	var err error
	if u.Entry == nil {
		err = u.create(ctx, e)
	} else {
		err = u.modify(ctx, e)
	}
	if err == nil {
		err = e.ensureAging(ctx)
	}
	return e.changes, err
}

func (u *User) create(ctx context.Context, e *userEditor) error {
	if err := e.create(ctx); err != nil || e.host.Check {
		return err
	}
	if err := u.refresh(); err != nil {
		return err
	}
	e.changes[0].New = withoutPassword(*u.Entry)
	return nil
}

func (u *User) modify(ctx context.Context, e *userEditor) error {
	if err := e.modify(ctx, u.Entry); err != nil {
		return err
	}
	if len(e.changes) > 0 && !e.host.Check {
		if err := u.refresh(); err != nil {
			return err
		}
	}
	if !e.goal.CreateHome {
		return nil
	}
	return e.ensureHome(ctx, u.Entry)
}

func (u *User) refresh() error {
	u.Entry = passwd.UserByName(u.Name)
	if u.Entry == nil {
		return fmt.Errorf("failed to look up user name: %s", u.Name)
	}
	return nil
}

// withoutPassword clears the password field, which holds the hash on a host without shadow.
func withoutPassword(user passwd.User) passwd.User {
	user.Password = ""
	return user
}

// Remove removes the user, if they exist.
func (u *User) Remove(ctx context.Context, how Removal) (resource.Changes, error) {
	if u.Entry == nil {
		return nil, nil
	}
	e := &editor{Accounts: u.accounts, name: u.Name}
	c := e.shadowCommand("userdel")
	c.flag(how.Force && !e.local, "-f")
	c.flag(how.Files, "-r")
	if e.onlyBusyBox("userdel") {
		c = newCommand("deluser")
		c.flag(how.Files, "--remove-home")
	}
	c.makes(UserProperty, withoutPassword(*u.Entry), nil)
	err := e.run(ctx, c)
	if err == nil && !e.host.Check {
		u.Entry = nil
	}
	return e.changes, err
}

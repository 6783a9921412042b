package account

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
)

// membership is how a user's groups must change.
type membership struct {
	primary             *passwd.Group // nil if it is not given
	wanted, join, leave []string
}

func (e *userEditor) planMembership(lookUp func(string) (*passwd.Group, error)) (m membership, err error) {
	if e.goal.Group != nil {
		m.primary, err = lookUp(*e.goal.Group)
		if err != nil {
			return m, err
		}
	}
	for _, name := range e.goal.Groups {
		group, err := lookUp(name)
		if err != nil {
			return m, err
		}
		if slices.Contains(m.wanted, group.Name) {
			continue
		}
		m.wanted = append(m.wanted, group.Name)
		if !slices.Contains(group.Members, e.name) {
			m.join = append(m.join, group.Name)
		}
	}
	if e.goal.LeaveOthers {
		m.leave = slices.DeleteFunc(GroupsOf(e.host, e.name), func(name string) bool { return slices.Contains(m.wanted, name) })
	}
	return m, nil
}

// assumeGroup is LookUpGroup for the dry run of a new user, whose groups an earlier step may be about to create.
func assumeGroup(name string) (*passwd.Group, error) {
	if group, err := LookUpGroup(name); err == nil {
		return group, nil
	}
	return &passwd.Group{Name: name, GID: Unchosen}, nil
}

// setGroups adds the option that has useradd or usermod change the user's groups.
func (c *command) setGroups(m membership) {
	c.flag(true, "-G", strings.Join(m.wanted, ","))
	for _, group := range m.join {
		c.makes(MembershipProperty, nil, group)
	}
	for _, group := range m.leave {
		c.makes(MembershipProperty, group, nil)
	}
}

// create adds the user. The first change that it records is a UserProperty, which the caller completes.
func (e *userEditor) create(ctx context.Context) error {
	lookUp := LookUpGroup
	if e.host.Check {
		lookUp = assumeGroup
	}
	m, err := e.planMembership(lookUp)
	if err != nil {
		return err
	}
	if !e.host.Check {
		if e.goal.CreateHome && e.goal.Home != nil { // older tools create only the last folder of the path
			if _, err := managed.MakeFolders(filepath.Dir(filepath.Clean(*e.goal.Home))); err != nil {
				return err
			}
		}
		if e.onlyBusyBox("useradd") {
			return e.createWithBusyBox(ctx, m)
		}
	}
	if err := e.run(ctx, e.addCommand(m)); err != nil || !e.local {
		return err
	}
	return e.finishWithLibuser(ctx, m, e.readShadow(""))
}

// predictUser returns what is known of a new user before the tool has run.
func (e *userEditor) predictUser(m membership) passwd.User {
	goal, unset := e.goal, new("")
	user := passwd.User{
		Name: e.name, UID: *cmp.Or(goal.UID, new(Unchosen)), GID: Unchosen,
		Comment: *cmp.Or(goal.Comment, unset), Home: *cmp.Or(goal.Home, unset), Shell: *cmp.Or(goal.Shell, unset),
	}
	if m.primary != nil {
		user.GID = m.primary.GID
	}
	return user
}

func (e *userEditor) addCommand(m membership) *command {
	goal, c := e.goal, e.shadowCommand("useradd")
	c.makes(UserProperty, nil, e.predictUser(m))
	c.number("-u", goal.UID)
	c.flag(goal.UID != nil && goal.NonUnique, "-o")
	c.text("-Z", goal.SEUser)
	c.text("-g", goal.Group)
	switch {
	case goal.Group != nil:
	case differs(goal.OwnGroup, true), passwd.GroupByName(e.name) != nil: // the tool would fail to create a group that exists
		c.flag(e.local, "-n")
		c.flag(!e.local, "-N")
	case goal.OwnGroup != nil:
		c.flag(!e.local, "-U")
	}
	c.flag(goal.Unlogged, "-l")
	if len(m.wanted) > 0 && !e.local {
		c.setGroups(membership{wanted: m.wanted, join: m.wanted})
	}
	c.text("-c", goal.Comment)
	c.text("-d", goal.Home)
	c.text("-s", goal.Shell)
	if !e.local && goal.Aging.Expires != nil {
		c.flag(true, "-e", expiryDate(*goal.Aging.Expires))
		c.makes(ExpiresProperty, nil, *goal.Aging.Expires)
	}
	if !e.local && goal.Aging.Inactive != nil {
		c.number("-f", goal.Aging.Inactive)
		c.makes(InactiveProperty, nil, *goal.Aging.Inactive)
	}
	if password := goal.Password.first(); password != nil {
		c.setPassword(password)
	}
	c.flag(!goal.CreateHome, "-M")
	if goal.CreateHome {
		c.flag(!e.local, "-m")
		c.text("-k", goal.Skeleton)
		if goal.Umask != nil {
			c.flag(true, "-K", "UMASK="+*goal.Umask)
		}
	}
	c.flag(goal.System, "-r")
	c.override("UID_MIN", goal.UIDMin)
	c.override("UID_MAX", goal.UIDMax)
	return c
}

func (e *userEditor) modify(ctx context.Context, user *passwd.User) error {
	m, err := e.planMembership(LookUpGroup)
	if err != nil {
		return err
	}
	now := e.readShadow(user.Password)
	password := e.goal.Password.changeFrom(now.Hash)
	c := e.modifyCommand(user, m, now)
	if e.onlyBusyBox("usermod") {
		return e.modifyWithBusyBox(ctx, c.options(), m, password)
	}
	if len(m.join)+len(m.leave) > 0 && !e.local {
		c.flag(!e.goal.LeaveOthers, "-a")
		c.setGroups(m)
	}
	if password != nil {
		c.setPassword(password)
	}
	if len(c.changes) > 0 {
		err = e.run(ctx, c)
	}
	if err != nil || !e.local {
		return err
	}
	return e.finishWithLibuser(ctx, m, now)
}

// modifyCommand has an option for each field that differs, but for the groups and the password.
func (e *userEditor) modifyCommand(user *passwd.User, m membership, now Shadow) *command {
	goal, c := e.goal, e.shadowCommand("usermod")
	set(c, "-u", UIDProperty, user.UID, goal.UID)
	c.flag(differs(goal.UID, user.UID) && goal.NonUnique, "-o")
	if m.primary != nil {
		set(c, "-g", GIDProperty, user.GID, &m.primary.GID)
	}
	set(c, "-c", CommentProperty, user.Comment, goal.Comment)
	set(c, "-d", HomeProperty, user.Home, goal.Home)
	c.flag(differs(goal.Home, user.Home) && goal.MoveHome, "-m")
	set(c, "-s", ShellProperty, user.Shell, goal.Shell)
	if e.local {
		return c
	}
	if e.expiryDiffers(now) {
		c.flag(true, "-e", expiryDate(*goal.Aging.Expires))
		c.makes(ExpiresProperty, now.Expires, *goal.Aging.Expires)
	}
	set(c, "-f", InactiveProperty, now.Inactive, goal.Aging.Inactive)
	return c
}

// finishWithLibuser does what luseradd and lusermod have no options for.
func (e *userEditor) finishWithLibuser(ctx context.Context, m membership, now Shadow) error {
	c := newCommand("lchage")
	if e.expiryDiffers(now) {
		c.number("-E", e.goal.Aging.Expires)
		c.makes(ExpiresProperty, now.Expires, *e.goal.Aging.Expires)
	}
	set(c, "-I", InactiveProperty, now.Inactive, e.goal.Aging.Inactive)
	if len(c.changes) > 0 {
		if err := e.run(ctx, c); err != nil {
			return err
		}
	}
	return e.changeEachGroup(ctx, m, []string{"lgroupmod", "-M", e.name}, []string{"lgroupmod", "-m", e.name})
}

// changeEachGroup runs join or leave once for each group, which comes after any other names.
func (e *userEditor) changeEachGroup(ctx context.Context, m membership, join, leave []string, names ...string) error {
	for _, group := range m.join {
		c := newCommand(join...)
		c.makes(MembershipProperty, nil, group)
		if err := e.runOn(ctx, c, append(names, group)...); err != nil {
			return err
		}
	}
	for _, group := range m.leave {
		c := newCommand(leave...)
		c.makes(MembershipProperty, group, nil)
		if err := e.runOn(ctx, c, append(names, group)...); err != nil {
			return err
		}
	}
	return nil
}

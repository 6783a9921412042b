package account

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/passwd"
)

// GroupGoal is what is wanted of a group.
type GroupGoal struct {
	// GID, if nil, is left as it is or chosen by the tool.
	GID *int
	// NonUnique allows a GID that another group has.
	NonUnique bool
	// These apply only to a group that is created.
	System         bool
	GIDMin, GIDMax *int
}

// Group is a group that need not exist.
type Group struct {
	Name string
	// Entry is nil if there is no such group. Ensure and Remove keep it up to date, but not in a dry run.
	Entry *passwd.Group

	accounts *Accounts
}

// Group looks a group up by its name.
func (a *Accounts) Group(name string) *Group {
	g := &Group{Name: name, accounts: a}
	if !a.local || entry(a.host, "group", name) != nil {
		g.Entry = passwd.GroupByName(name)
	}
	return g
}

// Ensure creates the group, or brings it to a goal.
func (g *Group) Ensure(ctx context.Context, goal GroupGoal) (resource.Changes, error) {
	e, isNew := &editor{Accounts: g.accounts, name: g.Name}, g.Entry == nil
	var err error
	switch {
	case isNew:
		err = e.createGroup(ctx, goal)
	case differs(goal.GID, g.Entry.GID):
		err = e.renumberGroup(ctx, g.Entry.GID, goal)
	default:
		return nil, nil
	}
	if err != nil || e.host.Check {
		return e.changes, err
	}
	g.Entry = passwd.GroupByName(g.Name)
	if isNew && g.Entry != nil {
		e.changes[0].New = *g.Entry
	}
	return e.changes, nil
}

// Remove removes the group if it exists. With force, it does so even if that is some user's primary group.
func (g *Group) Remove(ctx context.Context, force bool) (resource.Changes, error) {
	if g.Entry == nil {
		return nil, nil
	}
	e := &editor{Accounts: g.accounts, name: g.Name}
	c := e.shadowCommand("groupdel")
	c.flag(force, "-f")
	if e.onlyBusyBox("groupdel") {
		c = newCommand("delgroup")
	}
	c.makes(GroupProperty, *g.Entry, nil)
	err := e.run(ctx, c)
	if err == nil && !e.host.Check {
		g.Entry = nil
	}
	return e.changes, err
}

// ChangeMembers has some users join the group and others leave it, where they have not yet. Those users are the subjects.
func (g *Group) ChangeMembers(ctx context.Context, join, leave []string) (changes resource.Changes, err error) {
	if err := resource.CheckNames(g.Name); err != nil {
		return nil, err
	}
	joinWith, leaveWith := []string{"gpasswd", "-a"}, []string{"gpasswd", "-d"}
	if g.accounts.onlyBusyBox("gpasswd") {
		joinWith, leaveWith = []string{"addgroup", "--"}, []string{"delgroup", "--"}
	}
	var members []string
	if g.Entry != nil {
		members = g.Entry.Members
	}
	for _, user := range slices.Concat(join, leave) {
		joins := slices.Contains(join, user)
		if joins == slices.Contains(members, user) {
			continue
		}
		c := newCommand(slices.Concat(leaveWith, []string{user, g.Name})...)
		c.makes(MembershipProperty, g.Name, nil)
		if joins {
			c = newCommand(slices.Concat(joinWith, []string{user, g.Name})...)
			c.makes(MembershipProperty, nil, g.Name)
		}
		e := &editor{Accounts: g.accounts, name: user}
		if err = e.feed(ctx, c, ""); err != nil {
			break
		}
		changes = append(changes, e.changes...)
	}
	if len(changes) > 0 && !g.accounts.host.Check {
		g.Entry = passwd.GroupByName(g.Name)
	}
	return changes, err
}

func (e *editor) createGroup(ctx context.Context, goal GroupGoal) error {
	c, system := e.shadowCommand("groupadd"), "-r"
	// A dry run refuses nothing here, since an earlier step may free the number or install the tools.
	if !e.host.Check {
		if err := e.checkLocalGID(goal); err != nil {
			return err
		}
		if e.onlyBusyBox("groupadd") {
			if goal.NonUnique || goal.GIDMin != nil || goal.GIDMax != nil {
				return errBusyBoxCannot("share a gid, or choose one from a range")
			}
			c, system = newCommand("addgroup"), "-S"
		}
	}
	c.number("-g", goal.GID)
	c.flag(goal.NonUnique, "-o")
	c.flag(goal.System, system)
	c.override("GID_MIN", goal.GIDMin)
	c.override("GID_MAX", goal.GIDMax)
	c.makes(GroupProperty, nil, passwd.Group{Name: e.name, GID: *cmp.Or(goal.GID, new(Unchosen))})
	return e.run(ctx, c)
}

func (e *editor) renumberGroup(ctx context.Context, old int, goal GroupGoal) error {
	if err := e.checkLocalGID(goal); err != nil {
		return err
	}
	if e.onlyBusyBox("groupmod") {
		return errBusyBoxCannot("change a group's gid")
	}
	c := e.shadowCommand("groupmod")
	set(c, "-g", GIDProperty, old, goal.GID)
	c.flag(goal.NonUnique, "-o")
	return e.run(ctx, c)
}

// checkLocalGID does for libuser what groupadd does by itself.
func (e *editor) checkLocalGID(goal GroupGoal) error {
	if !e.local || goal.GID == nil || goal.NonUnique {
		return nil
	}
	if other := passwd.GroupByID(*goal.GID); other != nil && other.Name != e.name {
		return fmt.Errorf("GID '%d' already exists with group '%s'", *goal.GID, other.Name)
	}
	return nil
}

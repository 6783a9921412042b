package account

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.com/drover/internal/module/tool"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
)

// membership is how a user's groups must change.
type membership struct {
	primary             *passwd.Group // nil if it is not given
	wanted, join, leave []string
}

func (t *userTask) planMembership() (m membership, err error) {
	if t.Group != nil {
		if m.primary, err = findGroup(*t.Group); err != nil {
			return m, err
		}
	}
	if t.Groups == nil {
		return m, nil
	}
	for _, name := range tool.SplitNames(t.Groups...) {
		group, err := findGroup(name)
		if err != nil {
			return m, err
		}
		if slices.Contains(m.wanted, group.Name) {
			continue
		}
		if m.wanted = append(m.wanted, group.Name); !slices.Contains(group.Members, t.Name) {
			m.join = append(m.join, group.Name)
		}
	}
	if !t.Append {
		m.leave = slices.DeleteFunc(t.db.groupsOf(t.Name), func(name string) bool { return slices.Contains(m.wanted, name) })
	}
	return m, nil
}

func (t *userTask) create(ctx context.Context) error {
	m, err := t.planMembership()
	if err != nil {
		return err
	}
	if t.CreateHome && t.Home != nil { // older tools create only the last folder of the path
		if _, err := managed.MakeFolders(filepath.Dir(filepath.Clean(*t.Home))); err != nil {
			return err
		}
	}
	if t.onlyBusyBox("useradd") {
		return t.createWithBusyBox(ctx, m)
	}
	if err := t.run(ctx, t.addCommand(m), t.Name); err != nil || !t.Local {
		return err
	}
	return t.finishWithLibuser(ctx, m, t.expiryDay())
}

func (t *userTask) addCommand(m membership) command {
	c := t.command("useradd")
	c.number("-u", t.UID)
	c.flag(t.UID != nil && t.NonUnique, "-o")
	c.text("-Z", t.SEUser)
	c.text("-g", t.Group)
	if t.Group == nil && passwd.GroupByName(t.Name) != nil { // the tool would fail to create the user's own group
		c.flag(t.Local, "-n")
		c.flag(!t.Local, "-N")
	}
	if len(m.wanted) > 0 && !t.Local {
		c = append(c, "-G", strings.Join(m.wanted, ","))
	}
	c.text("-c", t.Comment)
	c.text("-d", t.Home)
	c.text("-s", t.Shell)
	if !t.Local {
		c.text("-e", expiryDate(t.expiryDay()))
		c.number("-f", t.Inactive)
	}
	c.text("-p", t.hash())
	c.flag(!t.CreateHome, "-M")
	if t.CreateHome {
		c.flag(!t.Local, "-m")
		c.text("-k", t.Skeleton)
		if t.Umask != nil {
			c = append(c, "-K", "UMASK="+*t.Umask)
		}
	}
	c.flag(t.System, "-r")
	c.override("UID_MIN", t.UIDMin)
	c.override("UID_MAX", t.UIDMax)
	return c
}

func (t *userTask) modify(ctx context.Context, user *passwd.User) error {
	m, err := t.planMembership()
	if err != nil {
		return err
	}
	shadow := t.shadowOf(user.Password)
	expiry := unlessEqual(t.expiryDay(), shadow.expires)
	if shadow.missing && len(t.db.entries("shadow")) > 0 { // usermod then adds the entry
		expiry = t.expiryDay()
	}
	c := t.modifyCommand(user, m)
	if !t.Local {
		c.text("-e", expiryDate(expiry))
		c.number("-f", unlessEqual(t.Inactive, shadow.inactive))
	}
	if t.onlyBusyBox("usermod") {
		return t.modifyWithBusyBox(ctx, c[1:], m, shadow)
	}
	if len(m.join)+len(m.leave) > 0 && !t.Local {
		c.flag(t.Append, "-a")
		c = append(c, "-G", strings.Join(m.wanted, ","))
	}
	if c = append(c, t.passwordOptions(shadow.hash)...); len(c) > 1 {
		err = t.run(ctx, c, t.Name)
	}
	if err != nil || !t.Local {
		return err
	}
	return t.finishWithLibuser(ctx, m, expiry)
}

// modifyCommand has an option for each field of passwd that differs.
func (t *userTask) modifyCommand(user *passwd.User, m membership) command {
	c := t.command("usermod")
	uid, home := unlessEqual(t.UID, user.UID), unlessEqual(t.Home, user.Home)
	c.number("-u", uid)
	c.flag(uid != nil && t.NonUnique, "-o")
	if m.primary != nil {
		c.number("-g", unlessEqual(&m.primary.GID, user.GID))
	}
	c.text("-c", unlessEqual(t.Comment, user.Comment))
	c.text("-d", home)
	c.flag(home != nil && t.MoveHome, "-m")
	c.text("-s", unlessEqual(t.Shell, user.Shell))
	return c
}

// finishWithLibuser does what luseradd and lusermod have no options for.
func (t *userTask) finishWithLibuser(ctx context.Context, m membership, expiry *int) error {
	c := command{"lchage"}
	c.number("-E", expiry)
	if t.Inactive != nil && *t.Inactive != t.shadowOf("").inactive {
		c = append(c, "-I", strconv.Itoa(*t.Inactive))
	}
	if len(c) > 1 {
		if err := t.run(ctx, c, t.Name); err != nil {
			return err
		}
	}
	if err := t.runForEach(ctx, m.join, command{"lgroupmod", "-M", t.Name}); err != nil {
		return err
	}
	return t.runForEach(ctx, m.leave, command{"lgroupmod", "-m", t.Name})
}

// runForEach runs a command once for each group, which is its last word.
func (t *userTask) runForEach(ctx context.Context, groups []string, c command, names ...string) error {
	for _, group := range groups {
		if err := t.run(ctx, c, append(names, group)...); err != nil {
			return err
		}
	}
	return nil
}

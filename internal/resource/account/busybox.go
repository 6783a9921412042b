package account

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

func errBusyBoxCannot(what string) error {
	return fmt.Errorf("BusyBox's tools cannot %s: install the shadow package", what)
}

func (e *userEditor) createWithBusyBox(ctx context.Context, m membership) error {
	goal := e.goal
	expires := goal.Aging.Inactive != nil || differs(goal.Aging.Expires, Never)
	if expires || goal.NonUnique || goal.SEUser != nil || goal.Umask != nil || goal.UIDMin != nil || goal.UIDMax != nil {
		return errBusyBoxCannot("share a uid, choose one from a range, or set an SELinux user, a umask or an expiry")
	}
	c := newCommand("adduser", "-D")
	c.makes(UserProperty, nil, e.predictUser(m))
	c.number("-u", goal.UID)
	if m.primary != nil {
		c.text("-G", &m.primary.Name)
	}
	c.text("-g", goal.Comment)
	c.text("-h", goal.Home)
	c.text("-s", goal.Shell)
	c.flag(!goal.CreateHome, "-H")
	c.text("-k", goal.Skeleton)
	c.flag(goal.System, "-S")
	if err := e.run(ctx, c); err != nil {
		return err
	}
	return e.finishWithBusyBox(ctx, m, goal.Password.first())
}

// modifyWithBusyBox is given the options that usermod would need, apart from
// those for groups and the password.
func (e *userEditor) modifyWithBusyBox(ctx context.Context, options []string, m membership, password *passwordChange) error {
	if len(options) > 0 {
		return errBusyBoxCannot("do what `usermod " + strings.Join(options, " ") + "` does")
	}
	if password != nil && password.options[0] == "-U" && password.hash == "" {
		return errors.New("unlocking the account would leave it without a password: give one")
	}
	return e.finishWithBusyBox(ctx, m, password)
}

func (e *userEditor) finishWithBusyBox(ctx context.Context, m membership, password *passwordChange) error {
	if password != nil {
		if strings.ContainsAny(e.name+password.hash, ":\n") {
			return errors.New("neither name nor password may hold a colon or a newline")
		}
		c := &command{[]string{"chpasswd", "-e"}, password.changes}
		if err := e.feed(ctx, c, e.name+":"+password.hash+"\n"); err != nil {
			return err
		}
	}
	return e.changeEachGroup(ctx, m, []string{"addgroup"}, []string{"delgroup"}, e.name)
}

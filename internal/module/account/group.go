package account

import (
	"context"
	"errors"
	"fmt"

	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/passwd"
)

type groupArgs struct {
	Name      string `arg:"name,required" doc:"The group's name."`
	State     string `arg:"state" choices:"absent,present" default:"present" doc:"Whether the group should exist."`
	GID       *int   `arg:"gid" doc:"The group's number."`
	NonUnique bool   `arg:"non_unique" doc:"Allow a gid that another group has."`
	System    bool   `arg:"system" doc:"Create it as a system group."`
	GIDMin    *int   `arg:"gid_min" doc:"The lowest number to choose for a new group."`
	GIDMax    *int   `arg:"gid_max" doc:"The highest number to choose for a new group."`
	Force     bool   `arg:"force" doc:"Remove it even if it is some user's primary group."`
	Local     bool   `arg:"local" doc:"Use libuser's tools, and consider only /etc/group."`
}

type groupResult struct {
	outcome
	Name   string `json:"name,omitempty"`
	State  string `json:"state,omitempty"`
	System *bool  `json:"system,omitempty"`
	GID    *int   `json:"gid,omitempty"`
}

func (db database) runGroup(ctx context.Context, call *module.Call, args *groupArgs) (*groupResult, error) {
	r := &groupResult{Name: args.Name, State: args.State}
	t, err := newTools(call, args.Local, &r.outcome)
	if err = errors.Join(err, args.check()); err != nil {
		return nil, err
	}
	var group *passwd.Group
	if !args.Local || db.entry("group", args.Name) != nil {
		group = passwd.GroupByName(args.Name)
	}
	switch present := args.State == "present"; {
	case call.Check && present == (group == nil):
		return &groupResult{outcome: outcome{Result: module.Result{Changed: true}}}, nil
	case present && group == nil:
		err = args.create(ctx, t)
	case present && unlessEqual(args.GID, group.GID) != nil:
		err = args.renumber(ctx, t)
	case !present && group != nil:
		err = args.remove(ctx, t)
	}
	if err != nil || args.State == "absent" {
		return r, err
	}
	if r.Changed {
		group = passwd.GroupByName(args.Name)
	}
	if group != nil {
		r.System, r.GID = &args.System, &group.GID
	}
	return r, nil
}

func (a *groupArgs) check() error {
	switch {
	case a.NonUnique && a.GID == nil:
		return errors.New("non_unique is True but all of the following are missing: gid")
	case a.Local && a.Force:
		return errors.New("force is not a valid option for local, force=True and local=True are mutually exclusive")
	case a.Local && a.GIDMin != nil:
		return errors.New("'gid_min' can not be used with 'local'")
	case a.Local && a.GIDMax != nil:
		return errors.New("'gid_max' can not be used with 'local'")
	}
	return nil
}

// checkLocalGID does for libuser what groupadd does by itself.
func (a *groupArgs) checkLocalGID() error {
	if a.Local && a.GID != nil && !a.NonUnique {
		if other := passwd.GroupByID(*a.GID); other != nil && other.Name != a.Name {
			return fmt.Errorf("GID '%d' already exists with group '%s'", *a.GID, other.Name)
		}
	}
	return nil
}

func (a *groupArgs) create(ctx context.Context, t *tools) error {
	if err := a.checkLocalGID(); err != nil {
		return err
	}
	c, system := t.command("groupadd"), "-r"
	if t.onlyBusyBox("groupadd") {
		if a.NonUnique || a.GIDMin != nil || a.GIDMax != nil {
			return beyondBusyBox("honour non_unique, gid_min or gid_max")
		}
		c, system = command{"addgroup"}, "-S"
	}
	c.number("-g", a.GID)
	c.flag(a.NonUnique, "-o")
	c.flag(a.System, system)
	c.override("GID_MIN", a.GIDMin)
	c.override("GID_MAX", a.GIDMax)
	return t.run(ctx, c, a.Name)
}

func (a *groupArgs) renumber(ctx context.Context, t *tools) error {
	if err := a.checkLocalGID(); err != nil {
		return err
	}
	if t.onlyBusyBox("groupmod") {
		return beyondBusyBox("change a group's gid")
	}
	c := t.command("groupmod")
	c.number("-g", a.GID)
	c.flag(a.NonUnique, "-o")
	return t.run(ctx, c, a.Name)
}

func (a *groupArgs) remove(ctx context.Context, t *tools) error {
	if t.onlyBusyBox("groupdel") {
		return t.run(ctx, command{"delgroup"}, a.Name)
	}
	c := t.command("groupdel")
	c.flag(a.Force, "-f")
	return t.run(ctx, c, a.Name)
}

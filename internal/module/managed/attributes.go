// Package managed changes files on a host for the modules that manage them: it
// sets owners, modes and labels, and replaces content without a moment at which
// the file is partial or too widely readable.
//
// Every change goes through an open folder, reached without trusting a link that
// another user has put under their own home: see ErrUntrustedLink.
package managed

import (
	"context"
	"fmt"
	"strconv"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/sys/passwd"
)

// Attributes are the arguments that all modules which manage a file share.
type Attributes struct {
	Mode         any     `arg:"mode" doc:"The permissions: octal such as '0644', or symbolic such as u=rw,go=r."`
	Owner        *string `arg:"owner" doc:"The user who owns the file, by name or number."`
	Group        *string `arg:"group" doc:"The file's group, by name or number."`
	Flags        *string `arg:"attributes" alias:"attr" doc:"The flags that chattr sets, after +, - or = (the default)."`
	SEUser       string  `arg:"seuser" doc:"The user of the SELinux context; _default takes the policy's."`
	SERole       string  `arg:"serole" doc:"The role of the SELinux context; _default takes the policy's."`
	SEType       string  `arg:"setype" doc:"The type of the SELinux context; _default takes the policy's."`
	SELevel      string  `arg:"selevel" doc:"The level of the SELinux context; _default takes the policy's."`
	UnsafeWrites bool    `arg:"unsafe_writes" doc:"Write into the file itself where it cannot be replaced, as with one mounted into a container."`
}

// Settings are Attributes for one call. Names are looked up when first needed,
// so that a dry run can plan a file for a user whom it has not created.
type Settings struct {
	Attributes
	call     *module.Call
	uid, gid func() (int, error)
}

// keepID is the owner or group that chown leaves alone.
const keepID = -1

// For prepares the attributes for use in a call.
func (a Attributes) For(call *module.Call) *Settings {
	return &Settings{
		Attributes: a, call: call,
		uid: sync.OnceValues(func() (int, error) { return userID(a.Owner) }),
		gid: sync.OnceValues(func() (int, error) { return groupID(a.Group) }),
	}
}

// WithMode returns the same settings with another mode, or with none.
func (s *Settings) WithMode(mode any) *Settings {
	other := *s
	other.Mode = mode
	return &other
}

// WarnOfUnknownOwners tells a dry run of an owner or group that does not exist,
// which an earlier task of the real run may yet create.
func (s *Settings) WarnOfUnknownOwners() {
	if !s.call.Check {
		return
	}
	const warning = "failed to look up %[1]s %[2]s. Create %[1]s up to this point in real play"
	if uid, err := s.uid(); err != nil {
		s.call.Warn(warning, "user", *s.Owner)
	} else if uid != keepID && passwd.UserByID(uid) == nil {
		s.call.Warn(warning, "user", "with uid "+*s.Owner)
	}
	if gid, err := s.gid(); err != nil {
		s.call.Warn(warning, "group", *s.Group)
	} else if gid != keepID && passwd.GroupByID(gid) == nil {
		s.call.Warn(warning, "group", "with gid "+*s.Group)
	}
}

func userID(name *string) (int, error) {
	if name == nil {
		return keepID, nil
	}
	if id, err := strconv.Atoi(*name); err == nil {
		return id, nil
	}
	if user := passwd.UserByName(*name); user != nil {
		return user.UID, nil
	}
	return 0, fmt.Errorf("chown failed: failed to look up user %s", *name)
}

func groupID(name *string) (int, error) {
	if name == nil {
		return keepID, nil
	}
	if id, err := strconv.Atoi(*name); err == nil {
		return id, nil
	}
	if group := passwd.GroupByName(*name); group != nil {
		return group.GID, nil
	}
	return 0, fmt.Errorf("chgrp failed: failed to look up group %s", *name)
}

// Changes is a diff of a file's properties. A nil one discards what it is told.
type Changes struct {
	Before *value.Dict `json:"before,omitempty"`
	After  *value.Dict `json:"after,omitempty"`
}

// Note records that a property goes from one value to another.
func (c *Changes) Note(property string, before, after any) {
	if c == nil {
		return
	}
	if c.Before == nil {
		c.Before, c.After = value.NewDict(4), value.NewDict(4)
	}
	c.Before.Set(property, value.From(before))
	c.After.Set(property, value.From(after))
}

// access is who may do what with a file.
type access struct {
	uid, gid int
	mode     uint32
}

// plan returns the access that the settings give to a file that is as it is now.
func (s *Settings) plan(now *Status, changes *Changes) (access, error) {
	want := now.access()
	uid, err := s.uid()
	if err != nil {
		return want, err
	}
	gid, err := s.gid()
	if err != nil {
		return want, err
	}
	if uid != keepID && uid != now.UID {
		changes.Note("owner", now.UID, uid)
		want.uid = uid
	}
	if gid != keepID && gid != now.GID {
		changes.Note("group", now.GID, gid)
		want.gid = gid
	}
	if want != now.access() && !now.IsFolder() {
		want.mode = AfterChown(want.mode)
	}
	if s.Mode == nil {
		return want, nil
	}
	if want.mode, err = ParseMode(s.Mode, want.mode, now.IsFolder()); err != nil {
		return want, err
	}
	if want.mode != now.Mode {
		changes.Note("mode", Octal(now.Mode), Octal(want.mode))
	}
	if now.IsLink() { // a link's own mode means nothing
		want.mode = now.Mode
	}
	return want, nil
}

// AfterChown drops the bits that would run a program as its new owner.
func AfterChown(mode uint32) uint32 {
	if mode&0o010 != 0 {
		return mode &^ 0o6000
	}
	return mode &^ 0o4000
}

// Apply gives the file at path the settings, unless the call is a dry run, and
// reports whether any differed. In a dry run, a missing file counts as changed.
func (s *Settings) Apply(ctx context.Context, path string, follow bool, changes *Changes) (bool, error) {
	now, err := Stat(path, follow)
	if err != nil {
		if s.call.Check && IsMissing(err) {
			return true, nil
		}
		return false, err
	}
	want, err := s.plan(now, changes)
	if err != nil {
		return false, err
	}
	changed := want != now.access()
	if changed && !s.call.Check {
		err = at(path, follow, func(p place) error { return p.setAccess(now, want) })
		if err != nil {
			return false, err
		}
	}
	relabelled, err := s.applyLabel(ctx, path, follow, changes)
	if err != nil {
		return changed, err
	}
	flagged, err := s.applyFlags(path, follow, changes)
	return changed || relabelled || flagged, err
}

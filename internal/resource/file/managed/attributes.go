// Package managed changes files on a host safely: it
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

	"example.com/drover/internal/resource"
	"example.com/drover/internal/sys/passwd"
)

// The properties that Attributes govern.
const (
	// OwnerProperty and GroupProperty are numbers, as ints.
	OwnerProperty resource.Property = "owner"
	GroupProperty resource.Property = "group"
	// ModeProperty is a uint32, as chmod takes it.
	ModeProperty resource.Property = "mode"
	// FlagsProperty is a string of chattr's letters.
	FlagsProperty resource.Property = "flags"
	// LabelProperty is an SELinux context, as a string.
	LabelProperty resource.Property = "label"
	// AttributesProperty stands for all of them, in a dry run, on a file that does not exist yet. New is the Attributes.
	AttributesProperty resource.Property = "attributes"
)

// Attributes are the owner, mode, flags and label that a file should have. A zero field leaves that as it is.
type Attributes struct {
	// Mode is anything that ParseMode takes.
	Mode any
	// Owner and Group are names or numbers.
	Owner, Group *string
	// Flags are chattr's letters, after +, - or = (the default).
	Flags *string
	// These are the parts of an SELinux context. "_default" takes the policy's.
	SEUser, SERole, SEType, SELevel string
	// UnsafeWrites allows writing into a file that cannot be replaced.
	UnsafeWrites bool
}

// Settings are Attributes for one call. Names are looked up when first needed,
// so that a dry run can plan a file for a user whom it has not created.
type Settings struct {
	Attributes
	host     resource.Host
	uid, gid func() (int, error)
}

// keepID is the owner or group that chown leaves alone.
const keepID = -1

// For prepares the attributes for use in one call on a host.
func (a Attributes) For(h resource.Host) *Settings {
	return &Settings{
		Attributes: a, host: h,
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
	if !s.host.Check {
		return
	}
	const warning = "failed to look up %[1]s %[2]s. Create %[1]s up to this point in real play"
	if uid, err := s.uid(); err != nil {
		s.host.Warn(warning, "user", *s.Owner)
	} else if uid != keepID && passwd.UserByID(uid) == nil {
		s.host.Warn(warning, "user", "with uid "+*s.Owner)
	}
	if gid, err := s.gid(); err != nil {
		s.host.Warn(warning, "group", *s.Group)
	} else if gid != keepID && passwd.GroupByID(gid) == nil {
		s.host.Warn(warning, "group", "with gid "+*s.Group)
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

// access is who may do what with a file.
type access struct {
	uid, gid int
	mode     uint32
}

// plan returns the access that the settings give to a file that is as it is now.
func (s *Settings) plan(now *Status) (access, error) {
	want := now.access()
	uid, gid, err := s.Owners()
	if err != nil {
		return want, err
	}
	if uid != keepID {
		want.uid = uid
	}
	if gid != keepID {
		want.gid = gid
	}
	if want != now.access() && !now.IsFolder() {
		want.mode = AfterChown(want.mode)
	}
	if s.Mode == nil {
		return want, nil
	}
	want.mode, err = ParseMode(s.Mode, want.mode, now.IsFolder())
	if now.IsLink() { // a link's own mode means nothing
		want.mode = now.Mode
	}
	return want, err
}

// changesTo lists how want differs from a.
func (a access) changesTo(want access, path string) (changes resource.Changes) {
	if a.uid != want.uid {
		changes = append(changes, resource.Change{Subject: path, Property: OwnerProperty, Old: a.uid, New: want.uid})
	}
	if a.gid != want.gid {
		changes = append(changes, resource.Change{Subject: path, Property: GroupProperty, Old: a.gid, New: want.gid})
	}
	if a.mode != want.mode {
		changes = append(changes, resource.Change{Subject: path, Property: ModeProperty, Old: a.mode, New: want.mode})
	}
	return changes
}

// AfterChown drops the bits that would run a program as its new owner.
func AfterChown(mode uint32) uint32 {
	if mode&0o010 != 0 {
		return mode &^ 0o6000
	}
	return mode &^ 0o4000
}

// Pending is the change by which a dry run says that a file would get the settings once it has been made.
func (s *Settings) Pending(path string) resource.Change {
	return resource.Change{Subject: path, Property: AttributesProperty, New: s.Attributes}
}

// Apply gives the file at path the settings, unless this is a dry run, and returns what differed.
// A dry run takes it that a missing file is about to be made.
func (s *Settings) Apply(ctx context.Context, path string, follow bool) (resource.Changes, error) {
	now, err := Stat(path, follow)
	if s.host.Check && IsMissing(err) {
		return resource.Changes{s.Pending(path)}, nil
	}
	if err != nil {
		return nil, err
	}
	want, err := s.plan(now)
	if err != nil {
		return nil, err
	}
	changes := now.access().changesTo(want, path)
	if len(changes) > 0 && !s.host.Check {
		err = at(path, follow, func(p place) error { return p.setAccess(now, want) })
		if err != nil {
			return nil, err
		}
	}
	if err := s.applyLabel(ctx, path, follow, &changes); err != nil {
		return changes, err
	}
	err = s.applyFlags(path, follow, &changes)
	return changes, err
}

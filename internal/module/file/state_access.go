package file

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
)

type ownerArgs struct {
	User  any `arg:"user" doc:"The owner, by name or number."`
	Group any `arg:"group" doc:"The group, by name or number."`
}

// access is the owner, group and mode that a state asks for.
type access struct {
	ownerArgs
	attributes managed.Attributes
	// unknown has the accounts that do not exist, in a dry run. An earlier state of the real run may create them.
	unknown *value.Dict
}

// with checks the accounts, and adds a mode.
func (a ownerArgs) with(call *module.Call, mode any) (access, error) {
	wanted := access{ownerArgs: a, unknown: value.NewDict(0)}
	wanted.attributes.Owner, wanted.attributes.Group = accountName(a.User), accountName(a.Group)
	var missing []string
	if accountsExist(wanted.attributes.Owner, nil) != nil {
		missing = append(missing, fmt.Sprintf("User %s is not available", a.User))
		wanted.unknown.Set("user", a.User)
		wanted.attributes.Owner = nil
	}
	if accountsExist(nil, wanted.attributes.Group) != nil {
		missing = append(missing, fmt.Sprintf("Group %s is not available", a.Group))
		wanted.unknown.Set("group", a.Group)
		wanted.attributes.Group = nil
	}
	if len(missing) > 0 && !call.Check {
		return wanted, errors.New(strings.Join(missing, " "))
	}
	return wanted.withMode(mode)
}

func accountName(v any) *string {
	if v == nil || v == "" || v == false {
		return nil
	}
	return new(value.Str(v))
}

// withMode reads a mode as Salt does: its digits are octal, even if it is a number.
func (a access) withMode(mode any) (access, error) {
	a.attributes.Mode = nil
	if mode == nil || mode == "" || mode == false {
		return a, nil
	}
	digits := strings.TrimPrefix(strings.Trim(value.Str(mode), `"' `), "0o")
	bits, err := strconv.ParseUint(digits, 8, 12)
	if err != nil {
		return a, fmt.Errorf("the mode %s is not up to four octal digits, such as '0644'", value.Repr(mode))
	}
	a.attributes.Mode = int64(bits)
	return a, nil
}

// mode returns the mode as Salt writes it, or nil.
func (a access) mode() any {
	if bits, isSet := a.attributes.Mode.(int64); isSet {
		return fourDigits(uint32(bits))
	}
	return nil
}

func fourDigits(mode uint32) string { return fmt.Sprintf("%04o", mode) }

// forFolders returns the access of the folders that are made for a file. Without a mode of their own,
// whoever has some right to the file may enter them.
func (a access) forFolders(mode any) (access, error) {
	folders := access{ownerArgs: a.ownerArgs, attributes: managed.Attributes{Owner: a.attributes.Owner, Group: a.attributes.Group}}
	bits, isSet := a.attributes.Mode.(int64)
	if mode != nil || !isSet {
		return folders.withMode(mode)
	}
	for _, class := range []int64{0o700, 0o070, 0o007} {
		if bits&class != 0 {
			bits |= class & 0o111
		}
	}
	folders.attributes.Mode = bits & 0o777
	return folders, nil
}

// describe puts the changes of owner, group, mode, flags and label in Salt's terms.
func (a access) describe(changes resource.Changes) *value.Dict {
	described := a.unknown.Clone()
	for _, change := range changes {
		switch change.Property {
		case managed.OwnerProperty:
			described.Set("user", a.User)
		case managed.GroupProperty:
			described.Set("group", a.Group)
		case managed.ModeProperty:
			described.Set("mode", fourDigits(change.New.(uint32)))
		case managed.FlagsProperty:
			described.Set("attrs", value.DictOf("old", change.Old, "new", change.New))
		case managed.LabelProperty:
			described.Set("selinux", value.DictOf("Old", change.Old, "New", change.New))
		}
	}
	return described
}

// apply gives a path that exists the access, and describes what differed.
func (a access) apply(ctx context.Context, call *module.Call, path string, follow bool) (*value.Dict, error) {
	changes, err := a.attributes.For(call.Host()).Apply(ctx, path, follow)
	return a.describe(changes), err
}

// makeFolder creates a folder and those above it, if it is missing, all with this access.
func (a access) makeFolder(ctx context.Context, call *module.Call, path string) error {
	if isFolder(path) {
		return nil
	}
	_, err := ensure(ctx, call, path, file.Goal{Kind: file.Folder, Follow: true, Attributes: a.attributes})
	return err
}

// needFolder makes the folder that holds path if makeDirs allows, and otherwise returns missing if there is none.
// A dry run passes, since an earlier state may make it.
func (a access) needFolder(ctx context.Context, call *module.Call, path string, makeDirs bool, missing error) error {
	if call.Check || isFolder(folderOf(path)) {
		return nil
	}
	if !makeDirs {
		return missing
	}
	return a.makeFolder(ctx, call, folderOf(path))
}

// orPrimaryGroup gives a user who comes without a group their own.
func (a ownerArgs) orPrimaryGroup() ownerArgs {
	if accountName(a.Group) != nil || accountName(a.User) == nil {
		return a
	}
	user := passwd.UserByName(value.Str(a.User))
	if uid, err := strconv.Atoi(value.Str(a.User)); err == nil {
		user = passwd.UserByID(uid)
	}
	if user != nil {
		a.Group = value.From(groupOrID(user.GID))
	}
	return a
}

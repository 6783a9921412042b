package file

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
)

type linkStateArgs struct {
	nameArgs
	ownerArgs
	Target   string `arg:"target,required" doc:"What the link leads to."`
	Force    bool   `arg:"force" doc:"Remove what is in the way."`
	MakeDirs bool   `arg:"makedirs" doc:"Create the folders above it."`
}

type symlinkStateArgs struct {
	linkStateArgs
	Mode       any    `arg:"mode" doc:"The permissions of the folders that makedirs creates."`
	BackupName string `arg:"backupname,path" doc:"Move what is in the way to this path, or to this name in the same folder."`
	RenameOnly bool   `arg:"disallow_copy_and_unlink" doc:"Fail if backupname is on another file system."`
	Inherit    bool   `arg:"inherit_user_and_group" doc:"Keep the owner and group of a link that exists."`
	Atomic     bool   `arg:"atomic" doc:"Has no effect: a link is always replaced in one step."`
}

// owners are never left open: Salt gives a link to its own user, unless told otherwise.
func (a *symlinkStateArgs) owners(found *managed.Status) ownerArgs {
	owners, uid := a.ownerArgs, os.Geteuid()
	if a.Inherit && found.IsLink() {
		uid = found.UID
		if accountName(owners.Group) == nil {
			owners.Group = value.From(groupOrID(found.GID))
		}
	}
	if accountName(owners.User) == nil {
		owners.User = value.From(userOrID(uid))
	}
	return owners.orPrimaryGroup()
}

func symlinkState(ctx context.Context, call *module.Call, args *symlinkStateArgs) (*module.StateResult, error) {
	args.Name = filepath.Clean(args.Name)
	found, err := file.Find(args.Name)
	if err != nil {
		return nil, err
	}
	folders, err := args.owners(found.Status).with(call, args.Mode)
	if err != nil {
		return nil, err
	}
	link := folders
	link.attributes.Mode = nil
	if found.Status.IsLink() && filepath.Clean(found.Target()) == filepath.Clean(args.Target) {
		return ownLink(ctx, call, link, found)
	}
	missing := fmt.Errorf("Directory %s for symlink is not present", folderOf(args.Name))
	if err := folders.needFolder(ctx, call, args.Name, args.MakeDirs, missing); err != nil {
		return nil, err
	}
	changes, pending := value.DictOf("new", args.Name), "Symlink %s to %s is set for creation"
	if found.Status.IsLink() && call.Check {
		changes, pending = value.DictOf("change", args.Name), "Link %s target is set to be changed to %s"
	} else if found.Status != nil && !found.Status.IsLink() {
		pending = "The file or directory %s is set for removal to make way for a new symlink targeting %s"
		err = args.clearTheWay(ctx, call, found.Status)
	}
	if err == nil && !call.Check {
		goal := file.Goal{Kind: file.Link, Target: &args.Target, AllowDangling: true, Replace: args.Force, Attributes: link.attributes}
		_, err = ensure(ctx, call, args.Name, goal)
	}
	if err != nil {
		return nil, err
	}
	return changed(call, changes, "Created new symlink %s -> %s", pending, args.Name, args.Target), nil
}

func ownLink(ctx context.Context, call *module.Call, wanted access, found *file.Found) (*module.StateResult, error) {
	changes, err := wanted.apply(ctx, call, found.Path, false)
	if err != nil {
		return nil, err
	}
	owners := value.Str(wanted.User) + ":" + value.Str(wanted.Group)
	switch {
	case changes.Len() == 0:
		return module.Unchanged("Symlink %s is present and owned by %s", found.Path, owners), nil
	case !call.Check:
		return &module.StateResult{Changes: value.DictOf("ownership", owners), Comment: "Set ownership of symlink " + found.Path + " to " + owners}, nil
	}
	old := fmt.Sprintf("%v:%v", userOrID(found.Status.UID), groupOrID(found.Status.GID))
	const pending = "The symlink %s is present, but the ownership of the symlink would be changed from %s to %s"
	return call.Changes(value.DictOf("ownership", old), "", fmt.Sprintf(pending, found.Path, old, owners)), nil
}

func (a *symlinkStateArgs) clearTheWay(ctx context.Context, call *module.Call, found *managed.Status) error {
	switch {
	case a.BackupName != "":
		return a.moveAside(ctx, call)
	case !a.Force && found.IsFolder():
		return fmt.Errorf("Directory exists where the symlink %s should be", a.Name)
	case !a.Force:
		return fmt.Errorf("File exists where the symlink %s should be", a.Name)
	case found.IsFolder():
		return removePath(ctx, call, a.Name)
	}
	return nil
}

func (a *symlinkStateArgs) moveAside(ctx context.Context, call *module.Call) error {
	backup := a.BackupName
	if !strings.Contains(backup, "/") {
		backup = file.Join(folderOf(a.Name), backup)
	}
	if !a.Force && managed.Peek(backup, false) != nil {
		return fmt.Errorf("Symlink & backup dest exists and Force not set. %s -> %s - backup: %s", a.Name, a.Target, backup)
	}
	from, to := managed.Peek(a.Name, false), managed.Peek(folderOf(backup), true)
	if a.RenameOnly && from != nil && to != nil && from.Device != to.Device {
		return fmt.Errorf("cannot rename %s to %s, which is on another file system", a.Name, backup)
	}
	return moveOver(ctx, call, a.Name, backup)
}

type hardLinkArgs struct {
	linkStateArgs
	DirMode any `arg:"dir_mode" doc:"The permissions of the folders that makedirs creates."`
}

func hardLinkState(ctx context.Context, call *module.Call, args *hardLinkArgs) (*module.StateResult, error) {
	name, target := filepath.Clean(args.Name), call.ExpandHome(args.Target)
	original, old := managed.Peek(target, false), managed.Peek(name, false)
	switch {
	case !filepath.IsAbs(target):
		return nil, fmt.Errorf("Specified target %s is not an absolute path", target)
	case original == nil:
		return nil, fmt.Errorf("Target %s for hard link does not exist", target)
	case isFolder(target):
		return nil, fmt.Errorf("Unable to hard link from directory %s", target)
	case isFolder(name):
		return nil, fmt.Errorf("Unable to hard link to directory %s", name)
	case old.SameFile(original):
		return module.Unchanged("Target of hard link %s is already pointing to %s", name, target), nil
	case old != nil && old.Links == 1 && !args.Force:
		return nil, fmt.Errorf("File exists where the hard link %s should be", name)
	}
	folders, err := args.with(call, args.DirMode)
	if err != nil {
		return nil, err
	}
	if err := folders.needFolder(ctx, call, name, args.MakeDirs, fmt.Errorf("Directory %s for hard link is not present", folderOf(name))); err != nil {
		return nil, err
	}
	if _, err := ensure(ctx, call, name, file.Goal{Kind: file.HardLink, Target: &target, Replace: true, AllowDangling: true}); err != nil {
		return nil, err
	}
	changes := value.DictOf("new", name)
	if old != nil && old.Links == 1 {
		changes.Set("forced", "File for hard link was forcibly replaced")
	}
	return changed(call, changes, "Created new hard link %s -> %s", "Hard link %s to %s is set for creation", name, target), nil
}

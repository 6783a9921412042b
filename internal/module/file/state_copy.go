package file

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
)

const targetKept = `The target file "%s" exists and will not be overwritten`

type renameStateArgs struct {
	nameArgs
	Source   string `arg:"source,required,path" doc:"The absolute path of the original, on the host."`
	Force    bool   `arg:"force" doc:"Replace what is at name."`
	MakeDirs bool   `arg:"makedirs" doc:"Create the folders above it."`
}

func noTargetFolder(path string) error {
	return fmt.Errorf("The target directory %s is not present", folderOf(path))
}

func renameState(ctx context.Context, call *module.Call, args *renameStateArgs) (*module.StateResult, error) {
	if err := absolute(args.Source); err != nil {
		return nil, err
	}
	from, to := filepath.Clean(args.Source), filepath.Clean(args.Name)
	switch {
	case managed.Peek(from, false) == nil:
		return module.Unchanged(`Source file "%s" has already been moved out of place`, from), nil
	case managed.Peek(to, false) != nil && !args.Force:
		return module.Unchanged(targetKept, to), nil
	}
	if err := (access{}).needFolder(ctx, call, to, args.MakeDirs, noTargetFolder(to)); err != nil {
		return nil, err
	}
	if err := moveOver(ctx, call, from, to); err != nil {
		return nil, err
	}
	return changed(call, value.DictOf(to, from), `Moved "%s" to "%s"`, `File "%s" is set to be moved to "%s"`, from, to), nil
}

type copyStateArgs struct {
	renameStateArgs
	ownerArgs
	Mode     any  `arg:"mode" doc:"The copy's permissions; the original's by default."`
	DirMode  any  `arg:"dir_mode" doc:"The permissions of the folders that makedirs creates."`
	Preserve bool `arg:"preserve" doc:"Give the copy the original's owner, group and mode."`
	Subdir   bool `arg:"subdir" doc:"If name is a folder, put the copy in it."`
}

func copyState(ctx context.Context, call *module.Call, args *copyStateArgs) (*module.StateResult, error) {
	if err := absolute(args.Source); err != nil {
		return nil, err
	}
	original := managed.Peek(args.Source, true)
	if original == nil {
		return nil, fmt.Errorf(`Source file "%s" is not present`, args.Source)
	}
	wanted, err := args.access(call, original)
	if err != nil {
		return nil, err
	}
	to := filepath.Clean(args.Name)
	if args.Subdir && isFolder(to) {
		to = filepath.Join(to, filepath.Base(args.Source))
	}
	if managed.Peek(to, false) != nil && !args.Force {
		return module.Unchanged(targetKept, to), nil
	}
	done := fmt.Sprintf(`Copied "%s" to "%s"`, args.Source, args.Name)
	if original.IsRegular() {
		if sum, err := source.Sum(args.Source, "sha256"); err == nil && (source.Digest{Type: "sha256", Sum: sum}).Matches(to) {
			done += " - files are identical but force flag is set"
		}
	}
	if err := args.copy(ctx, call, managed.RealPath(args.Source), to, wanted); err != nil {
		return nil, err
	}
	changes := value.DictOf(to, args.Source).Plus(args.departures(wanted, original))
	return call.Changes(changes, done, fmt.Sprintf(`File "%s" is set to be copied to "%s"`, args.Source, to)), nil
}

func (a *copyStateArgs) access(call *module.Call, original *managed.Status) (access, error) {
	if a.Preserve {
		return ownerArgs{}.with(call, fourDigits(original.Mode))
	}
	owners, mode := a.ownerArgs, a.Mode
	if accountName(owners.User) == nil {
		owners.User = value.From(userOrID(os.Geteuid()))
	}
	if mode == nil {
		mode = fourDigits(original.Mode)
	}
	return owners.orPrimaryGroup().with(call, mode)
}

// departures says how the copy differs from a plain one.
func (a *copyStateArgs) departures(wanted access, original *managed.Status) *value.Dict {
	changes := value.NewDict(0)
	if uid, gid, err := wanted.attributes.For(resource.Host{}).Owners(); err == nil && !a.Preserve {
		if uid != os.Geteuid() {
			changes.Set("user", wanted.User)
		}
		if gid != os.Getegid() && wanted.Group != nil {
			changes.Set("group", wanted.Group)
		}
	}
	if wanted.mode() != fourDigits(original.Mode) {
		changes.Set("mode", wanted.mode())
	}
	return changes
}

func (a *copyStateArgs) copy(ctx context.Context, call *module.Call, from, to string, wanted access) error {
	folders, err := wanted.forFolders(a.DirMode)
	if err != nil {
		return err
	}
	if err := folders.needFolder(ctx, call, to, a.MakeDirs, noTargetFolder(to)); err != nil {
		return err
	}
	if err := clearFor(ctx, call, from, to); err != nil {
		return err
	}
	_, err = file.DuplicateAs(ctx, call.Host(), from, to, wanted.attributes)
	return err
}

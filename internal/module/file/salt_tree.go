package file

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"example.com/drover/internal/resource/file"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

func treeFunctions() []*module.Module {
	return []*module.Module{
		module.Function("file.touch name atime mtime", "Create a file if it is missing, and set its times.", touch),
		module.Function("file.remove path", "Remove a file, or a folder with all that is in it.", remove),
		module.Function("file.rmdir path", "Remove an empty folder.", rmdir),
		module.Function("file.mkdir dir_path user group mode", "Create a folder, and those above it.",
			func(ctx context.Context, call *module.Call, args *mkdirArgs) (any, error) {
				made, err := args.makeFolders(ctx, call, args.Path)
				return module.Changed(made, onlyIf(err, true)), err
			}),
		module.Function("file.makedirs path user group mode", "Create the folder that holds a path; end the path with / to create it too.", makedirs),
		module.Function("file.symlink src path force atomic", "Create a symbolic link.", symlink),
		module.Function("file.link src path", "Create a hard link.", hardLink),
	}
}

// onlyIf returns v, or nil if there was an error, so that the error's message is shown in place of a value.
func onlyIf(err error, v any) any {
	if err != nil {
		return nil
	}
	return v
}

type touchArgs struct {
	Path string `arg:"name,required,path" doc:"The file's path."`
	timesArgs
}

type timesArgs struct {
	Accessed *int64 `arg:"atime" doc:"When it was last read, in seconds since 1970; now by default."`
	Modified *int64 `arg:"mtime" doc:"When it was last written, in seconds since 1970; now by default."`
}

func touch(ctx context.Context, call *module.Call, args *touchArgs) (any, error) {
	changes, err := ensure(ctx, call, args.Path, file.Goal{Kind: file.AnyKind, Follow: true, Times: args.times()})
	return returning(true, changes, err)
}

func (a timesArgs) times() file.Times {
	if a.Accessed == nil && a.Modified == nil {
		return file.Times{Now: true}
	}
	return file.Times{Accessed: timeOrNow(a.Accessed), Modified: timeOrNow(a.Modified)}
}

func timeOrNow(seconds *int64) time.Time {
	if seconds == nil {
		return time.Now()
	}
	return time.Unix(*seconds, 0)
}

func remove(ctx context.Context, call *module.Call, args *pathArgs) (any, error) {
	if err := absolute(args.Path); err != nil {
		return nil, err
	}
	changes, err := ensure(ctx, call, args.Path, file.Goal{Kind: file.Absent})
	return returning(len(changes) > 0, changes, err)
}

func rmdir(_ context.Context, call *module.Call, args *pathArgs) (any, error) {
	if err := absolute(args.Path); err != nil {
		return nil, err
	}
	if !managed.Peek(args.Path, false).IsFolder() {
		return nil, fmt.Errorf("A valid directory was not specified: %s", args.Path)
	}
	if entries, _ := os.ReadDir(args.Path); len(entries) > 0 { // so that a dry run says so too
		return nil, fmt.Errorf("%s is not empty; file.remove removes it with all that is in it", args.Path)
	}
	changes, err := file.RemoveEmpty(call.Host(), args.Path)
	return returning(true, changes, err)
}

type folderAccess struct {
	User  *string `arg:"user" doc:"The owner of the new folders."`
	Group *string `arg:"group" doc:"Their group."`
	Mode  *string `arg:"mode" doc:"Their permissions, in octal."`
}

type mkdirArgs struct {
	Path string `arg:"dir_path,required,path" doc:"The folder's path."`
	folderAccess
}

func (a *folderAccess) makeFolders(ctx context.Context, call *module.Call, path string) (changed bool, err error) {
	attributes := managed.Attributes{Owner: a.User, Group: a.Group}
	if a.Mode != nil {
		attributes.Mode = *a.Mode
		if _, err := managed.ParseMode(*a.Mode, 0, true); err != nil {
			return false, err
		}
	}
	switch status := managed.Peek(path, true); {
	case status.IsFolder():
		return false, nil
	case status != nil:
		return false, fmt.Errorf("%s exists and is not a folder", path)
	}
	if !call.Check { // an earlier step of the real run may create them
		if err := accountsExist(a.User, a.Group); err != nil {
			return false, err
		}
	}
	changes, err := ensure(ctx, call, path, file.Goal{Kind: file.Folder, Follow: true, Attributes: attributes})
	return len(changes) > 0, err
}

type makedirsArgs struct {
	pathArgs
	folderAccess
}

func makedirs(ctx context.Context, call *module.Call, args *makedirsArgs) (any, error) {
	folder := filepath.Dir(args.Path)
	made, err := args.makeFolders(ctx, call, folder)
	if err == nil && !made {
		return unchanged(fmt.Sprintf("Directory '%s' already exists", folder))
	}
	return module.Changed(made, nil), err
}

type linkArgs struct {
	Source string `arg:"src,required" doc:"What the link leads to."`
	pathArgs
}

type symlinkArgs struct {
	linkArgs
	Force  bool `arg:"force" doc:"Replace a link that leads elsewhere."`
	Atomic bool `arg:"atomic" doc:"The same as force: a link is always replaced in one step."`
}

func symlink(ctx context.Context, call *module.Call, args *symlinkArgs) (any, error) {
	if err := absolute(args.Path); err != nil {
		return nil, err
	}
	found, err := file.Find(args.Path)
	switch {
	case err != nil:
		return nil, err
	case found.Status == nil:
	case !found.Status.IsLink():
		return nil, fmt.Errorf("Existing path is not a symlink: %s", args.Path)
	case found.Target() != args.Source && !args.Force && !args.Atomic:
		return nil, fmt.Errorf("Found existing symlink: %s. Use force=True to replace it", args.Path)
	}
	changes, err := file.Ensure(ctx, call.Host(), found, file.Goal{Kind: file.Link, Target: &args.Source, AllowDangling: true})
	return returning(true, changes, err)
}

func hardLink(ctx context.Context, call *module.Call, args *linkArgs) (any, error) {
	path := call.ExpandHome(args.Source)
	if err := absolute(path, args.Path); err != nil {
		return nil, err
	}
	source, err := existing(path, false)
	if err != nil {
		return nil, err
	}
	if old := managed.Peek(args.Path, false); old != nil && !old.SameFile(source) {
		return nil, fmt.Errorf("Could not create '%s': it exists", args.Path)
	}
	changes, err := ensure(ctx, call, args.Path, file.Goal{Kind: file.HardLink, Target: &path, AllowDangling: true})
	return returning(true, changes, err)
}

package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/drover/internal/resource/file"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

func copyFunctions() []*module.Module {
	return []*module.Module{
		module.Function("file.copy src dst recurse remove_existing", "Copy a file or a folder, with its owner and permissions.", copyPath),
		module.Function("file.rename src dst", "Rename a file or folder within one file system.", rename),
		module.Function("file.move src dst", "Move a file or folder, into dst if that is a folder.", move),
	}
}

type pairArgs struct {
	Source string `arg:"src,required,path" doc:"The absolute path of the original."`
	Dest   string `arg:"dst,required,path" doc:"The new absolute path."`
}

func (a *pairArgs) examine(follow bool) (*managed.Status, error) {
	if err := absolute(a.Source, a.Dest); err != nil {
		return nil, err
	}
	return existing(a.Source, follow)
}

type copyArgs struct {
	pairArgs
	// Recurse takes any value, since the postgres formula runs this as a check_cmd, which appends a path.
	Recurse        any  `arg:"recurse" doc:"Copy a folder, with all that is in it."`
	RemoveExisting bool `arg:"remove_existing" doc:"With a folder, first remove what is at dst."`
}

func copyPath(ctx context.Context, call *module.Call, args *copyArgs) (any, error) {
	source, err := args.examine(true)
	if err != nil {
		return nil, err
	}
	if source.IsFolder() && !value.Truthy(args.Recurse) {
		return nil, errors.New("Cannot copy a directory without recurse=True")
	}
	if !source.IsFolder() && managed.Peek(args.Dest, true).IsFolder() {
		return nil, fmt.Errorf("%s is a folder: end dst with the new file's name", args.Dest)
	}
	if err := file.CheckApart(args.Source, args.Dest); err != nil {
		return nil, err
	}
	if source.IsFolder() && args.RemoveExisting {
		if _, err := ensure(ctx, call, args.Dest, file.Goal{Kind: file.Absent}); err != nil {
			return nil, err
		}
	}
	changes, err := file.Duplicate(ctx, call.Host(), managed.RealPath(args.Source), args.Dest)
	return returning(true, changes, err)
}

func rename(_ context.Context, call *module.Call, args *pairArgs) (any, error) {
	if _, err := args.examine(false); err != nil {
		return nil, err
	}
	changes, err := file.Rename(call.Host(), args.Source, args.Dest)
	return returning(true, changes, err)
}

func move(ctx context.Context, call *module.Call, args *pairArgs) (any, error) {
	if _, err := args.examine(false); err != nil {
		return nil, err
	}
	from, to := strings.TrimRight(args.Source, "/"), args.Dest
	if managed.Peek(to, true).IsFolder() {
		to = filepath.Join(to, filepath.Base(from))
		if managed.Peek(to, false) != nil {
			return nil, fmt.Errorf("Destination path '%s' already exists", to)
		}
	}
	changes, err := file.Move(ctx, call.Host(), from, to)
	reply := value.DictOf("result", true, "comment", fmt.Sprintf("'%s' moved to '%s'", args.Source, args.Dest))
	return returning(reply, changes, err)
}

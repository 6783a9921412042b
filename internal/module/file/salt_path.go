package file

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"example.com/drover/internal/lang/pypath"
	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/passwd"
)

func pathFunctions() []*module.Module {
	return []*module.Module{
		onPath("file.dirname", "Return what precedes the last slash of a path.", pypath.Dirname),
		onPath("file.basename", "Return what follows the last slash of a path.", pypath.Basename),
		onPath("file.normpath", "Return a path without ., .. and doubled slashes.", pypath.Normpath),
		module.Function("file.join _args", "Join the parts of a path.", joinPath),
		module.Function("file.pardir", "Return the name of the folder above.", func(context.Context, *module.Call, *struct{}) (any, error) {
			return "..", nil
		}),
		ofType("file.is_fifo", "Return whether a path leads to a pipe.", unix.S_IFIFO),
		ofType("file.is_chrdev", "Return whether a path leads to a character device.", unix.S_IFCHR),
		ofType("file.is_blkdev", "Return whether a path leads to a block device.", unix.S_IFBLK),
		pathTest("file.is_hardlink", "Return whether a file has several names.", false, func(s *managed.Status) bool { return s != nil && s.Links > 1 }),
		module.Function("file.lstat path", "Return what lstat says of a path, or an empty dict.", lstat),
		module.Function("file.access path mode", "Return whether this user may use a path in some way.", mayAccess),
		module.Function("file.path_exists_glob path", "Return whether any path matches a glob.", pathExistsGlob),
		module.Function("file.contains_glob path glob_expr", "Return whether a file is there, and a glob matches all of it.", containsGlob),
		module.Function("file.uid_to_user uid", "Return the name of a user, or else the number.",
			func(_ context.Context, _ *module.Call, a *uidArgs) (any, error) {
				return userOrID(a.ID), nil
			}),
		module.Function("file.gid_to_group gid", "Return the name of a group, or else the number.",
			func(_ context.Context, _ *module.Call, a *gidArgs) (any, error) {
				return groupOrID(a.ID), nil
			}),
		module.Function("file.user_to_uid user", "Return a user's number, or an empty string.", userToID),
		module.Function("file.group_to_gid group", "Return a group's number, or an empty string.", groupToID),
	}
}

type pathTextArgs struct {
	Path string `arg:"path,required" doc:"The path, which need not exist."`
}

func onPath(name, summary string, convert func(string) string) *module.Module {
	return module.Function(name+" path", summary, func(_ context.Context, _ *module.Call, args *pathTextArgs) (any, error) {
		return convert(args.Path), nil
	})
}

type partsArgs struct {
	Parts []string `arg:"_args,required" doc:"The parts. One that is absolute takes the place of those before it."`
}

func joinPath(_ context.Context, _ *module.Call, args *partsArgs) (any, error) {
	joined := ""
	for _, part := range args.Parts {
		joined = pypath.Join(joined, part)
	}
	return joined, nil
}

type namedPathArgs struct {
	Path string `arg:"name,required,path" doc:"The path."`
}

func ofType(name, summary string, kind uint32) *module.Module {
	return module.Function(name+" name", summary, func(_ context.Context, _ *module.Call, args *namedPathArgs) (any, error) {
		status := managed.Peek(args.Path, true)
		return status != nil && status.Type == kind, nil
	})
}

func lstat(_ context.Context, _ *module.Call, args *pathArgs) (any, error) {
	s := managed.Peek(args.Path, false)
	if err := absolute(args.Path); err != nil || s == nil {
		return value.NewDict(0), err
	}
	seconds := func(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }
	return value.DictOf("st_atime", seconds(s.Accessed), "st_ctime", seconds(s.Changed), "st_gid", s.GID, "st_mode", s.Type|s.Mode,
		"st_mtime", seconds(s.Modified), "st_nlink", s.Links, "st_size", s.Size, "st_uid", s.UID), nil
}

type accessArgs struct {
	pathArgs
	Mode string `arg:"mode,required" doc:"r, w or x; or f, for whether it exists."`
}

func mayAccess(_ context.Context, _ *module.Call, args *accessArgs) (any, error) {
	mode, isMode := map[string]uint32{"f": unix.F_OK, "r": unix.R_OK, "w": unix.W_OK, "x": unix.X_OK}[args.Mode]
	if !isMode {
		return nil, fmt.Errorf("Invalid mode specified: %s. Use f, r, w or x", args.Mode)
	}
	return unix.Access(args.Path, mode) == nil, absolute(args.Path)
}

func pathExistsGlob(_ context.Context, _ *module.Call, args *pathArgs) (any, error) {
	return slices.ContainsFunc(pypath.Glob(args.Path), func(path string) bool { return managed.Peek(path, false) != nil }), nil
}

type globArgs struct {
	pathArgs
	Glob string `arg:"glob_expr,required" doc:"The glob."`
}

func containsGlob(_ context.Context, _ *module.Call, args *globArgs) (any, error) {
	if managed.Peek(args.Path, true) == nil {
		return false, nil
	}
	content, err := contentOf(args.Path)
	return pyre.Fnmatch(args.Glob, content), err
}

type uidArgs struct {
	ID int `arg:"uid,required" doc:"The user's number."`
}

type gidArgs struct {
	ID int `arg:"gid,required" doc:"The group's number."`
}

type userArgs struct {
	Name string `arg:"user,required" doc:"The user's name."`
}

type groupArgs struct {
	Name string `arg:"group,required" doc:"The group's name."`
}

func userToID(_ context.Context, _ *module.Call, args *userArgs) (any, error) {
	if user := passwd.UserByName(args.Name); user != nil {
		return user.UID, nil
	}
	return numberOrEmpty(args.Name), nil
}

func groupToID(_ context.Context, _ *module.Call, args *groupArgs) (any, error) {
	if group := passwd.GroupByName(args.Name); group != nil {
		return group.GID, nil
	}
	return numberOrEmpty(args.Name), nil
}

func numberOrEmpty(text string) any {
	if number, err := strconv.Atoi(text); err == nil {
		return number
	}
	return ""
}

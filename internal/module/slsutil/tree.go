package slsutil

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"example.com/drover/internal/module"
)

func treeFunctions() []*module.Module {
	return []*module.Module{
		hosted("slsutil.file_exists path saltenv", "Return whether file_roots has a file.",
			func(ctx context.Context, call *module.Call, args *pathArgs) (any, error) {
				return args.hasFile(ctx, call, args.Path)
			}),
		hosted("slsutil.dir_exists path saltenv", "Return whether file_roots has a folder.",
			func(ctx context.Context, call *module.Call, args *pathArgs) (any, error) {
				return args.hasFolder(ctx, call, args.Path)
			}),
		hosted("slsutil.path_exists path saltenv", "Return whether file_roots has a file or a folder.",
			func(ctx context.Context, call *module.Call, args *pathArgs) (any, error) {
				return args.hasPath(ctx, call, args.Path)
			}),
		hosted("slsutil.findup startpath filenames saltenv", "Return the nearest file of some name, in a folder of file_roots or above it.", findUp),
	}
}

type tree struct {
	Env string `arg:"saltenv" default:"base" doc:"The environment of file_roots."`
}

type pathArgs struct {
	Path string `arg:"path,required" doc:"The path within file_roots."`
	tree
}

func (t tree) hasFile(ctx context.Context, call *module.Call, name string) (bool, error) {
	file, err := call.Agent.Roots().Open(ctx, t.Env, name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, file.Close()
}

func (t tree) hasFolder(ctx context.Context, call *module.Call, name string) (bool, error) {
	files, err := call.Agent.Roots().List(ctx, t.Env, name)
	return len(files) > 0, err
}

func (t tree) hasPath(ctx context.Context, call *module.Call, name string) (bool, error) {
	if found, err := t.hasFile(ctx, call, name); found || err != nil {
		return found, err
	}
	return t.hasFolder(ctx, call, name)
}

type findArgs struct {
	Start string   `arg:"startpath" doc:"The folder to begin in; empty for the top."`
	Names []string `arg:"filenames,required" doc:"The names to look for, in order."`
	tree
}

func findUp(ctx context.Context, call *module.Call, args *findArgs) (any, error) {
	if args.Start != "" {
		found, err := args.hasPath(ctx, call, args.Start)
		if err != nil {
			return nil, err
		} else if !found {
			return nil, fmt.Errorf("the starting path %s is not in file_roots", args.Start)
		}
	}
	for dir := path.Clean(args.Start); ; dir = path.Dir(dir) {
		for _, name := range args.Names {
			if found, err := args.hasPath(ctx, call, path.Join(dir, name)); found || err != nil {
				return path.Join(dir, name), err
			}
		}
		if dir == path.Dir(dir) {
			return nil, fmt.Errorf("%s is not in %q or any folder above it", strings.Join(args.Names, " or "), args.Start)
		}
	}
}

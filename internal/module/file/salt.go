package file

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

// maxContent bounds a file that a function holds in memory.
const maxContent = 128 << 20

func saltFunctions() []*module.Module {
	return slices.Concat(
		inspectFunctions(), pathFunctions(), treeFunctions(), accessFunctions(), copyFunctions(), writeFunctions(), searchFunctions(),
		fetchFunctions(), sourceFunctions(), listingFunctions(),
	)
}

type pathArgs struct {
	Path string `arg:"path,required,path" doc:"The file's path."`
}

// absolute refuses a path whose meaning would depend on where the agent was started.
func absolute(paths ...string) error {
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("File path must be absolute: %q", path)
		}
	}
	return nil
}

func existing(path string, follow bool) (*managed.Status, error) {
	status, err := managed.Stat(path, follow)
	if managed.IsMissing(err) {
		return nil, fmt.Errorf("Path not found: %s", path)
	}
	return status, managed.Failure("examine", path, err)
}

// regular returns the status of a regular file. It refuses a pipe or device, because reading one might never end.
func regular(path string) (*managed.Status, error) {
	status, err := existing(path, true)
	if err == nil && !status.IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return status, err
}

func contentOf(path string) (string, error) {
	if _, err := regular(path); err != nil {
		return "", err
	}
	return managed.ReadAll(path, maxContent)
}

func unchanged(v any) (any, error) { return module.Changed(false, v), nil }

// returning builds a function's return with the value v, or passes on its error.
func returning(v any, changes resource.Changes, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return module.Changed(len(changes) > 0, v), nil
}

// ensure brings a path to a goal.
func ensure(ctx context.Context, call *module.Call, path string, goal file.Goal) (resource.Changes, error) {
	found, err := file.Find(path)
	if err != nil {
		return nil, err
	}
	return file.Ensure(ctx, call.Host(), found, goal)
}

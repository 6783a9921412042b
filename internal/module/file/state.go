package file

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

// States returns Salt's file states.
func States() []*module.Module {
	return []*module.Module{
		pathState("file.managed", "Give a file its content, owner and mode.", managedState),
		pathState("file.serialize", "Write data to a file, as YAML, JSON or another format.", serializeState),
		pathState("file.directory", "Have a folder, with its owner and mode.", directoryState),
		pathState("file.absent", "Remove a file, or a folder with all that is in it.", absentState),
		pathState("file.symlink", "Have a symbolic link.", symlinkState),
		pathState("file.replace", "Replace what a regular expression matches in a file.", replaceState),
		pathState("file.recurse", "Copy a folder of file_roots.", recurseState),
		pathState("file.append", "Have some text in a file, and add it at the end if it is not.", appendState),
		pathState("file.prepend", "Have some text in a file, and add it at the start if it is not.", prependState),
		pathState("file.line", "Replace, delete or insert one line of a file.", lineState),
		pathState("file.blockreplace", "Manage the text between two markers in a file.", blockState),
		module.State("file.accumulated", "Collect text for a file.blockreplace, or for the template of a file.managed.", accumulatedState),
		pathState("file.comment", "Comment out lines of a file.", commentState),
		pathState("file.uncomment", "Uncomment lines of a file.", uncommentState),
		pathState("file.keyvalue", "Give keys in a file their values.", keyValueState).Lacking("search_only"),
		pathState("file.copy", "Copy a file or folder of the host, unless the copy exists.", copyState),
		pathState("file.rename", "Move a file or folder, if it is still there.", renameState),
		pathState("file.touch", "Create a file if it is missing, and set its times.", touchState),
		module.State("file.exists", "Fail unless a path exists.", existsState),
		module.State("file.missing", "Fail if a path exists.", missingState),
		pathState("file.hardlink", "Have a hard link.", hardLinkState),
		pathState("file.mknod", "Have a pipe or a device file.", nodeState),
		pathState("file.decode", "Give a file content that is written as base64.", decodeState),
		pathState("file.patch", "Have a patch applied to a file or folder.", patchState),
		pathState("file.tidied", "Remove files by name, age and size.", tidiedState),
		pathState("file.retention_schedule", "Remove the backups in a folder that no rule keeps.", retentionState),
		module.State("file.cached", "Have a source in the host's cache.", cachedState),
		module.State("file.not_cached", "Remove a source from the host's cache.", notCachedState),
	}
}

type nameArgs struct {
	Name string `arg:"name,required,path" doc:"The absolute path."`
}

func (a *nameArgs) path() string { return a.Name }

// pathState makes a state whose name is a path. A relative one would depend on where the agent was started.
func pathState[A any, P interface {
	*A
	path() string
}](name, summary string, run func(context.Context, *module.Call, *A) (*module.StateResult, error)) *module.Module {
	return module.State(name, summary, func(ctx context.Context, call *module.Call, args *A) (*module.StateResult, error) {
		if path := P(args).path(); !filepath.IsAbs(path) {
			return nil, fmt.Errorf("Specified file %s is not an absolute path", path)
		}
		return run(ctx, call, args)
	})
}

// changed is Call.Changes for two comments that have the same arguments.
func changed(call *module.Call, changes *value.Dict, done, pending string, args ...any) *module.StateResult {
	return call.Changes(changes, fmt.Sprintf(done, args...), fmt.Sprintf(pending, args...))
}

// folderOf is the folder that holds path, even if that ends in a slash.
func folderOf(path string) string {
	folder, _ := filepath.Split(strings.TrimRight(path, "/"))
	if folder == "/" || folder == "" {
		return "/"
	}
	return strings.TrimRight(folder, "/")
}

func isFolder(path string) bool { return managed.Peek(path, true).IsFolder() }

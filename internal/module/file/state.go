package file

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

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

// textDiff is a difference as Salt shows it, without the note that a text does not end in a newline.
func textDiff(old, edited string) string {
	return strings.ReplaceAll(difference(old, edited), "\n\\ No newline at end of file\n", "")
}

func isText(content string) bool {
	return utf8.ValidString(content) && !strings.Contains(content, "\x00")
}

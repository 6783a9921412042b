package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/lang/words"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
	"example.com/drover/internal/sys/draft"
	"example.com/drover/internal/sys/process"
)

// maxShown is the size past which a file is only streamed, and its difference not shown.
const maxShown = 2 << 20

const pendingFile = "The file %s is set to be changed\nNote: No changes made, actual changes may\nbe different due to other states."

var errNoParent = errors.New("Parent directory not present")

// installArgs are shared by the states that write a whole file.
type installArgs struct {
	nameArgs
	ownerArgs
	Mode        any    `arg:"mode" doc:"The permissions, in octal; or keep, for those of the source."`
	DirMode     any    `arg:"dir_mode" doc:"The permissions of the folders that makedirs creates."`
	MakeDirs    bool   `arg:"makedirs" doc:"Create the folders above it."`
	Create      bool   `arg:"create" default:"true" doc:"Create the file if it is missing."`
	Backup      string `arg:"backup" doc:"minion keeps the old content in the host's cache, under file_backup."`
	ShowChanges bool   `arg:"show_changes" default:"true" doc:"Show how the content differs."`
	ShowDiff    bool   `arg:"show_diff" default:"true" doc:"The older name of show_changes."`
	Follow      bool   `arg:"follow_symlinks" default:"true" doc:"Write to what a link leads to, rather than in its place."`
	CheckCmd    any    `arg:"check_cmd" doc:"A command that must accept the new content. The path of a temporary copy is added to it."`
	TmpDir      string `arg:"tmp_dir,path" doc:"The folder of that copy."`
	TmpExt      string `arg:"tmp_ext" doc:"The ending of its name."`
}

// install gives the file its content and access. It looks first, so that nothing else is done for a file that is right.
func (a *installArgs) install(ctx context.Context, call *module.Call, content file.Source, wanted access) (*module.StateResult, error) {
	dry := call.Host()
	dry.Check = true
	plan := file.NewCopier(dry, content, file.CopyGoal{Attributes: wanted.attributes, Follow: a.Follow, MaxText: maxShown})
	if err := plan.File(ctx, a.Name, false); err != nil {
		return nil, err
	}
	planned, changes := plan.Files[0], wanted.describe(plan.Changes)
	if !planned.Stale && changes.Len() == 0 {
		return module.Unchanged("File %s is in the correct state", a.Name), nil
	}
	if !call.Check {
		made, err := a.write(ctx, call, content, wanted, planned.Stale)
		if err != nil {
			return nil, err
		}
		changes = wanted.describe(made)
	}
	switch {
	case call.Check && planned.Was == file.Absent:
		changes = value.DictOf("newfile", a.Name)
	case planned.Stale:
		changes = value.DictOf("diff", a.diff(planned)).Plus(changes)
	}
	if planned.Was == file.Absent && wanted.mode() != nil {
		noteNewMode(call, changes, a.Name)
	}
	return changed(call, changes, "File %s updated", pendingFile, a.Name), nil
}

// noteNewMode reports the mode of a new file as Salt does, which counts from the 0600 that the file starts with.
func noteNewMode(call *module.Call, changes *value.Dict, path string) {
	changes.Delete("mode")
	if status := managed.Peek(path, true); !call.Check && status != nil && status.Mode != 0o600 {
		changes.Set("mode", fourDigits(status.Mode))
	}
}

func (a *installArgs) diff(f *file.Copy) string {
	switch {
	case f.Old == nil:
		return "New file"
	case !a.ShowChanges || !a.ShowDiff:
		return "<show_changes=False>"
	case f.Old.Text == nil || f.New.Text == nil:
		return fmt.Sprintf("Replace file; no difference is shown for one that is unreadable or larger than %d MiB", maxShown>>20)
	}
	return cmp.Or(anyDiff(*f.Old.Text, *f.New.Text), "Replace symbolic link with regular file")
}

func (a *installArgs) write(ctx context.Context, call *module.Call, content file.Source, wanted access, stale bool) (resource.Changes, error) {
	if err := a.makeRoom(ctx, call, wanted); err != nil {
		return nil, err
	}
	if err := a.check(ctx, call, content, wanted); err != nil {
		return nil, err
	}
	if stale {
		if err := a.keepBackup(ctx, call); err != nil {
			return nil, err
		}
	}
	if a.Follow && managed.Peek(a.Name, false).IsLink() && managed.Peek(a.Name, true) == nil {
		if err := managed.CreateEmpty(a.Name, true); err != nil {
			return nil, err
		}
	}
	return orInPlace(a.Name, func(inPlace bool) (resource.Changes, error) {
		goal := file.CopyGoal{Attributes: wanted.attributes, Follow: a.Follow}
		goal.Attributes.UnsafeWrites = inPlace
		copier := file.NewCopier(call.Host(), content, goal)
		err := copier.File(ctx, a.Name, false)
		return copier.Changes, err
	})
}

// orInPlace writes into a file that cannot be replaced, as Salt does: one of the kernel's, one that is
// mounted into a container, or one in a folder that this user may not write.
func orInPlace(path string, write func(inPlace bool) (resource.Changes, error)) (resource.Changes, error) {
	changes, err := write(strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/sys/"))
	if (errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EACCES)) && managed.Peek(path, true).IsRegular() {
		return write(true)
	}
	return changes, err
}

func (a *installArgs) makeRoom(ctx context.Context, call *module.Call, wanted access) error {
	folders, err := wanted.forFolders(a.DirMode)
	if err != nil {
		return err
	}
	return folders.needFolder(ctx, call, a.Name, a.MakeDirs, errNoParent)
}

// check runs check_cmd on a copy that has the new content, owner and mode.
func (a *installArgs) check(ctx context.Context, call *module.Call, content file.Source, wanted access) error {
	if !value.Truthy(a.CheckCmd) {
		return nil
	}
	path := filepath.Join(cmp.Or(a.TmpDir, call.Env.TempDir()), draft.Name()+a.TmpExt)
	defer os.Remove(path)
	attributes := managed.Attributes{Owner: wanted.attributes.Owner, Group: wanted.attributes.Group, Mode: wanted.attributes.Mode}
	if attributes.Mode == nil {
		attributes.Mode = int64(0o600)
	}
	if err := file.NewCopier(call.Host(), content, file.CopyGoal{Attributes: attributes}).File(ctx, path, false); err != nil {
		return err
	}
	for _, command := range value.AsList(a.CheckCmd) {
		argv, err := words.Split(value.Str(command))
		if err != nil {
			return fmt.Errorf("cannot split check_cmd into words: %w", err)
		}
		output, err := process.Run(ctx, process.Command{Argv: append(argv, path), Env: call.Env})
		if err != nil {
			return fmt.Errorf("check_cmd execution failed\n%w", err)
		}
		if output.ExitCode != 0 {
			reply := strings.TrimSpace(strings.TrimSpace(output.Stdout) + "\n" + output.Stderr)
			return errors.New(strings.TrimSpace("check_cmd execution failed\n" + reply))
		}
	}
	return nil
}

func (a *installArgs) keepBackup(ctx context.Context, call *module.Call) error {
	mode := a.Backup
	if mode == "" && call.Agent != nil {
		mode = call.Agent.Config().Text("backup_mode")
	}
	if mode != "minion" && mode != "both" || !managed.Peek(a.Name, true).IsRegular() {
		return nil
	}
	now := time.Now().In(call.Env.Zone())
	stamp := fmt.Sprintf("_%s_%06d_%d", now.Format("Mon_Jan_02_15:04:05"), now.Nanosecond()/1000, now.Year())
	backup := filepath.Join(source.CacheFolder(call, "file_backup"), filepath.Clean(a.Name)+stamp)
	if err := os.MkdirAll(filepath.Dir(backup), 0o700); err != nil {
		return err
	}
	_, err := file.Duplicate(ctx, call.Host(), managed.RealPath(a.Name), backup)
	return err
}

package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
)

type directoryArgs struct {
	nameArgs
	ownerArgs
	DirMode      any      `arg:"dir_mode" doc:"The permissions of folders, in octal."`
	Mode         any      `arg:"mode" doc:"The same as dir_mode."`
	FileMode     any      `arg:"file_mode" doc:"The permissions that recurse gives to files; dir_mode by default."`
	Recurse      []any    `arg:"recurse" doc:"What to give to all below it: user, group and mode. Also ignore_files, ignore_dirs and silent."`
	MaxDepth     *int     `arg:"max_depth" doc:"How many levels of folders recurse enters."`
	ChildrenOnly bool     `arg:"children_only" doc:"Leave the folder's own owner and mode alone."`
	Follow       bool     `arg:"follow_symlinks" doc:"Change what links lead to, rather than the links."`
	MakeDirs     bool     `arg:"makedirs" doc:"Create the folders above it."`
	Clean        bool     `arg:"clean" doc:"Remove all in it that no required file state names."`
	Exclude      []string `arg:"exclude_pat" doc:"What clean leaves: a glob, or E@ and a regular expression; or a list of those."`
	AllowSymlink bool     `arg:"allow_symlink" default:"true" doc:"Accept a link to a folder."`
	Force        bool     `arg:"force" doc:"Remove a file or link that is in the way."`
	BackupName   string   `arg:"backupname,path" doc:"Move what is in the way to this path."`
}

func (a *directoryArgs) recurses(what string) bool {
	return slices.ContainsFunc(a.Recurse, func(given any) bool { return given == what })
}

func (a *directoryArgs) validate() error {
	// `recurse: False` is common, and arrives as a list of that.
	a.Recurse = slices.DeleteFunc(slices.Clone(a.Recurse), func(given any) bool { return !value.Truthy(given) })
	for _, given := range a.Recurse {
		if !slices.Contains([]string{"user", "group", "mode", "ignore_files", "ignore_dirs", "silent"}, value.Str(given)) {
			return errors.New(`Types for "recurse" limited to "user", "group", "mode", "ignore_files", "ignore_dirs", "silent".`)
		}
	}
	switch {
	case a.recurses("ignore_files") && a.recurses("ignore_dirs"):
		return errors.New(`Must not specify "recurse" options "ignore_files" and "ignore_dirs" at the same time.`)
	case a.MaxDepth != nil && a.Clean:
		return errors.New("Cannot specify both max_depth and clean")
	}
	return nil
}

func directoryState(ctx context.Context, call *module.Call, args *directoryArgs) (*module.StateResult, error) {
	args.Name = cmp.Or(strings.TrimRight(args.Name, "/"), "/")
	if args.DirMode == nil {
		args.DirMode = args.Mode
	}
	if err := args.validate(); err != nil {
		return nil, err
	}
	wanted, err := args.with(call, args.DirMode)
	if err != nil {
		return nil, err
	}
	d := &directoryRun{directoryArgs: args, call: call, changes: value.NewDict(0)}
	comment, err := d.run(ctx, wanted)
	if err != nil {
		return &module.StateResult{Changes: d.changes}, err
	}
	if d.changes.Len() == 0 {
		return module.Unchanged("The directory %s is in the correct state", args.Name), nil
	}
	return call.Changes(d.changes, comment, d.forecast()), nil
}

// directoryRun is one run of file.directory.
type directoryRun struct {
	*directoryArgs
	call    *module.Call
	changes *value.Dict
}

func (d *directoryRun) run(ctx context.Context, wanted access) (comment string, err error) {
	cleared, err := d.clearTheWay(ctx)
	if err != nil {
		return "", err
	}
	if cleared || !isFolder(d.Name) {
		return "", d.create(ctx, wanted)
	}
	comment = fmt.Sprintf("Directory %s/* updated", d.Name)
	if !d.ChildrenOnly {
		comment = fmt.Sprintf("Directory %s updated", d.Name)
		if err := d.adjust(ctx, wanted, d.Name); err != nil {
			return "", err
		}
	}
	if err := d.recurse(ctx, wanted); err != nil || !d.Clean {
		return comment, err
	}
	removed, err := clean(ctx, d.call, d.Name, nil, d.Exclude)
	for _, path := range removed {
		d.changes.Set(path, value.DictOf("removed", "Removed due to clean"))
	}
	if len(removed) > 0 && !d.call.Check {
		d.changes.Set("removed", value.Strings(outermost(removed)))
		comment = "Files cleaned from directory " + d.Name
	}
	return comment, err
}

// clearTheWay removes or moves what has the folder's name and is no folder, and reports whether there was any.
func (d *directoryRun) clearTheWay(ctx context.Context) (bool, error) {
	found := managed.Peek(d.Name, false)
	if found == nil || isFolder(d.Name) && (d.AllowSymlink || !found.IsLink()) {
		return false, nil
	}
	what := "File"
	if found.IsLink() && !managed.Peek(d.Name, true).IsRegular() {
		what = "Symlink"
	}
	switch {
	case d.BackupName != "" && !d.Force && managed.Peek(d.BackupName, false) != nil:
		return false, fmt.Errorf("File exists where the backup target %s should go", d.BackupName)
	case d.BackupName != "":
		return true, moveOver(ctx, d.call, d.Name, d.BackupName)
	case !d.Force:
		return false, fmt.Errorf("Specified location %s exists and is a %s", d.Name, strings.ToLower(what))
	}
	if err := removePath(ctx, d.call, d.Name); err != nil {
		return false, err
	}
	d.changes.Set("forced", what+" was forcibly replaced")
	if d.call.Check {
		d.changes.Set("forced", what+" would be forcibly replaced")
	}
	return true, nil
}

func (d *directoryRun) create(ctx context.Context, wanted access) error {
	if !d.call.Check {
		if !d.MakeDirs && !isFolder(folderOf(d.Name)) {
			return fmt.Errorf("No directory to create %s in", d.Name)
		}
		if err := wanted.makeFolder(ctx, d.call, d.Name); err != nil {
			return err
		}
	}
	d.changes.Set(d.Name, value.DictOf("directory", "new"))
	return nil
}

func (d *directoryRun) adjust(ctx context.Context, wanted access, path string) error {
	changes, err := wanted.apply(ctx, d.call, path, d.Follow)
	if err != nil || changes.Len() == 0 {
		return err
	}
	if d.recurses("silent") {
		d.changes.Set("recursion", "Changes silenced")
	} else {
		d.changes.Set(path, changes)
	}
	if !d.call.Check {
		d.changes.Update(changes)
	}
	return nil
}

func (d *directoryRun) recurse(ctx context.Context, wanted access) error {
	var owners ownerArgs
	if d.recurses("user") {
		owners.User = wanted.User
	}
	if d.recurses("group") {
		owners.Group = wanted.Group
	}
	var folderMode, fileMode any
	if d.recurses("mode") {
		folderMode, fileMode = d.DirMode, d.FileMode
		if fileMode == nil {
			fileMode = folderMode
		}
	}
	if owners.User == nil && owners.Group == nil && fileMode == nil {
		return nil
	}
	folders, err := owners.with(d.call, folderMode)
	if err != nil {
		return err
	}
	files, err := folders.withMode(fileMode)
	if err != nil {
		return err
	}
	return d.adjustBelow(ctx, d.Name, 0, folders, files)
}

func (d *directoryRun) adjustBelow(ctx context.Context, folder string, depth int, folders, files access) error {
	entries, err := os.ReadDir(folder)
	if err != nil || ctx.Err() != nil {
		return cmp.Or(context.Cause(ctx), managed.Failure("list", folder, err))
	}
	var below []string
	for _, entry := range entries {
		path := file.Join(folder, entry.Name())
		wanted, ignored := files, d.recurses("ignore_files")
		if entry.IsDir() || entry.Type() == os.ModeSymlink && isFolder(path) {
			if d.MaxDepth != nil && depth >= *d.MaxDepth {
				continue
			}
			wanted, ignored = folders, d.recurses("ignore_dirs")
		}
		if entry.IsDir() {
			below = append(below, path)
		}
		if ignored || d.Follow && managed.Peek(path, true) == nil {
			continue
		}
		// A running service may delete a file between the listing and its turn.
		if err := d.adjust(ctx, wanted, path); err != nil && !managed.IsMissing(err) {
			return err
		}
	}
	for _, path := range below {
		if err := d.adjustBelow(ctx, path, depth+1, folders, files); err != nil && !managed.IsMissing(err) {
			return err
		}
	}
	return nil
}

// forecast is the comment of a dry run.
func (d *directoryRun) forecast() string {
	var text strings.Builder
	text.WriteString("The following files will be changed:\n")
	for path := range d.changes.Fields() {
		for property, v := range d.changes.Dict(path).Fields() {
			fmt.Fprintf(&text, "%s: %s - %s\n", path, property, value.Str(v))
		}
	}
	return text.String()
}

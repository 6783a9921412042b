package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/source"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/resource/file/managed"
)

type recurseArgs struct {
	nameArgs
	ownerArgs
	templateArgs
	Sources      []string    `arg:"source,required" doc:"A folder of file_roots, or a list of which the first that exists is used."`
	Template     any         `arg:"template" doc:"The engine that renders each file: jinja."`
	DirMode      any         `arg:"dir_mode" doc:"The permissions of folders, in octal."`
	FileMode     any         `arg:"file_mode" doc:"The permissions of files; or keep, for those of the source."`
	SymMode      any         `arg:"sym_mode" doc:"Has no effect: a link has no permissions."`
	Clean        bool        `arg:"clean" doc:"Remove all in it that is not in the source, and that no required file state names."`
	Include      []string    `arg:"include_pat" doc:"What to copy: a glob, or E@ and a regular expression; or a list of those."`
	Exclude      []string    `arg:"exclude_pat" doc:"What neither to copy nor to clean."`
	MaxDepth     *int        `arg:"maxdepth" doc:"How many levels of folders to enter."`
	IncludeEmpty bool        `arg:"include_empty" doc:"Create the folders that have no files too."`
	KeepLinks    bool        `arg:"keep_symlinks" doc:"Copy links as links."`
	ForceLinks   bool        `arg:"force_symlinks" doc:"Remove what is in the way of such a link."`
	Replace      bool        `arg:"replace" default:"true" doc:"Change the content of files that exist."`
	Backup       string      `arg:"backup" doc:"As for file.managed."`
	ShowChanges  bool        `arg:"show_changes" default:"true" doc:"Show how the content differs."`
	ShowDiff     bool        `arg:"show_diff" default:"true" doc:"The older name of show_changes."`
	Follow       bool        `arg:"follow_symlinks" default:"true" doc:"Write to what a link leads to, rather than in its place."`
	Others       *value.Dict `arg:"*" doc:"Any other argument is a variable for the templates."`
}

// recursion is one run of file.recurse.
type recursion struct {
	*recurseArgs
	call     *module.Call
	dir, env string
	// seen has the paths that belong in the folder.
	seen     map[string]bool
	changes  *value.Dict
	comments []string
	failed   bool
}

func recurseState(ctx context.Context, call *module.Call, args *recurseArgs) (*module.StateResult, error) {
	if args.Others.Has("mode") {
		return nil, errors.New("'mode' is not allowed in 'file.recurse'. Please use 'file_mode' and 'dir_mode'.")
	}
	args.Name = filepath.Clean(args.Name)
	isNew := managed.Peek(args.Name, true) == nil
	if !isNew && !isFolder(args.Name) {
		return nil, fmt.Errorf("The path %s exists and is not a directory", args.Name)
	}
	_, err := args.with(call, args.DirMode)
	if err != nil {
		return nil, err
	}
	r := &recursion{recurseArgs: args, call: call, seen: map[string]bool{}, changes: value.NewDict(0)}
	entries, err := r.list(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.copyAll(ctx, entries); err != nil {
		return &module.StateResult{Changes: r.changes}, err
	}
	if isNew && !call.Check && r.changes.Len() > 1 { // Salt does not mention it
		r.changes.Delete(args.Name)
	}
	comment := strings.Join(r.comments, "\n\n")
	switch {
	case r.failed:
		return &module.StateResult{Verdict: module.Failed, Changes: r.changes, Comment: comment}, nil
	case r.changes.Len() == 0:
		return module.Unchanged("The directory %s is in the correct state", args.Name), nil
	}
	return call.Changes(r.changes, "Recursively updated "+args.Name, comment), nil
}

// list chooses the source, and returns what is to be copied of it.
func (r *recursion) list(ctx context.Context) ([]wire.File, error) {
	for _, address := range r.Sources {
		if !strings.HasPrefix(address, "salt://") {
			return nil, fmt.Errorf("Invalid source '%s' (must be a salt:// URI)", address)
		}
	}
	for _, address := range r.Sources {
		r.dir, r.env = source.Served(r.call, address, "")
		entries, exists, err := servedTree(ctx, r.call, r.env, r.dir, !r.KeepLinks)
		if err != nil {
			return nil, err
		}
		if exists {
			return selectEntries(entries, r.Include, r.Exclude, r.MaxDepth)
		}
	}
	return nil, fmt.Errorf("Recurse failed: %w", source.ErrNoneFound)
}

func (r *recursion) copyAll(ctx context.Context, entries []wire.File) error {
	if err := r.needFolder(ctx, r.Name); err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(r.Name, entry.Name)
		if entry.Kind == wire.Folder && !r.IncludeEmpty {
			continue
		}
		result, err := r.copy(ctx, entry, path)
		r.seen[path] = true
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		r.record(path, result, err)
	}
	// What failed to arrive may be the successor of something that would be removed.
	if !r.Clean || r.failed || !isFolder(r.Name) {
		return nil
	}
	removed, err := clean(ctx, r.call, r.Name, r.seen, r.Exclude)
	if len(removed) > 0 {
		r.changes.Set("removed", value.Strings(outermost(removed)))
		r.comments = append(r.comments, "#### removed ####\n"+strings.Join(outermost(removed), "\n"))
	}
	return err
}

func (r *recursion) record(path string, result *module.StateResult, err error) {
	if err != nil {
		r.failed = true
		r.comments = append(r.comments, fmt.Sprintf("#### %s ####\n%s", path, err))
	} else if result != nil && result.Changes.Len() > 0 {
		r.changes.Set(path, result.Changes)
		if r.call.Check {
			r.comments = append(r.comments, fmt.Sprintf("#### %s ####\n%s", path, result.Comment))
		}
	}
}

// needFolder brings a folder, and those between it and the top, into line. It does so once.
func (r *recursion) needFolder(ctx context.Context, path string) error {
	if r.seen[path] {
		return nil
	}
	if path != r.Name {
		if err := r.needFolder(ctx, filepath.Dir(path)); err != nil {
			return err
		}
	}
	args := &directoryArgs{nameArgs: nameArgs{path}, ownerArgs: r.ownerArgs, DirMode: r.DirMode, MakeDirs: true, AllowSymlink: true}
	args.Force = r.Clean && !isFolder(path)
	result, err := directoryState(ctx, r.call, args)
	if err != nil {
		return err
	}
	r.seen[path] = true
	r.record(path, result, nil)
	return nil
}

func (r *recursion) copy(ctx context.Context, entry wire.File, path string) (*module.StateResult, error) {
	if entry.Kind == wire.Folder {
		return nil, r.needFolder(ctx, path)
	}
	if err := r.needFolder(ctx, filepath.Dir(path)); err != nil {
		return nil, err
	}
	if entry.Kind == wire.Link && r.KeepLinks {
		link := linkStateArgs{nameArgs: nameArgs{path}, ownerArgs: r.ownerArgs, Target: entry.Target, Force: r.ForceLinks}
		return symlinkState(ctx, r.call, &symlinkStateArgs{linkStateArgs: link})
	}
	if entry.Kind == wire.Link {
		r.call.Warn("salt://%s is a link to nothing within file_roots, and was not copied", filepath.Join(r.dir, entry.Name))
		return nil, nil
	}
	if r.Clean && r.Replace && managed.Peek(path, false).IsFolder() {
		if err := removePath(ctx, r.call, path); err != nil || r.call.Check {
			return r.call.Changes(value.DictOf("diff", "Replaced directory with a file"), "", "The directory is set to be replaced"), err
		}
	}
	args := &managedArgs{templateArgs: r.templateArgs, Template: r.Template, Replace: r.Replace, Others: r.Others}
	args.installArgs = installArgs{
		nameArgs: nameArgs{path}, ownerArgs: r.ownerArgs, Mode: r.FileMode, Create: true,
		Backup: r.Backup, ShowChanges: r.ShowChanges, ShowDiff: r.ShowDiff, Follow: r.Follow,
	}
	if isKeep(r.FileMode) {
		args.Mode = fourDigits(entry.Mode)
	}
	args.Source, args.KeepSource = "salt://"+filepath.Join(r.dir, entry.Name), true
	if r.env != r.call.State.Env {
		args.Source = fmt.Sprintf("%s?saltenv=%s", args.Source, r.env)
	}
	return managedState(ctx, r.call, args)
}

package file

import (
	"context"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource"
	"example.com/drover/internal/resource/file"
	"example.com/drover/internal/resource/file/managed"
)

const noEdit = "No changes needed to be made"

// textOf reads a file that a state is to edit.
func textOf(path string) (string, error) {
	if managed.Peek(path, true) == nil {
		return "", fmt.Errorf("%s: file not found", path)
	}
	return contentOf(path)
}

func rewrite(ctx context.Context, call *module.Call, path, old, edited, backup string) error {
	_, err := orInPlace(path, func(inPlace bool) (resource.Changes, error) {
		return file.Rewrite(ctx, call.Host(), file.Edit{Path: path, Old: &old, New: edited, Backup: backup, UnsafeWrites: inPlace})
	})
	return err
}

type backupArgs struct {
	Backup any `arg:"backup" doc:"The ending of a copy of the old content, .bak by default; or false for none."`
}

// backupOf is empty if no backup is wanted.
func (a backupArgs) backupOf(call *module.Call, path string) string {
	switch {
	case !call.Given("backup") || a.Backup == true:
		return path + ".bak"
	case !value.Truthy(a.Backup):
		return ""
	}
	return path + value.Str(a.Backup)
}

type showArgs struct {
	ShowChanges bool `arg:"show_changes" default:"true" doc:"Show how the content differs."`
}

// shown is the difference, or only whether there is one.
func (a showArgs) shown(old, edited string) any {
	if !a.ShowChanges {
		return old != edited
	}
	return textDiff(old, edited)
}

// finishEdit stores a file's new text, if it is new, and gives the state's result.
func (a showArgs) finishEdit(ctx context.Context, call *module.Call, path, old, edited, backup string) (*module.StateResult, error) {
	if edited == old {
		return module.Unchanged(noEdit), nil
	}
	if err := rewrite(ctx, call, path, old, edited, backup); err != nil {
		return nil, err
	}
	return call.Changes(value.DictOf("diff", a.shown(old, edited)), "Changes were made", "Changes would be made"), nil
}

type replaceStateArgs struct {
	nameArgs
	expressionArgs
	substitutionArgs
	backupArgs
	showArgs
}

func replaceState(ctx context.Context, call *module.Call, args *replaceStateArgs) (*module.StateResult, error) {
	if args.IgnoreMissing && managed.Peek(args.Name, true) == nil {
		return module.Unchanged(noEdit), nil
	}
	old, err := textOf(args.Name)
	if err != nil {
		return nil, err
	}
	edited, err := args.substitute(&args.expressionArgs, old)
	if err != nil {
		return nil, err
	}
	result, err := args.finishEdit(ctx, call, args.Name, old, edited, args.backupOf(call, args.Name))
	if err == nil {
		result.Comment = strings.Replace(result.Comment, "would be", "would have been", 1)
	}
	return result, err
}

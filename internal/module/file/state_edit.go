package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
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

type lineStateArgs struct {
	nameArgs
	ownerArgs
	lineEditArgs
	showArgs
	Create   bool `arg:"create" doc:"Create the file if it is missing."`
	FileMode any  `arg:"file_mode" doc:"The file's permissions, in octal."`
}

func lineState(ctx context.Context, call *module.Call, args *lineStateArgs) (*module.StateResult, error) {
	wanted, err := args.with(call, args.FileMode)
	if err != nil {
		return nil, err
	}
	isNew, old := args.Create && managed.Peek(args.Name, true) == nil, ""
	if !isNew {
		old, err = textOf(args.Name)
		if err != nil {
			return nil, err
		}
	}
	lines, err := args.edit(slices.Collect(strings.Lines(old)))
	if err != nil {
		return nil, err
	}
	changes, err := ensure(ctx, call, args.Name, file.Goal{Kind: file.AnyKind, Follow: true, Attributes: wanted.attributes})
	if err != nil {
		return nil, err
	}
	edited, others := strings.Join(lines, ""), wanted.describe(changes)
	if isNew {
		others.Set("new", args.Name)
	}
	if edited == old && others.Len() > 0 {
		return call.Changes(others, "Changes were made", "Changes would be made"), nil
	}
	return args.finishEdit(ctx, call, args.Name, old, edited, args.backupOf(args.Name))
}

type blockStateArgs struct {
	nameArgs
	blockArgs
	sourcesArgs
}

func blockState(ctx context.Context, call *module.Call, args *blockStateArgs) (*module.StateResult, error) {
	old, err := textOf(args.Name)
	if err != nil {
		return nil, err
	}
	for _, chunk := range accumulatorsOf(call, args.Name).chunksFor(call.State.ID) {
		if args.Content != "" {
			args.Content += "\n"
		}
		args.Content += value.Str(chunk)
	}
	texts, err := args.texts(ctx, call, args.Name)
	if err != nil {
		return nil, err
	}
	args.Content += strings.Join(texts, "")
	edited, err := args.edit(old)
	if err != nil {
		return nil, fmt.Errorf("Encountered error managing block: %w", err)
	}
	return args.finishEdit(ctx, call, args.Name, old, edited, args.backupOf(call, args.Name))
}

type uncommentStateArgs struct {
	nameArgs
	commentArgs
}

type commentStateArgs struct {
	uncommentStateArgs
	IgnoreMissing bool `arg:"ignore_missing" doc:"Succeed if no line matches."`
}

// toggle returns no result if there is no line to change. The text is then the file's.
func (a *uncommentStateArgs) toggle(ctx context.Context, call *module.Call, comments bool, verb string) (*module.StateResult, string, error) {
	old, err := textOf(a.Name)
	if err != nil {
		return nil, "", err
	}
	edited, err := a.edit(old, comments)
	if err != nil || edited == old {
		return nil, old, err
	}
	if err := rewrite(ctx, call, a.Name, old, edited, a.backupOf(call, a.Name)); err != nil {
		return nil, "", err
	}
	changes := value.DictOf("diff", textDiff(old, edited))
	if call.Check {
		changes = value.DictOf(a.Name, "updated")
	}
	return call.Changes(changes, verb+" lines successfully", "File "+a.Name+" is set to be updated"), "", nil
}

func commentState(ctx context.Context, call *module.Call, args *commentStateArgs) (*module.StateResult, error) {
	result, text, err := args.toggle(ctx, call, true, "Commented")
	if result != nil || err != nil {
		return result, err
	}
	if done, err := args.matchesAfter(".*"+pyre.Escape(args.Char), text); done || err != nil {
		return module.Unchanged("Pattern already commented"), err
	}
	inMidLine, err := args.matchesAfter(`(?!\s*`+pyre.Escape(args.Char)+").+", text)
	switch {
	case err != nil:
		return nil, err
	case inMidLine && !strings.HasPrefix(args.Regex, "^"):
		return nil, errors.New("Expected commented lines not found: regex must match from the start of a line")
	case args.IgnoreMissing:
		return module.Unchanged("Pattern not found and ignore_missing set to True"), nil
	}
	return nil, fmt.Errorf("%s: Pattern not found", strings.TrimRight(strings.TrimLeft(args.Regex, "^"), "$"))
}

func uncommentState(ctx context.Context, call *module.Call, args *uncommentStateArgs) (*module.StateResult, error) {
	result, text, err := args.toggle(ctx, call, false, "Uncommented")
	if result != nil || err != nil {
		return result, err
	}
	if done, err := args.matchesAfter(`[ \t]*`, text); done || err != nil {
		return module.Unchanged("Pattern already uncommented"), err
	}
	return nil, fmt.Errorf("%s: Pattern not found", args.Regex)
}

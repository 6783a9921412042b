package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/lang/linediff"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file"
)

// maxDiffedLines bounds the lines that are compared, which can take quadratic time.
const maxDiffedLines = 5000

type substitutionArgs struct {
	Replacement string  `arg:"repl,required" doc:"What replaces a match; \\1 is its first group."`
	Count       int     `arg:"count" doc:"The most matches to replace; 0 is all."`
	Append      bool    `arg:"append_if_not_found" doc:"If nothing matches, add a line at the end, unless the file has it."`
	Prepend     bool    `arg:"prepend_if_not_found" doc:"The same, at the start."`
	NotFound    *string `arg:"not_found_content" doc:"The line to add; repl by default."`
	Literal     bool    `arg:"backslash_literal" doc:"Take the backslashes in repl as they are."`
}

type replaceArgs struct {
	patternArgs
	substitutionArgs
	backupArgs
	DryRun      bool `arg:"dry_run" doc:"Change nothing."`
	SearchOnly  bool `arg:"search_only" doc:"Only return whether anything matches."`
	ShowChanges bool `arg:"show_changes" default:"true" doc:"Return the difference, rather than whether there is one."`
	inPlace
}

func replace(ctx context.Context, call *module.Call, args *replaceArgs) (any, error) {
	if args.SearchOnly || args.ignores() {
		return search(ctx, call, &searchArgs{patternArgs: args.patternArgs})
	}
	old, err := contentOf(args.Path)
	if err != nil {
		return nil, err
	}
	edited, err := args.substitute(&args.expressionArgs, old)
	if err != nil {
		return nil, err
	}
	var reply any = edited != old
	if args.ShowChanges {
		reply = difference(old, edited)
	}
	if edited == old || args.DryRun {
		return unchanged(reply)
	}
	return args.store(ctx, call, file.Edit{Path: args.Path, Old: &old, New: edited, Backup: args.backupOf(call, args.Path)}, reply)
}

func (a *substitutionArgs) substitute(expression *expressionArgs, old string) (string, error) {
	if a.Append && a.Prepend {
		return "", errors.New("Only one of append and prepend_if_not_found is permitted")
	}
	if a.Count < 0 {
		return "", fmt.Errorf("count must not be negative, and is %d", a.Count)
	}
	pattern, err := expression.compile(0)
	if err != nil {
		return "", err
	}
	replacement := a.Replacement
	if a.Literal {
		replacement = strings.ReplaceAll(replacement, `\`, `\\`)
	}
	edited, matches, err := pattern.Sub(old, replacement, a.Count)
	if err != nil || matches > 0 || !a.Append && !a.Prepend {
		return edited, err
	}
	line := a.Replacement
	if a.NotFound != nil {
		line = *a.NotFound
	}
	switch {
	case strings.Contains("\n"+strings.ReplaceAll(old, "\r\n", "\n")+"\n", "\n"+line+"\n"):
		return old, nil
	case a.Prepend:
		return line + "\n" + old, nil
	case old != "" && !strings.HasSuffix(old, "\n"):
		old += "\n"
	}
	return old + line + "\n", nil
}

func difference(old, edited string) string {
	if old == edited {
		return ""
	}
	if max(lineCount(old), lineCount(edited)) > maxDiffedLines {
		return fmt.Sprintf("The file has changed; no difference is shown for more than %d lines.", maxDiffedLines)
	}
	return "--- \n+++ \n" + linediff.Unified(old, edited, 3)
}

func lineCount(text string) int { return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1 }

package file

import (
	"context"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file"
)

type commentArgs struct {
	Regex string `arg:"regex,required" doc:"What the lines begin with, apart from the comment character: a regular expression."`
	Char  string `arg:"char" default:"#" doc:"What begins a comment."`
	backupArgs
}

// matchesAfter reports whether a line of text has the regular expression right after what prefix matches.
func (a *commentArgs) matchesAfter(prefix, text string) (bool, error) {
	pattern, err := a.after(prefix)
	if err != nil {
		return false, err
	}
	for line := range strings.Lines(text) {
		if found, err := pattern.Match(strings.TrimRight(line, "\r\n")); found != nil || err != nil {
			return found != nil, err
		}
	}
	return false, nil
}

func (a *commentArgs) after(prefix string) (*pyre.Regexp, error) {
	return compile("regex", prefix+"(?:"+strings.TrimLeft(a.Regex, "^")+")", 0)
}

// edit comments or uncomments the lines that match.
func (a *commentArgs) edit(text string, comments bool) (string, error) {
	prefix := `[ \t]*` + pyre.Escape(a.Char) + `[ \t]*`
	if comments {
		prefix = `(?![ \t]*` + pyre.Escape(a.Char) + `)`
	}
	pattern, err := a.after(prefix)
	if err != nil {
		return "", err
	}
	var edited strings.Builder
	for line := range strings.Lines(text) {
		found, err := pattern.Match(strings.TrimRight(line, "\r\n"))
		switch {
		case err != nil:
			return "", err
		case found != nil && comments:
			line = a.Char + line
		case found != nil:
			line = strings.Replace(line, a.Char, "", 1)
		}
		edited.WriteString(line)
	}
	return edited.String(), nil
}

type commentFunctionArgs struct {
	pathArgs
	commentArgs
	inPlace
}

type commentLineArgs struct {
	commentFunctionArgs
	Comments bool `arg:"cmnt" default:"true" doc:"Comment the lines, rather than uncomment them."`
}

func commenting(comments bool) func(context.Context, *module.Call, *commentFunctionArgs) (any, error) {
	return func(ctx context.Context, call *module.Call, args *commentFunctionArgs) (any, error) {
		return commentLine(ctx, call, &commentLineArgs{*args, comments})
	}
}

func commentLine(ctx context.Context, call *module.Call, args *commentLineArgs) (any, error) {
	old, err := contentOf(args.Path)
	if err != nil {
		return nil, err
	}
	edited, err := args.edit(old, args.Comments)
	if err != nil {
		return nil, err
	}
	if edited == old {
		return unchanged(false)
	}
	return args.store(ctx, call, file.Edit{Path: args.Path, Old: &old, New: edited, Backup: args.backupOf(call, args.Path)}, textDiff(old, edited))
}

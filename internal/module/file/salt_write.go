package file

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"example.com/drover/internal/resource/file"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

func writeFunctions() []*module.Module {
	return []*module.Module{
		module.Function("file.write path _args", "Replace a file's content with some lines.", write),
		module.Function("file.append path _args", "Add lines to the end of a file.", appendLines),
		module.Function("file.prepend path _args", "Add lines to the start of a file.", prepend),
		module.Function("file.line path content match mode location before after show_changes backup quiet indent",
			"Replace, delete or insert one line of a file, and return the difference.", editLine),
		module.Function("file.replace path pattern repl count flags",
			"Replace what a regular expression matches in a file, and return the difference.", replace),
		module.Function("file.blockreplace path marker_start marker_end content append_if_not_found prepend_if_not_found backup dry_run "+
			"show_changes append_newline insert_before_match insert_after_match",
			"Replace the text between two markers in a file, and return the difference.", blockReplace),
		module.Function("file.comment path regex char backup", "Comment out lines of a file, and return the difference.", commenting(true)),
		module.Function("file.uncomment path regex char backup", "Uncomment lines of a file, and return the difference.", commenting(false)),
		module.Function("file.comment_line path regex char cmnt backup", "Do either of those.", commentLine),
	}
}

type linesArgs struct {
	pathArgs
	Lines []string `arg:"_args" doc:"The lines."`
	Named any      `arg:"args" doc:"The lines, as a list or as one line, in place of the words."`
}

func (a *linesArgs) text() (text string, count int) {
	lines, isList := value.Items(a.Named)
	switch {
	case a.Named == nil:
		lines = value.Strings(a.Lines).Items
	case !isList:
		lines = []any{a.Named}
	}
	var joined strings.Builder
	for _, line := range lines {
		joined.WriteString(value.Str(line) + "\n")
	}
	return joined.String(), len(lines)
}

type inPlace struct {
	UnsafeWrites bool `arg:"unsafe_writes" doc:"Write into the file itself where it cannot be replaced, as with one mounted into a container."`
}

// store writes an edit to the file, and returns reply as the function's value.
func (p inPlace) store(ctx context.Context, call *module.Call, edit file.Edit, reply any) (any, error) {
	edit.UnsafeWrites = p.UnsafeWrites
	changes, err := file.Rewrite(ctx, call.Host(), edit)
	return returning(reply, changes, err)
}

type rewriteArgs struct {
	linesArgs
	inPlace
}

func write(ctx context.Context, call *module.Call, args *rewriteArgs) (any, error) {
	text, count := args.text()
	reply := fmt.Sprintf(`Wrote %d lines to "%s"`, count, args.Path)
	edit := file.Edit{Path: args.Path, New: text}
	if status := managed.Peek(args.Path, true); status.IsRegular() && status.Size == int64(len(text)) {
		if old, err := contentOf(args.Path); err == nil {
			edit.Old = &old
		}
	}
	return args.store(ctx, call, edit, reply)
}

func appendLines(_ context.Context, call *module.Call, args *linesArgs) (any, error) {
	text, count := args.text()
	reply := fmt.Sprintf(`Wrote %d lines to "%s"`, count, args.Path)
	if count == 0 {
		return unchanged(reply)
	}
	if endsInMidLine(args.Path) {
		text = "\n" + text
	}
	changes, err := file.Append(call.Host(), args.Path, text)
	return returning(reply, changes, err)
}

func endsInMidLine(path string) bool {
	status := managed.Peek(path, true)
	if !status.IsRegular() || status.Size == 0 {
		return false
	}
	content, err := os.Open(path)
	if err != nil {
		return false
	}
	defer content.Close()
	last, _ := io.ReadAll(io.NewSectionReader(content, status.Size-1, 1))
	return len(last) == 1 && last[0] != '\n'
}

func prepend(ctx context.Context, call *module.Call, args *rewriteArgs) (any, error) {
	text, count := args.text()
	reply := fmt.Sprintf(`Prepended %d lines to "%s"`, count, args.Path)
	if count == 0 {
		return unchanged(reply)
	}
	edit := file.Edit{Path: args.Path, New: text}
	if managed.Peek(args.Path, true) != nil {
		old, err := contentOf(args.Path)
		if err != nil {
			return nil, err
		}
		edit.Old, edit.New = &old, text+old
	}
	return args.store(ctx, call, edit, reply)
}

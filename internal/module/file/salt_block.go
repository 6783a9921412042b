package file

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file"
)

type blockArgs struct {
	Start   string `arg:"marker_start" default:"#-- start managed zone --" doc:"What is in the line before the block."`
	End     string `arg:"marker_end" default:"#-- end managed zone --" doc:"What follows the block."`
	Content string `arg:"content" doc:"The text of the block."`
	Newline *bool  `arg:"append_newline" doc:"Whether to add a newline to the content. The state adds one only if it has none."`
	Append  bool   `arg:"append_if_not_found" doc:"If the markers are missing, add the block at the end."`
	Prepend bool   `arg:"prepend_if_not_found" doc:"The same, at the start."`
	Before  string `arg:"insert_before_match" doc:"The same, before the first line that this regular expression matches."`
	After   string `arg:"insert_after_match" doc:"The same, after that line."`
	backupArgs
	showArgs
}

// edit replaces what is between each pair of markers, or adds a block.
func (a *blockArgs) edit(old string) (string, error) {
	places := slices.DeleteFunc([]bool{a.Append, a.Prepend, a.Before != "", a.After != ""}, func(given bool) bool { return !given })
	if len(places) > 1 {
		return "", errors.New("Only one of append_if_not_found, prepend_if_not_found, insert_before_match, and insert_after_match is permitted")
	}
	if a.Start == "" || a.End == "" {
		return "", errors.New("marker_start and marker_end must not be empty")
	}
	lines := slices.Collect(strings.Lines(old))
	ending := lineEnding(old)
	content := strings.ReplaceAll(a.Content, "\r\n", "\n")
	if a.Newline == nil && !strings.HasSuffix(content, "\n") || a.Newline != nil && *a.Newline {
		content += "\n"
	}
	content = strings.ReplaceAll(content, "\n", ending)

	var edited strings.Builder
	inBlock, found := false, false
	for _, line := range lines {
		if !inBlock {
			edited.WriteString(line)
			inBlock = strings.Contains(line, a.Start)
		} else if end := strings.Index(line, a.End); end >= 0 {
			edited.WriteString(content + line[end:])
			inBlock, found = false, true
		}
	}
	switch {
	case inBlock:
		return "", errors.New("Unterminated marked block. End of file reached before marker_end.")
	case found:
		return edited.String(), nil
	}
	return a.insert(lines, a.Start+ending+content+a.End+ending, ending)
}

// lineEnding is that of a text's first line.
func lineEnding(text string) string {
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

func (a *blockArgs) insert(lines []string, block, ending string) (string, error) {
	found, err := matching(lines, cmp.Or(a.Before, a.After))
	index := 0
	switch {
	case err != nil:
		return "", err
	case a.Prepend:
	case a.Append:
		index = len(lines)
	case len(found) == 0:
		return "", errors.New("Cannot edit marked block. Markers were not found in file.")
	case a.Before != "":
		index = found[0]
	default:
		index = found[0] + 1
	}
	if index > 0 && !strings.HasSuffix(lines[index-1], "\n") {
		block = ending + block
	}
	return strings.Join(slices.Insert(lines, index, block), ""), nil
}

type blockReplaceArgs struct {
	pathArgs
	blockArgs
	DryRun bool `arg:"dry_run" doc:"Change nothing."`
	inPlace
}

func blockReplace(ctx context.Context, call *module.Call, args *blockReplaceArgs) (any, error) {
	old, err := contentOf(args.Path)
	if err != nil {
		return nil, err
	}
	if !call.Given("append_newline") {
		args.Newline = new(false)
	}
	edited, err := args.edit(old)
	if err != nil {
		return nil, err
	}
	if args.DryRun {
		return unchanged(args.shown(old, edited))
	}
	return args.store(ctx, call, file.Edit{Path: args.Path, Old: &old, New: edited, Backup: args.backupOf(call, args.Path)}, args.shown(old, edited))
}

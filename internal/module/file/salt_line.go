package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/resource/file"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/module"
	"example.com/drover/internal/resource/file/managed"
)

type lineEditArgs struct {
	Content  *string `arg:"content" doc:"The line. Only delete needs none."`
	Match    string  `arg:"match" doc:"A regular expression or a part of the line to replace or delete; content by default."`
	Mode     string  `arg:"mode,required" doc:"replace the first line that matches; delete it and its copies; insert a line; or ensure that it stands at a place."`
	Location string  `arg:"location" choices:"start,end" doc:"Where to insert, in place of before and after."`
	Before   string  `arg:"before" doc:"What matches the one line that is to follow it."`
	After    string  `arg:"after" doc:"What matches the one line that it is to follow."`
	Backup   bool    `arg:"backup" doc:"Keep a copy of the old content, whose name ends in the time."`
	Quiet    bool    `arg:"quiet" doc:"Return false if the file is missing."`
	Indent   bool    `arg:"indent" default:"true" doc:"Indent the line as the one that it replaces or stands beside."`
}

type lineArgs struct {
	pathArgs
	lineEditArgs
	ShowChanges bool `arg:"show_changes" default:"true" doc:"Return the difference, rather than whether there is one."`
	inPlace
}

func editLine(ctx context.Context, call *module.Call, args *lineArgs) (any, error) {
	if args.Quiet && !managed.Peek(args.Path, true).IsRegular() {
		return unchanged(false)
	}
	old, err := contentOf(args.Path)
	if err != nil {
		return nil, err
	}
	lines, err := args.edit(slices.Collect(strings.Lines(old)))
	if err != nil {
		return nil, err
	}
	edited := strings.Join(lines, "")
	if edited == old {
		return unchanged(false)
	}
	var reply any = true
	if args.ShowChanges {
		reply = difference(old, edited)
	}
	return args.store(ctx, call, file.Edit{Path: args.Path, Old: &old, New: edited, Backup: args.backupOf(args.Path)}, reply)
}

// backupOf is empty if no backup is wanted.
func (a *lineEditArgs) backupOf(path string) string {
	if !a.Backup {
		return ""
	}
	return managed.RealPath(path) + time.Now().Format(".2006-01-02-15-04-05")
}

// edit applies the mode to lines, which include their endings. It may modify the slice.
func (a *lineEditArgs) edit(lines []string) ([]string, error) {
	mode := strings.ToLower(a.Mode)
	switch {
	case !slices.Contains([]string{"replace", "delete", "insert", "ensure"}, mode):
		return nil, fmt.Errorf("Unknown mode: %s. There are replace, delete, insert and ensure", a.Mode)
	case a.Content == nil && mode != "delete":
		return nil, errors.New("Content can only be empty if mode is delete")
	case mode == "replace" || mode == "delete":
		return a.editMatch(lines, mode == "delete")
	case mode == "insert" && a.Location == "start":
		return insertAt(lines, 0, a.text("")), nil
	case mode == "insert" && a.Location == "end":
		return insertAt(lines, len(lines), a.text("")), nil
	}
	after, err := onlyMatch(lines, "after", a.After)
	if err != nil {
		return nil, err
	}
	before, err := onlyMatch(lines, "before", a.Before)
	if err != nil {
		return nil, err
	}
	return a.place(lines, after, before, mode == "ensure")
}

func (a *lineEditArgs) editMatch(lines []string, deletes bool) ([]string, error) {
	pattern := a.Match
	if pattern+a.Before+a.After == "" && a.Content != nil {
		pattern = *a.Content
	}
	found, err := matching(lines, pattern)
	if len(found) == 0 {
		return lines, err
	}
	first := lines[found[0]]
	if deletes {
		return slices.DeleteFunc(lines, func(line string) bool { return line == first }), nil
	}
	lines[found[0]] = a.text(first) + endingOf(first)
	return lines, nil
}

// place puts the content beside the lines at two indexes, either of which may be -1.
func (a *lineEditArgs) place(lines []string, after, before int, ensures bool) ([]string, error) {
	at := func(i int) string {
		if i < 0 || i >= len(lines) {
			return ""
		}
		return lines[i]
	}
	// neighbour is where the content may stand already, and model is the line that it is indented as.
	index, neighbour, model := before, before-1, before
	switch {
	case after < 0 && before < 0:
		return nil, errors.New("neither before nor after matches a line, so there is no telling where the content goes")
	case before < 0:
		index, neighbour, model = after+1, after+1, after
	case after < 0 && ensures:
		model = before - 1
	case after < 0:
	case !ensures:
		neighbour = -1
	case before == after+2:
		lines[after+1] = a.text(lines[after]) + endingOf(lines[after+1])
		return lines, nil
	case before == after+1:
		neighbour, model = -1, after
	default:
		return nil, errors.New("Found more than one line between boundaries before and after, or they are the wrong way round")
	}
	text := a.text(at(model))
	if present := strings.TrimRight(at(neighbour), "\r\n"); at(neighbour) != "" && (present == text || present == a.text("")) {
		return lines, nil
	}
	return insertAt(lines, index, text), nil
}

// text returns the content without an ending, indented as model is.
func (a *lineEditArgs) text(model string) string {
	if !a.Indent || model == "" {
		return strings.TrimRight(*a.Content, " \t\r\n")
	}
	return model[:len(model)-len(strings.TrimLeft(model, " \t"))] + strings.TrimSpace(*a.Content)
}

func endingOf(line string) string { return line[len(strings.TrimRight(line, "\r\n")):] }

// insertAt inserts text as a line, with the ending that the file's lines have. If the file has no
// final newline, none is added.
func insertAt(lines []string, index int, text string) []string {
	ending := "\n"
	if len(lines) > 0 && strings.HasSuffix(lines[0], "\r\n") {
		ending = "\r\n"
	}
	if index > 0 && endingOf(lines[index-1]) == "" {
		return append(lines, ending+text)
	}
	return slices.Insert(lines, index, text+ending)
}

// matching returns the indexes of the lines that hold pattern, as text or as a regular expression.
func matching(lines []string, pattern string) (found []int, err error) {
	if pattern == "" {
		return nil, nil
	}
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return nil, err
	}
	for i, line := range lines {
		match, err := re.Search(line)
		if err != nil {
			return nil, err
		}
		if match != nil || strings.Contains(line, pattern) {
			found = append(found, i)
		}
	}
	return found, nil
}

// onlyMatch returns -1 if no line matches.
func onlyMatch(lines []string, name, pattern string) (int, error) {
	switch found, err := matching(lines, pattern); len(found) {
	case 0:
		return -1, err
	case 1:
		return found[0], nil
	default:
		return -1, fmt.Errorf("%s matches %d lines, and must match one", name, len(found))
	}
}

package edit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/module"
)

type blockArgs struct {
	fileArgs
	State          string `arg:"state" choices:"absent,present" default:"present" doc:"Whether the block should be in the file."`
	Block          string `arg:"block" alias:"content" doc:"The text between the markers; if empty, the block is removed."`
	Marker         string `arg:"marker" default:"# {mark} ANSIBLE MANAGED BLOCK" doc:"The line that opens and closes the block; {mark} tells the two apart."`
	MarkerBegin    string `arg:"marker_begin" default:"BEGIN" doc:"What {mark} is in the opening line."`
	MarkerEnd      string `arg:"marker_end" default:"END" doc:"What {mark} is in the closing line."`
	PrependNewline bool   `arg:"prepend_newline" doc:"Keep a blank line before the block, unless it starts the file."`
	AppendNewline  bool   `arg:"append_newline" doc:"Keep a blank line after the block, unless it ends the file."`
	Create         bool   `arg:"create" doc:"Create the file, and its folder, if it is missing."`
	anchorArgs
}

func runBlockInFile(ctx context.Context, call *module.Call, args *blockArgs) (*result, error) {
	if _, _, err := args.anchor(); err != nil {
		return nil, err
	}
	d, err := args.open(call)
	switch {
	case err != nil:
		return &d.result, err
	case !d.exists && !args.Create:
		return &d.result, d.missing("Path")
	case !d.exists && args.State == "absent":
		return &result{Msg: fmt.Sprintf("File %s not present", args.Path)}, nil
	}
	text, err := args.edit(d.text)
	if err != nil {
		return nil, err
	}
	var msg string
	switch {
	case !d.exists:
		msg = "File created"
	case text == d.text:
	case args.block() == "":
		msg = "Block removed"
	default:
		msg = "Block inserted"
	}
	return &d.result, d.saveLines(ctx, text, msg)
}

func (a *blockArgs) marker(mark string) string {
	return strings.ReplaceAll(a.Marker, "{mark}", mark) + "\n"
}

// block returns the text that belongs in the file, markers included.
func (a *blockArgs) block() string {
	if a.State == "absent" || a.Block == "" {
		return ""
	}
	return a.marker(a.MarkerBegin) + endLine(a.Block) + a.marker(a.MarkerEnd)
}

func (a *blockArgs) edit(text string) (string, error) {
	lines := slices.Collect(strings.Lines(text))
	begin, end := lastIndex(lines, a.marker(a.MarkerBegin)), lastIndex(lines, a.marker(a.MarkerEnd))
	from := min(begin, end)
	to := max(begin, end) + 1
	if from < 0 {
		var err error
		if from, err = a.insertionPoint(text, lines); err != nil {
			return "", err
		}
		to = from
	}
	block := a.block()
	head := endLine(strings.Join(lines[:from], ""))
	tail := strings.Join(lines[to:], "")
	if block != "" && a.PrependNewline && from > 0 && lines[from-1] != "\n" {
		head += "\n"
	}
	if block != "" && a.AppendNewline && tail != "" && lines[to] != "\n" {
		tail = "\n" + tail
	}
	return head + block + tail, nil
}

func lastIndex(lines []string, wanted string) int {
	for i, line := range slices.Backward(lines) {
		if line == wanted {
			return i
		}
	}
	return -1
}

// isMultiline reports whether (?m) is among the flags that open a pattern.
func isMultiline(pattern string) bool {
	for strings.HasPrefix(pattern, "(?") {
		var flags string
		flags, pattern, _ = strings.Cut(pattern[2:], ")")
		if strings.Trim(flags, "aiLmsux") != "" {
			return false
		}
		if strings.Contains(flags, "m") {
			return true
		}
	}
	return false
}

// insertionPoint returns the number of lines that go before a new block.
func (a *blockArgs) insertionPoint(text string, lines []string) (int, error) {
	pattern, before, _ := a.anchor() // already checked
	if before && pattern == "BOF" {
		return 0, nil
	}
	if !before && pattern == "" {
		return len(lines), nil
	}
	anchor, err := compile("insertafter or insertbefore", pattern, 0)
	if err != nil {
		return 0, err
	}
	if isMultiline(pattern) {
		match, err := anchor.Search(text)
		if match == nil {
			return len(lines), err
		}
		start, end := match.Span(0)
		if before {
			return strings.Count(text[:start], "\n"), nil
		}
		return min(strings.Count(text[:end], "\n")+1, len(lines)), nil
	}
	for i, line := range slices.Backward(lines) {
		match, err := anchor.Search(line)
		switch {
		case err != nil:
			return 0, err
		case match != nil && before:
			return i, nil
		case match != nil:
			return i + 1, nil
		}
	}
	return len(lines), nil
}

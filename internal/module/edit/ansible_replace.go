package edit

import (
	"context"
	"fmt"
	"slices"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/module"
)

type replaceArgs struct {
	fileArgs
	Regexp  string `arg:"regexp,required" doc:"What to replace; ^ and $ match at each line."`
	Replace string `arg:"replace" doc:"What to put in its place; it may use \\1 and the like."`
	After   string `arg:"after" doc:"Change only what follows a match of this, in which a dot also matches a newline."`
	Before  string `arg:"before" doc:"Change only what precedes a match of this, in which a dot also matches a newline."`
}

func runReplace(ctx context.Context, call *module.Call, args *replaceArgs) (*result, error) {
	d, err := args.open(call)
	if err != nil {
		return &d.result, err
	}
	if !d.exists {
		return &d.result, d.missing("Path")
	}
	d.unifyLineEnds()
	d.result.RC = new(0)
	start, end, err := args.section(d.text)
	if err != nil {
		return nil, err
	}
	if start < 0 {
		d.result.Msg = "Pattern for before/after params did not match the given file: " + args.sectionPattern()
		return &d.result, nil
	}
	re, err := compile("regexp", args.Regexp, pyre.Multiline)
	if err != nil {
		return nil, err
	}
	replaced, count, err := re.Sub(d.text[start:end], args.Replace, 0)
	if err != nil {
		return nil, fmt.Errorf("Unable to process replace due to error: %w", err)
	}
	if replaced == d.text[start:end] {
		return &d.result, d.save(ctx, d.text, "")
	}
	text := d.text[:start] + replaced + d.text[end:]
	if call.Diff {
		d.result.Diff = module.Diff{Before: d.text, After: text, BeforeHeader: args.Path, AfterHeader: args.Path}
	}
	return &d.result, d.save(ctx, text, fmt.Sprintf("%d replacements made", count))
}

func (a *replaceArgs) sectionPattern() string {
	if a.After != "" && a.Before != "" {
		return a.After + "(?P<subsection>.*?)" + a.Before
	}
	return a.After + "(?P<subsection>.*)" + a.Before
}

// section returns the part of text that may change, or -1 if it has none.
func (a *replaceArgs) section(text string) (start, end int, err error) {
	if a.After == "" && a.Before == "" {
		return 0, len(text), nil
	}
	re, err := compile("after or before", a.sectionPattern(), pyre.DotAll)
	if err != nil {
		return 0, 0, err
	}
	find := re.Search
	if a.After == "" { // the same answer, without trying every start when there is none
		find = re.Match
	}
	match, err := find(text)
	if match == nil {
		return -1, -1, err
	}
	start, end = match.Span(slices.Index(re.GroupNames(), "subsection"))
	return start, end, nil
}

package slsutil

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// The default text is Salt's. With any other, the first run would rewrite every file that has a banner.
type bannerArgs struct {
	Width   int     `arg:"width" default:"72" doc:"The width of a line."`
	Comment string  `arg:"commentchar" default:"#" doc:"What begins and ends a line."`
	Border  string  `arg:"borderchar" default:"#" doc:"What the top and bottom are made of."`
	Start   *string `arg:"blockstart" doc:"A line to put before it."`
	End     *string `arg:"blockend" doc:"A line to put after it."`
	Title   string  `arg:"title" default:"THIS FILE IS MANAGED BY SALT - DO NOT EDIT" doc:"The centred heading."`
	Text    string  `arg:"text" default:"The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning." doc:"The rest."`
	Newline bool    `arg:"newline" doc:"End with a line break."`
}

const maxBannerWidth = 4096

func banner(ctx context.Context, call *module.Call, args *bannerArgs) (any, error) {
	left := strings.TrimRight(args.Comment, " \t")
	right := strings.TrimSpace(args.Comment)
	room := args.Width - utf8.RuneCountInString(left+right) - 2
	if room <= 0 || args.Width > maxBannerWidth {
		return nil, fmt.Errorf("width must leave room for text, and be at most %d", maxBannerWidth)
	}
	// Jinja's filters wrap and centre as Python does.
	const layout = `{% for line in (title | wordwrap(room)).splitlines() %}{{ line | center(room) ~ "\n" }}{% endfor %}` +
		`{{ "\n" ~ text | wordwrap(room) }}`
	oneLine := strings.NewReplacer("\n", " ").Replace
	variables := value.DictOf("title", oneLine(args.Title), "text", oneLine(args.Text), "room", room)
	body, err := call.RenderText(ctx, "jinja", module.Template{Text: layout, Variables: variables})
	if err != nil {
		return nil, err
	}
	border := left + strings.Repeat(args.Border, room+2) + right
	lines := []string{border}
	for line := range strings.Lines("\n" + body) {
		lines = append(lines, fmt.Sprintf("%s %-*s %s", left, room, strings.TrimSuffix(line, "\n"), right))
	}
	lines = append(lines, border)
	if args.Start != nil {
		lines = slices.Insert(lines, 0, *args.Start)
	}
	if args.End != nil {
		lines = append(lines, *args.End)
	}
	if args.Newline {
		lines = append(lines, "")
	}
	return strings.Join(lines, "\n"), nil
}

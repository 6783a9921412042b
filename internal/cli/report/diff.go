package report

import (
	"strings"

	"example.com/drover/internal/lang/linediff"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// diffs returns a result's changes as Ansible's --diff shows them.
func (o Options) diffs(r *event.Result) []span {
	if !r.ShowDiff || !value.Truthy(r.Data.Get("changed")) {
		return nil
	}
	var spans []span
	for _, change := range value.AsList(r.Data.Get("diff")) {
		if change, ok := change.(*value.Dict); ok {
			spans = append(spans, span{plain, whyNoDiff(change)})
			spans = append(spans, unified(change, o.DiffContext)...)
			spans = append(spans, span{plain, ended(field(change, "prepared"))})
		}
	}
	return spans
}

func whyNoDiff(change *value.Dict) string {
	var text string
	for _, reason := range [][2]string{
		{"dst_binary", "destination file appears to be binary"},
		{"src_binary", "source file appears to be binary"},
		{"dst_larger", "destination file size is greater than " + field(change, "dst_larger")},
		{"src_larger", "source file size is greater than " + field(change, "src_larger")},
	} {
		if change.Has(reason[0]) {
			text += "diff skipped: " + reason[1] + "\n"
		}
	}
	return text
}

func unified(change *value.Dict, context int) []span {
	if !change.Has("before") || !change.Has("after") {
		return nil
	}
	oldHeader, before := diffSide(change, "before")
	newHeader, after := diffSide(change, "after")
	hunks := linediff.Unified(before, after, context)
	if hunks == "" {
		return nil
	}
	text := "--- " + oldHeader + "\n+++ " + newHeader + "\n" + hunks
	colors := map[byte]color{'+': green, '-': red, '@': cyan}
	var spans []span
	for line := range strings.Lines(text) {
		// A change of line ends would otherwise look like no change at all.
		spans = append(spans, span{colors[line[0]], strings.ReplaceAll(line, "\r", `\r`)})
	}
	return append(spans, span{plain, "\n"})
}

func diffSide(change *value.Dict, side string) (header, text string) {
	header = side
	if change.Has(side + "_header") {
		header += ": " + field(change, side+"_header")
	}
	text, isText := change.Get(side).(string)
	if !isText && change.Get(side) != nil {
		text = ansibleJSON(change.Get(side), true) + "\n"
	}
	return header, text
}

// Package linediff shows how two texts differ, in the unified format that Ansible and Salt print.
package linediff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// maxDistinctLines is about how many characters Unicode has. The library stands one in for each line.
const maxDistinctLines = 1_000_000

// change replaces the lines [oldStart, oldEnd) with [newStart, newEnd).
type change struct{ oldStart, oldEnd, newStart, newEnd int }

// Unified returns the hunks that turn before into after, each with context lines
// around its changes. The caller adds the two lines that name the files.
func Unified(before, after string, context int) string {
	oldLines, newLines := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	context = min(max(context, 0), len(oldLines))
	var out strings.Builder
	for _, hunk := range group(compare(before, after), context) {
		first, last := hunk[0], hunk[len(hunk)-1]
		lead, trail := min(context, first.oldStart), min(context, len(oldLines)-last.oldEnd)
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", span(first.oldStart-lead, last.oldEnd+trail), span(first.newStart-lead, last.newEnd+trail))
		next := first.oldStart - lead
		for _, c := range hunk {
			write(&out, " ", oldLines[next:c.oldStart])
			write(&out, "-", oldLines[c.oldStart:c.oldEnd])
			write(&out, "+", newLines[c.newStart:c.newEnd])
			next = c.oldEnd
		}
		write(&out, " ", oldLines[next:next+trail])
	}
	return out.String()
}

// compare searches for a second at most. After that its changes are still right, but larger than they need be.
func compare(before, after string) []change {
	differ := diffmatchpatch.New()
	oldLines, newLines, distinct := differ.DiffLinesToRunes(before, after)
	if len(distinct) > maxDistinctLines && before != after {
		return []change{{oldEnd: len(oldLines), newEnd: len(newLines)}}
	}
	var changes []change
	var oldAt, newAt int
	for _, d := range differ.DiffMainRunes(oldLines, newLines, false) {
		c := change{oldStart: oldAt, newStart: newAt}
		count := utf8.RuneCountInString(d.Text)
		if d.Type != diffmatchpatch.DiffInsert {
			oldAt += count
		}
		if d.Type != diffmatchpatch.DiffDelete {
			newAt += count
		}
		if d.Type != diffmatchpatch.DiffEqual && count > 0 {
			c.oldEnd, c.newEnd = oldAt, newAt
			changes = append(changes, c)
		}
	}
	return changes
}

// group puts changes whose contexts touch into one hunk.
func group(changes []change, context int) (hunks [][]change) {
	for i, c := range changes {
		if i == 0 || c.oldStart-changes[i-1].oldEnd > 2*context {
			hunks = append(hunks, nil)
		}
		hunks[len(hunks)-1] = append(hunks[len(hunks)-1], c)
	}
	return hunks
}

// span numbers lines from 1. An empty span is named after the line before it.
func span(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return strconv.Itoa(start + 1)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

func write(out *strings.Builder, mark string, lines []string) {
	for _, line := range lines {
		out.WriteString(mark + line)
		if !strings.HasSuffix(line, "\n") {
			out.WriteString("\n\\ No newline at end of file\n")
		}
	}
}

// Package linediff shows how two texts differ, in the unified format that Ansible and Salt print.
package linediff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// change replaces the lines [oldStart, oldEnd) with [newStart, newEnd).
type change struct{ oldStart, oldEnd, newStart, newEnd int }

// Unified returns the hunks that turn before into after, each with context lines
// around its changes. The caller adds the two lines that name the files.
func Unified(before, after string, context int) string {
	oldLines, newLines := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	context = min(max(context, 0), len(oldLines))
	var out strings.Builder
	for _, hunk := range group(align(oldLines, newLines), context) {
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

// compare returns the changes within a part that is too costly to align. After about a hundred differences the
// library gives up and reports the rest as one change, so each change is compared again.
func compare(oldLines, newLines []string, part change) (changes []change) {
	for _, d := range lcs.DiffLines(oldLines[part.oldStart:part.oldEnd], newLines[part.newStart:part.newEnd]) {
		c := change{part.oldStart + d.Start, part.oldStart + d.End, part.newStart + d.ReplStart, part.newStart + d.ReplEnd}
		if c == part {
			return []change{c}
		}
		changes = append(changes, compare(oldLines, newLines, c)...)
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

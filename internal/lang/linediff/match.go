package linediff

import "slices"

// maxSteps bounds the search for runs, which takes cubic time on the worst texts.
const maxSteps = 20_000_000

// matcher aligns two texts as Python's difflib does, so that a diff reads as Ansible's or Salt's would: the
// longest run of lines that both have is kept, and so on to either side of it. That is not always the shortest diff.
type matcher struct {
	oldLines, newLines []string
	// places has, for each old line, where the new text has it.
	places [][]int
	// endingAt has, for each new line, the latest run that ends just before it.
	endingAt []partialRun
	steps    int
}

// partialRun is a run so far. row tells the old line and the search that it is from.
type partialRun struct{ row, length int }

type run struct{ oldStart, newStart, length int }

func align(oldLines, newLines []string) []change {
	placesOf := map[string][]int{}
	for i, line := range newLines {
		placesOf[line] = append(placesOf[line], i)
	}
	m := &matcher{oldLines: oldLines, newLines: newLines, places: make([][]int, len(oldLines)), endingAt: make([]partialRun, len(newLines)+1)}
	for i, line := range oldLines {
		// In a long text, difflib starts no run at a line that makes up more than a hundredth of it.
		if isCommon := len(newLines) >= 200 && len(placesOf[line]) > len(newLines)/100+1; !isCommon {
			m.places[i] = placesOf[line]
		}
	}
	return m.appendChanges(nil, change{0, len(oldLines), 0, len(newLines)})
}

func (m *matcher) appendChanges(changes []change, part change) []change {
	if part.oldStart == part.oldEnd && part.newStart == part.newEnd {
		return changes
	}
	kept := m.longestRun(part)
	switch {
	case m.steps > maxSteps:
		return append(changes, compare(m.oldLines, m.newLines, part)...)
	case kept.length == 0:
		return append(changes, part)
	}
	changes = m.appendChanges(changes, change{part.oldStart, kept.oldStart, part.newStart, kept.newStart})
	return m.appendChanges(changes, change{kept.oldStart + kept.length, part.oldEnd, kept.newStart + kept.length, part.newEnd})
}

// longestRun returns the first of the longest runs, with the common lines that touch it.
func (m *matcher) longestRun(part change) run {
	best := run{part.oldStart, part.newStart, 0}
	previousRow := -1
	for i := part.oldStart; i < part.oldEnd && m.steps <= maxSteps; i++ {
		m.steps += 1 + len(m.places[i])
		row := m.steps
		// Going backwards leaves the previous row's runs in place until they are read.
		for _, j := range slices.Backward(m.places[i]) {
			if j < part.newStart || j >= part.newEnd {
				continue
			}
			length := 1
			if m.endingAt[j].row == previousRow {
				length += m.endingAt[j].length
			}
			m.endingAt[j+1] = partialRun{row, length}
			found := run{i + 1 - length, j + 1 - length, length}
			if length > best.length || length == best.length && found.oldStart == best.oldStart {
				best = found
			}
		}
		previousRow = row
	}
	for best.oldStart > part.oldStart && best.newStart > part.newStart && m.oldLines[best.oldStart-1] == m.newLines[best.newStart-1] {
		best = run{best.oldStart - 1, best.newStart - 1, best.length + 1}
	}
	room := min(part.oldEnd-best.oldStart, part.newEnd-best.newStart)
	for best.length < room && m.oldLines[best.oldStart+best.length] == m.newLines[best.newStart+best.length] {
		best.length++
	}
	return best
}

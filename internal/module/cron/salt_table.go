package cron

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"example.com/drover/internal/resource/file/managed"
)

// These are Salt's, so that either tool finds the other's jobs.
const (
	saltMarker     = "# Lines below here are managed by Salt, do not edit"
	identifierMark = "SALT_CRON_IDENTIFIER:"
	disabledMark   = "#DISABLED#"
)

// table is a crontab as Salt divides it. What is above the marker is the user's own.
type table struct {
	own []string
	// entries are below the marker, in order.
	entries []entry
}

// entry is a job or a variable with the comment above it, or else lines that are neither.
type entry struct {
	// times has five fields, or one such as @daily. It is empty for a variable.
	times []string
	// name is a variable's, and text its value or a job's command.
	name, text string
	identifier string
	// comment is nil if no line of comment is above it.
	comment  *string
	disabled bool
	// lines are what it was read from. They are written back as they are, unless it is replaced.
	lines []string
}

func (e entry) isJob() bool { return len(e.times) > 0 }

// rank gives the order in which Salt writes entries: variables, jobs with five fields, jobs such as
// @daily, and then any comments that end the table.
func (e entry) rank() int {
	switch {
	case e.name != "":
		return 0
	case len(e.times) > 1:
		return 1
	case e.isJob():
		return 2
	}
	return 3
}

func parseTable(text string) *table {
	lines := managed.Lines(text)
	at := slices.Index(lines, saltMarker)
	if at < 0 {
		return &table{own: lines}
	}
	t := &table{own: lines[:at]}
	jobLine := regexp.MustCompile(`^\s*(@\S+|[\d*~]\S*(?:\s+\S+){4})\s+(.*)$`)
	var above []string
	for _, line := range lines[at+1:] {
		bare, disabled := strings.CutPrefix(line, disabledMark)
		e := entry{disabled: disabled, lines: append(above, line)}
		if job := jobLine.FindStringSubmatch(bare); job != nil {
			e.times, e.text = strings.Fields(job[1]), job[2]
			e.readComment(above)
		} else if name, text, found := strings.Cut(line, "="); found && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			e.name, e.text = strings.TrimSpace(name), strings.TrimSpace(text)
		} else {
			above = e.lines
			continue
		}
		t.entries, above = append(t.entries, e), nil
	}
	if above != nil {
		t.entries = append(t.entries, entry{lines: above})
	}
	return t
}

func (e *entry) readComment(above []string) {
	var lines []string
	for _, line := range above {
		if strings.HasPrefix(line, "#") {
			lines = append(lines, strings.TrimLeft(line, "# "))
		}
	}
	if lines != nil {
		comment, identifier, _ := strings.Cut(strings.Join(lines, "\n"), identifierMark)
		e.comment, e.identifier = new(strings.TrimSpace(comment)), strings.TrimSpace(identifier)
	}
}

func (e entry) render() []string {
	if !e.isJob() {
		return []string{e.name + "=" + e.text}
	}
	var lines []string
	heading := strings.TrimSpace(*cmp.Or(e.comment, new("")))
	if e.identifier != "" {
		heading = strings.TrimSpace(heading + " " + identifierMark + e.identifier)
	}
	for _, line := range managed.Lines(heading) {
		lines = append(lines, "# "+strings.TrimLeft(line, "# "))
	}
	line := strings.Join(e.times, " ") + " " + e.text
	if e.disabled {
		line = disabledMark + line
	}
	return append(lines, line)
}

func (t *table) String() string {
	lines := append(slices.Clone(t.own), saltMarker)
	for _, e := range t.entries {
		lines = append(lines, e.lines...)
	}
	return managed.JoinLines(lines)
}

// outcome says what an edit did, in the words that Salt's functions return.
type outcome string

const (
	present outcome = "present"
	added   outcome = "new"
	updated outcome = "updated"
	removed outcome = "removed"
	absent  outcome = "absent"
)

func (o outcome) isChange() bool { return o != present && o != absent }

// is reports whether e is the job or variable that is sought. A job without an identifier is matched
// by its command.
func (e entry) is(sought entry) bool {
	switch {
	case e.isJob() != sought.isJob():
		return false
	case !e.isJob():
		return e.name == sought.name
	case e.identifier == "":
		return e.text == sought.text
	}
	return e.identifier == sought.identifier
}

// put adds an entry, or replaces the one that it matches.
func (t *table) put(wanted entry) (outcome, error) {
	if strings.ContainsAny(wanted.name+wanted.text+wanted.identifier+strings.Join(wanted.times, ""), "\r\n") {
		return "", errors.New("a line break inside the command, identifier or time would become a line of its own in the crontab: remove it")
	}
	result := added
	at := slices.IndexFunc(t.entries, func(e entry) bool { return e.is(wanted) })
	if at >= 0 {
		old := t.entries[at]
		wanted.comment = cmp.Or(wanted.comment, old.comment)
		if slices.Equal(old.render(), wanted.render()) {
			return present, nil
		}
		result = updated
		t.entries = slices.Delete(t.entries, at, at+1)
	}
	// Salt moves a job that it updates to the end of its kind, and leaves a variable where it is.
	if at < 0 || wanted.isJob() {
		at = len(t.entries)
		for at > 0 && t.entries[at-1].rank() > wanted.rank() {
			at--
		}
	}
	wanted.lines = wanted.render()
	t.entries = slices.Insert(t.entries, at, wanted)
	return result, nil
}

func (t *table) remove(sought entry) outcome {
	count := len(t.entries)
	t.entries = slices.DeleteFunc(t.entries, func(e entry) bool { return e.is(sought) })
	if len(t.entries) == count {
		return absent
	}
	return removed
}

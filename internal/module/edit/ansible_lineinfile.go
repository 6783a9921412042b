package edit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/module"
)

type lineArgs struct {
	fileArgs
	State        string  `arg:"state" choices:"absent,present" default:"present" doc:"Whether the line should be in the file."`
	Line         *string `arg:"line" alias:"value" doc:"The line."`
	Regexp       *string `arg:"regexp" alias:"regex" doc:"Replace the last line that matches this, or remove all that do."`
	SearchString *string `arg:"search_string" doc:"Like regexp, but plain text."`
	Backrefs     *bool   `arg:"backrefs" doc:"Fill \\1 and the like in line from regexp's match, and change nothing without one."`
	FirstMatch   bool    `arg:"firstmatch" doc:"Use the first line that matches, not the last."`
	Create       bool    `arg:"create" doc:"Create the file, and its folder, if it is missing."`
	anchorArgs
}

func (a *lineArgs) usesBackrefs() bool { return a.Backrefs != nil && *a.Backrefs }

func (a *lineArgs) check(call *module.Call) error {
	switch {
	case a.Regexp != nil && a.SearchString != nil:
		return errors.New("parameters are mutually exclusive: regexp|search_string")
	case a.Backrefs != nil && a.SearchString != nil:
		return errors.New("parameters are mutually exclusive: backrefs|search_string")
	case a.State == "absent" && a.Line == nil && a.Regexp == nil && a.SearchString == nil:
		return errors.New("one of line, search_string, or regexp is required with state=absent")
	case a.State == "present" && a.usesBackrefs() && a.Regexp == nil:
		return errors.New("regexp is required with backrefs=true")
	case a.State == "present" && a.Line == nil:
		return errors.New("line is required with state=present")
	}
	// Playbooks compare this warning word for word.
	const matchesAll = "The %s is an empty string, which will match every line in the file. " +
		"This may have unintended consequences, such as replacing the last line in the file rather than appending.%s"
	if a.Regexp != nil && *a.Regexp == "" {
		call.Warn(matchesAll, "regular expression", " If this is desired, use '^' to match every line in the file and avoid this warning.")
	}
	if a.SearchString != nil && *a.SearchString == "" {
		call.Warn(matchesAll, "search string", "")
	}
	_, _, err := a.anchor()
	return err
}

func runLineInFile(ctx context.Context, call *module.Call, args *lineArgs) (*result, error) {
	if err := args.check(call); err != nil {
		return nil, err
	}
	d, err := args.open(call)
	switch {
	case err != nil:
		return &d.result, err
	case !d.exists && args.State == "absent":
		return &result{Msg: "file not present"}, nil
	case !d.exists && !args.Create:
		return &d.result, d.missing("Destination")
	}
	d.unifyLineEnds()
	e := &lineEditor{lineArgs: args, lines: slices.Collect(strings.Lines(d.text))}
	msg, err := e.edit(&d.result)
	if err != nil {
		return nil, err
	}
	text := d.text
	if msg != "" {
		text = strings.Join(e.lines, "")
	}
	err = d.saveLines(ctx, text, msg)
	d.result.Backup = new(d.result.BackupFile)
	d.result.BackupFile = ""
	return &d.result, err
}

type lineEditor struct {
	*lineArgs
	regexp *pyre.Regexp
	lines  []string // each with its end
}

// edit changes the lines and says how, or returns "".
func (e *lineEditor) edit(r *result) (msg string, err error) {
	if e.Regexp != nil {
		e.regexp, err = compile("regexp", *e.Regexp, 0)
		if err != nil {
			return "", err
		}
	}
	if e.State == "present" {
		return e.ensure()
	}
	removed, err := e.remove()
	r.Found = &removed
	if removed > 0 {
		msg = fmt.Sprintf("%d line(s) removed", removed)
	}
	return msg, err
}

// selects reports whether regexp or search_string picks a line.
func (e *lineEditor) selects(line string) (bool, *pyre.Match, error) {
	if e.regexp == nil {
		return e.SearchString != nil && strings.Contains(line, *e.SearchString), nil, nil
	}
	match, err := e.regexp.Search(line)
	return match != nil, match, err
}

func (e *lineEditor) isTheLine(line string) bool { return strings.TrimSuffix(line, "\n") == *e.Line }

func (e *lineEditor) remove() (removed int, err error) {
	kept := e.lines[:0]
	for _, line := range e.lines {
		selected, _, err := e.selects(line)
		if err != nil {
			return 0, err
		}
		if selected || e.regexp == nil && e.SearchString == nil && e.isTheLine(line) {
			removed++
		} else {
			kept = append(kept, line)
		}
	}
	e.lines = kept
	return removed, nil
}

func (e *lineEditor) ensure() (msg string, err error) {
	order := slices.Backward[[]string]
	if e.FirstMatch {
		order = slices.All[[]string]
	}
	for i, line := range order(e.lines) {
		selected, match, err := e.selects(line)
		if err != nil {
			return "", err
		}
		if selected {
			return e.replace(i, match)
		}
	}
	present, insertAt, err := e.locate()
	switch {
	case err != nil:
		return "", err
	case present >= 0:
		return e.replace(present, nil)
	case e.usesBackrefs(), insertAt < len(e.lines) && e.isTheLine(e.lines[insertAt]):
		return "", nil
	}
	if insertAt > 0 {
		e.lines[insertAt-1] = endLine(e.lines[insertAt-1])
	}
	e.lines = slices.Insert(e.lines, insertAt, *e.Line+"\n")
	return "line added", nil
}

func (e *lineEditor) replace(index int, match *pyre.Match) (msg string, err error) {
	line := *e.Line
	if match != nil && e.usesBackrefs() {
		if line, err = match.Expand(line); err != nil {
			return "", fmt.Errorf("cannot fill in the backreferences of line: %w", err)
		}
	}
	line = strings.TrimSuffix(line, "\n") + "\n"
	if e.lines[index] == line {
		return "", nil
	}
	e.lines[index] = line
	return "line replaced", nil
}

// locate returns where the line is already, or -1, and where it would go. With
// firstmatch, it looks no further than the first anchor.
func (e *lineEditor) locate() (present, insertAt int, err error) {
	present, insertAt = -1, len(e.lines)
	pattern, before, _ := e.anchor() // already checked
	var anchor *pyre.Regexp
	if pattern == "BOF" {
		insertAt = 0
	} else if pattern != "" {
		if anchor, err = compile("insertafter or insertbefore", pattern, 0); err != nil {
			return 0, 0, err
		}
	}
	for i, line := range e.lines {
		if e.isTheLine(line) {
			present = i
			continue
		}
		if anchor == nil {
			continue
		}
		match, err := anchor.Search(line)
		if err != nil {
			return 0, 0, err
		}
		if match == nil {
			continue
		}
		insertAt = i + 1
		if before {
			insertAt = i
		}
		if e.FirstMatch {
			break
		}
	}
	return present, insertAt, nil
}

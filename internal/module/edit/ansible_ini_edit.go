package edit

import (
	"slices"
	"strings"
)

// What an edit did, in the words of Ansible's msg.
const (
	unchanged     = "OK"
	optionAdded   = "option added"
	optionChanged = "option changed"
)

// assignment is a line that names some option.
type assignment struct {
	value     string
	commented bool
}

// parse reads a line as an assignment to option, if it is one.
func parse(line, option string) (a assignment, ok bool) {
	const blanks = " \t"
	line = strings.TrimLeft(line, blanks)
	if isComment(line) && !isComment(option) {
		a.commented = true
		line = strings.TrimLeft(line[1:], blanks)
	}
	rest, named := strings.CutPrefix(line, option)
	rest, assigned := strings.CutPrefix(strings.TrimLeft(rest, blanks), "=")
	a.value = strings.TrimLeft(rest, blanks)
	return a, named && (assigned || rest == "")
}

func isComment(line string) bool { return strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") }

func (a *iniArgs) format(option, value string) string {
	if a.NoExtraSpaces {
		return option + "=" + value
	}
	return option + " = " + value
}

// findSection returns the lines of the section, from its heading up to the next.
func (a *iniArgs) findSection(lines []string) (start, end int, found bool) {
	next := func(from int) int {
		for from < len(lines) && !strings.HasPrefix(lines[from], "[") {
			from++
		}
		return from
	}
	if a.Section == "" {
		return 0, next(0), true
	}
	for start = next(0); start < len(lines); start = end {
		end = next(start + 1)
		name, isHeading := strings.CutPrefix(strings.TrimSpace(lines[start][1:]), strings.TrimSpace(a.Section))
		if isHeading && strings.HasPrefix(strings.TrimSpace(name), "]") && a.meetsConditions(lines[start:end]) {
			return start, end, true
		}
	}
	return 0, 0, false
}

func (a *iniArgs) meetsConditions(section []string) bool {
	return !slices.ContainsFunc(a.conditions, func(c setting) bool {
		return !slices.ContainsFunc(section, func(line string) bool {
			found, ok := parse(line, c.Option)
			return ok && (len(c.Values) == 0 || slices.Contains(c.Values, found.value))
		})
	})
}

func (a *iniArgs) edit(lines []string) (edited []string, msg string) {
	start, end, found := a.findSection(lines)
	section, msg := slices.Clone(lines[start:end]), unchanged
	present := a.State == "present"
	switch {
	case !found && present:
		return a.addSection(lines)
	case !found:
	case a.Option != "" && present:
		section, msg = a.setOption(section)
	case a.Option != "":
		section = slices.DeleteFunc(section, func(line string) bool {
			old, ok := parse(line, a.Option)
			return ok && !old.commented && (a.Exclusive || slices.Contains(a.Values, old.value))
		})
		if len(section) < end-start {
			msg = optionChanged
		}
	case !present && len(section) > 0:
		section, msg = nil, "section removed"
	}
	return slices.Concat(lines[:start], section, lines[end:]), msg
}

func (a *iniArgs) addSection(lines []string) ([]string, string) {
	lines = append(lines, "["+a.Section+"]")
	for _, c := range a.conditions {
		if c.Option != a.Option {
			lines = append(lines, a.linesOf(c.Option, c.Values)...)
			continue
		}
		for _, text := range c.Values {
			if !slices.Contains(a.Values, text) {
				a.Values = append(a.Values, text)
			}
		}
	}
	if a.Option == "" {
		return lines, "only section added"
	}
	return append(lines, a.linesOf(a.Option, a.Values)...), "section and option added"
}

func (a *iniArgs) linesOf(option string, values []string) (lines []string) {
	if len(values) == 0 && a.AllowNoValue {
		return []string{option}
	}
	for _, text := range values {
		lines = append(lines, a.format(option, text))
	}
	return lines
}

// setOption keeps the lines that already have a wanted value. It reuses the option's other lines for
// the missing values, and appends any that remain.
func (a *iniArgs) setOption(section []string) ([]string, string) {
	msg := unchanged
	missing := slices.Clone(a.Values)
	bare := len(a.Values) == 0
	rewrite := func(i int, line string) {
		if section[i] != line {
			section[i], msg = line, optionChanged
		}
	}
	var spare []int
	for i, line := range section {
		old, ok := parse(line, a.Option)
		switch at := slices.Index(missing, old.value); {
		case !ok || old.commented && !a.ModifyInactive:
		case bare:
			rewrite(i, a.Option)
			return section, msg
		case at < 0:
			spare = append(spare, i)
		default:
			missing = slices.Delete(missing, at, at+1)
			if old.value == "" && a.AllowNoValue {
				rewrite(i, a.Option)
			} else if old.commented || !a.IgnoreSpaces {
				rewrite(i, a.format(a.Option, old.value))
			}
		}
	}
	if a.Exclusive && !a.AllowNoValue {
		for len(spare) > 0 && len(missing) > 0 {
			rewrite(spare[0], a.format(a.Option, missing[0]))
			spare = spare[1:]
			missing = missing[1:]
		}
		for _, i := range slices.Backward(spare) {
			section, msg = slices.Delete(section, i, i+1), optionChanged
		}
	}
	if len(missing) == 0 && !bare {
		return section, msg
	}
	end := len(section)
	for end > 0 && (strings.TrimSpace(section[end-1]) == "" || isComment(strings.TrimSpace(section[end-1]))) {
		end--
	}
	return slices.Insert(section, end, a.linesOf(a.Option, missing)...), optionAdded
}

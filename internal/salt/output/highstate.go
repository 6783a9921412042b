package output

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// StateModes returns the values of --state-output. With _id, a state goes by its ID rather than its name.
func StateModes() []string {
	return strings.Fields("full terse mixed changes filter full_id terse_id mixed_id changes_id filter_id")
}

const (
	stateRule = "----------"
	// labelWidth is where the values of a state's block begin.
	labelWidth = len("    Function: ")
)

// highstate writes each host's run of states. What is not such a run is written as nested writes it.
func (p *page) highstate(data any, o Options) {
	hosts, isDict := data.(*value.Dict)
	if !isDict {
		p.nested(data, 0, "")
	}
	for host, v := range hosts.Fields() {
		states, isRun := event.ReadStates(v)
		reasons, isRefusal := value.Items(v)
		switch {
		case isRun:
			p.line(0, hostColor(states), host+":", "")
			for _, s := range states {
				p.state(s, o)
			}
			p.summary(host, states)
		case isRefusal:
			p.refusal(host, reasons)
		default:
			p.nested(value.DictOf(host, v), 0, "")
		}
	}
}

// Heading returns the first line of the highstate outputter. With State and Summary, it lets a caller
// show a run while that is in progress.
func Heading(host string, o Options) string {
	p := &page{color: o.Color}
	p.line(0, green, host+":", "")
	return p.String()
}

// State returns what the highstate outputter shows for one state.
func State(s event.State, o Options) string {
	p := &page{color: o.Color}
	p.state(s, o)
	return p.String()
}

// Summary returns the totals with which the highstate outputter ends.
func Summary(host string, states []event.State, o Options) string {
	p := &page{color: o.Color}
	p.summary(host, states)
	return p.String()
}

func (p *page) refusal(host string, reasons []any) {
	p.line(0, boldRed, host+":", "")
	p.line(4, boldRed, "Data failed to compile:", "")
	for _, reason := range reasons {
		p.line(0, boldRed, stateRule, "")
		first, rest, _ := strings.Cut(value.Str(reason), "\n")
		p.line(4, boldRed, first, "")
		p.text(rest, 0, boldRed, "")
	}
}

func hostColor(states []event.State) string {
	color := green
	for _, s := range states {
		if s.Outcome == event.Failed {
			return red
		} else if s.Pending {
			color = boldYellow
		}
	}
	return color
}

// stateStyle returns a state's colour, its result in the full form, and that in the terse one.
func stateStyle(s event.State) (color, result, word string) {
	switch {
	case s.Outcome == event.Failed:
		return red, "False", "Failed"
	case s.Pending:
		return boldYellow, "None", "Differs"
	case s.Outcome == event.Changed:
		return cyan, "True", "Changed"
	}
	return green, "True", "Clean"
}

func (p *page) state(s event.State, o Options) {
	mode, byID := strings.CutSuffix(o.StateOutput, "_id")
	if byID {
		s.Name = s.ID
	}
	color, result, word := stateStyle(s)
	duration := value.FormatFloat(s.Duration) + " ms"
	switch {
	case o.HideClean && s.Outcome == event.OK && len(s.Warnings) == 0:
		return
	case mode == "terse", mode == "mixed" && s.Outcome != event.Failed, mode == "changes" && s.Outcome == event.OK:
		const layout = "Name: %s - Function: %s - Result: %s - Started: %s - Duration: %s"
		p.line(2, color, fmt.Sprintf(layout, s.Name, s.Function, word, s.Started, duration), "")
	default:
		p.line(0, color, stateRule, "")
		p.labelled(color, "ID", s.ID)
		p.labelled(color, "Function", s.Function)
		if s.Name != s.ID {
			p.labelled(color, "Name", s.Name)
		}
		p.labelled(color, "Result", result)
		p.labelled(color, "Comment", strings.TrimSpace(s.Comment))
		if s.Source != "" {
			p.labelled(color, "Source", s.Source)
		}
		p.labelled(color, "Started", s.Started)
		p.labelled(color, "Duration", duration)
		p.labelled(color, "Changes", "  ")
		if s.Changes.Len() > 0 {
			p.nested(s.Changes, labelWidth, "")
		}
	}
	if len(s.Warnings) > 0 {
		p.labelled(boldRed, "Warnings", strings.Join(s.Warnings, " "))
	}
}

func (p *page) labelled(color, label, text string) {
	first, rest, _ := strings.Cut(text, "\n")
	p.line(labelWidth-len(label+": "), color, label+": "+first, "")
	p.text(rest, labelWidth, color, "")
}

func (p *page) summary(host string, states []event.State) {
	var failed, pending, changed, warnings int
	var milliseconds float64
	for _, s := range states {
		if s.Outcome == event.Failed {
			failed++
		} else if s.Pending {
			pending++
		}
		if s.Changes.Len() > 0 {
			changed++
		}
		if len(s.Warnings) > 0 {
			warnings++
		}
		milliseconds += s.Duration
	}
	width := len("Succeeded: ") + len(strconv.Itoa(max(failed, len(states)-failed)))
	count := func(label string, n int) string { return fmt.Sprintf("%s: %*d", label, width-len(label+": "), n) }
	p.line(0, "", "", "")
	p.line(0, cyan, "Summary for "+host, "")
	p.line(0, cyan, strings.Repeat("-", width), "")
	p.line(0, green, count("Succeeded", len(states)-failed), changeCounts(pending, changed))
	if failed > 0 {
		p.line(0, red, count("Failed", failed), "")
	} else {
		p.line(0, cyan, count("Failed", 0), "")
	}
	if warnings > 0 {
		p.line(0, boldRed, count("Warnings", warnings), "")
	}
	p.line(0, cyan, strings.Repeat("-", width), "")
	p.line(0, cyan, fmt.Sprintf("Total states run: %*d", width-7, len(states)), "")
	total, unit := milliseconds, "ms"
	if total > 999 {
		total, unit = total/1000, "s"
	}
	p.line(0, cyan, fmt.Sprintf("Total run time: %*.3f %s", width-5, total, unit), "")
}

// changeCounts uses Salt's words, in which a pending change is "unchanged".
func changeCounts(pending, changed int) string {
	var counts []string
	if pending > 0 {
		counts = append(counts, "unchanged="+strconv.Itoa(pending))
	}
	if changed > 0 {
		counts = append(counts, "changed="+strconv.Itoa(changed))
	}
	if counts == nil {
		return ""
	}
	return " (" + strings.Join(counts, ", ") + ")"
}

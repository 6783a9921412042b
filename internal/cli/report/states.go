package report

import (
	"fmt"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// stateRun shows the states that failed, changed or warned, or with -v all. It leaves out times and
// pids, so that hosts on which the same happened look the same.
func (o Options) stateRun(states []event.State) (body []span) {
	counts := map[string]int{}
	for _, s := range states {
		word := string(s.Outcome)
		if s.Pending {
			word = "would change"
		}
		counts[word]++
		if s.Outcome == event.OK && len(s.Warnings) == 0 && o.Verbosity == 0 {
			continue
		}
		heading := word + "  " + s.Function + "  " + s.ID
		if s.Source != "" {
			heading += "  (" + s.Source + ")"
		}
		body = append(body, span{colorOf(s.Outcome), heading})
		body = append(body, stateDetails(s)...)
	}
	var tally []string
	for _, word := range []string{"ok", "changed", "would change", "failed"} {
		if counts[word] > 0 {
			tally = append(tally, fmt.Sprintf("%d %s", counts[word], word))
		}
	}
	if len(states) == 0 {
		tally = []string{"none"}
	}
	return append(body, span{faint, "States: " + strings.Join(tally, ", ")})
}

func stateDetails(s event.State) (details []span) {
	add := func(c color, text string) {
		text = strings.TrimSpace(text)
		if text != "" {
			details = append(details, span{c, indent(ended(text), "  ")})
		}
	}
	add(plain, s.Comment)
	for _, warning := range s.Warnings {
		add(colorOf(event.Changed), "Warning: "+warning)
	}
	changes := without(s.Changes, "pid")
	if diff, isText := changes.Get("diff").(string); isText {
		changes.Delete("diff")
		add(faint, strings.TrimPrefix(diff, "--- \n+++ \n"))
	}
	if changes.Len() > 0 {
		add(faint, tidy(changes))
	}
	return details
}

// stateRefusal shows why no state was run.
func stateRefusal(reasons []any) (body []span) {
	for _, reason := range reasons {
		body = append(body, span{colorOf(event.Failed), value.Str(reason)})
	}
	return append(body, span{faint, "No state was run."})
}

// states shows the result of a function that applies them.
func (m *merged) states(r *event.Result) []span {
	returned := r.Data.Get("return")
	if states, isRun := event.ReadStates(returned); isRun {
		return m.options.stateRun(states)
	}
	if reasons, isList := value.Items(returned); isList {
		return stateRefusal(reasons)
	}
	return m.output(r)
}

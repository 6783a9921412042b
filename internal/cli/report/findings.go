package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/drover/internal/cli/doctor"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
)

// maxDetails is how many of a group's messages, and of its commands, are shown without -v.
const maxDetails = 3

// Findings is the output of `drover doctor`: each distinct finding under the
// folded names of its hosts, the healthy first, and then a summary.
func Findings(console *Console, options Options, findings []doctor.Finding, elapsed time.Duration) {
	groups := groupBy(findings, func(f doctor.Finding) string {
		return fmt.Sprint(f.Outcome, f.Passed, f.Failed, f.AtBastion, f.Cause, f.Advice)
	})
	order := outcomeOrder()
	slices.SortStableFunc(groups, func(a, b []doctor.Finding) int {
		return slices.Index(order, a[0].Outcome) - slices.Index(order, b[0].Outcome)
	})
	hosts := map[event.Outcome][]string{}
	for _, same := range groups {
		g := describeFindings(same, options.Verbosity > 0)
		console.print(stdout, g.spans()...)
		hosts[g.outcome] = append(hosts[g.outcome], g.hosts...)
	}
	console.print(stdout, summary(hosts, elapsed)...)
}

func describeFindings(same []doctor.Finding, inFull bool) *group {
	first := same[0]
	g := &group{outcome: first.Outcome, hosts: hostsOf(same)}
	if len(first.Passed) > 0 {
		g.body = []span{{faint, "passed: " + spell(first.Passed...)}}
	}
	if first.Failed == "" {
		return g
	}
	g.remark = "at " + spell(first.Failed)
	if first.AtBastion {
		g.remark = "at the bastion's " + spell(first.Failed)
	}
	var messages, commands []string
	for _, alike := range groupBy(same, func(f doctor.Finding) string { return f.Message }) {
		message := strings.TrimPrefix(alike[0].Message, "Failed to connect to the host via ssh: ")
		if len(alike) < len(same) {
			message = job.Fold(hostsOf(alike)) + ": " + message
		}
		messages = append(messages, message)
	}
	for _, alike := range groupBy(same, func(f doctor.Finding) string { return f.Command }) {
		if command := alike[0].Command; command != "" {
			commands = append(commands, command)
		}
	}
	g.body = append(g.body, span{colorOf(g.outcome), someOf(messages, inFull)}, span{plain, first.Advice})
	if len(commands) > 0 {
		g.body = append(g.body, span{bold, indent(someOf(commands, inFull), "  ")})
	}
	return g
}

func someOf(lines []string, all bool) string {
	if more := len(lines) - maxDetails; more > 1 && !all {
		lines = append(lines[:maxDetails], fmt.Sprintf("# and %d more, which -v shows", more))
	}
	return strings.Join(lines, "\n") + "\n"
}

func spell(steps ...doctor.Step) string {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = strings.ReplaceAll(string(step), "_", " ")
	}
	return strings.Join(names, ", ")
}

func hostsOf(findings []doctor.Finding) []string {
	hosts := make([]string, len(findings))
	for i, f := range findings {
		hosts[i] = f.Host
	}
	return hosts
}

// groupBy keeps the order in which the keys first appear.
func groupBy(findings []doctor.Finding, keyOf func(doctor.Finding) string) (groups [][]doctor.Finding) {
	places := map[string]int{}
	for _, f := range findings {
		key := keyOf(f)
		if _, seen := places[key]; !seen {
			places[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], f)
	}
	return groups
}

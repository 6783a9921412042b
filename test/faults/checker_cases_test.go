package faults

import (
	"slices"
	"testing"

	"example.com/drover/internal/protocol/event"
)

func TestTheChecker(t *testing.T) {
	var (
		changed     = result{host: "a", outcome: event.Changed, printed: "j"}
		mixedUp     = result{host: "a", outcome: event.Changed, printed: "another job"}
		unknown     = result{host: "a", outcome: event.Unknown}
		unreachable = result{host: "a", outcome: event.Unreachable}
		failed      = result{host: "a", outcome: event.Failed}
		stranger    = result{host: "z", outcome: event.Unreachable}
	)
	type results = []result
	for name, c := range map[string]struct {
		told, kept         results
		runs               int
		unaccepted, killed bool
		want               []promise
	}{
		"it ran":                          {told: results{changed}, kept: results{changed}, runs: 1},
		"it did not start":                {told: results{unreachable}, kept: results{unreachable}},
		"a late result":                   {told: results{unknown}, kept: results{unknown, changed}, runs: 1},
		"the order was lost on its way":   {told: results{unknown}, kept: results{unknown}},
		"the agent was killed":            {told: results{unknown}, kept: results{unknown}, runs: 1, killed: true},
		"the request was lost":            {unaccepted: true},
		"the answer to it was lost":       {kept: results{changed}, runs: 1, unaccepted: true},
		"it ran twice":                    {told: results{changed}, kept: results{changed}, runs: 2, want: []promise{atMostOnce}},
		"twice, behind an unknown":        {told: results{unknown}, kept: results{unknown}, runs: 2, killed: true, want: []promise{atMostOnce}},
		"the history lost the job":        {told: results{changed}, runs: 1, want: []promise{resultsKept, oneOutcome}},
		"the history changed its mind":    {told: results{changed}, kept: results{unknown}, runs: 1, killed: true, want: []promise{resultsKept}},
		"a live agent lost its result":    {told: results{unknown}, kept: results{unknown}, runs: 1, want: []promise{resultsKept}},
		"no outcome":                      {want: []promise{oneOutcome}},
		"the client was never told":       {kept: results{changed}, runs: 1, want: []promise{oneOutcome}},
		"it was stored twice":             {told: results{changed}, kept: results{changed, changed}, runs: 1, want: []promise{oneOutcome}},
		"it was unknown twice":            {told: results{unknown}, kept: results{unknown, unknown}, want: []promise{oneOutcome}},
		"a known outcome was replaced":    {told: results{unreachable}, kept: results{unreachable, changed}, runs: 1, want: []promise{oneOutcome}},
		"a host that was not targeted":    {told: results{changed}, kept: results{changed, stranger}, runs: 1, want: []promise{oneOutcome}},
		"it ran, and there is no job":     {runs: 1, unaccepted: true, want: []promise{oneOutcome}},
		"it ran, and is called unreached": {told: results{unreachable}, kept: results{unreachable}, runs: 1, want: []promise{outcomeTrue}},
		"it is said to have run":          {told: results{changed}, kept: results{changed}, want: []promise{outcomeTrue}},
		"the result of another":           {told: results{mixedUp}, kept: results{mixedUp}, runs: 1, want: []promise{outcomeTrue}},
		"a fault is blamed on the call":   {told: results{failed}, kept: results{failed}, runs: 1, want: []promise{outcomeTrue}},
	} {
		checked := call{id: "j", hosts: []string{"a"}, accepted: !c.unaccepted, told: c.told, kept: c.kept, runs: map[string]int{"a": c.runs}}
		if c.killed {
			checked.forgetful = checked.hosts
		}
		var got []promise
		for _, v := range checked.check() {
			got = append(got, v.broken)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: broken are %q, not %q", name, got, c.want)
		}
	}
}

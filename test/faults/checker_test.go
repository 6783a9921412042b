// Package faults runs work on real servers, agents and SSH hosts while it breaks
// them, and then holds what was reported to what the hosts have done.
package faults

import (
	"fmt"
	"maps"
	"slices"

	"example.com/drover/internal/protocol/event"
)

// call appends its id to a file on each of its hosts, and prints that id.
type call struct {
	id    string
	hosts []string
	// accepted is set if the client was told that the work had been taken on.
	accepted bool
	// told are the results that the client was given as they came.
	told []result
	// kept are those that the history has in the end, in order. Of a play's call it keeps none, so they are those told.
	kept []result
	// runs counts the id in each host's file.
	runs map[string]int
	// forgetful are the hosts that may have lost its result: in a play all, in a job the agents that were killed meanwhile.
	forgetful []string
}

type result struct {
	host    string
	outcome event.Outcome
	// ended is set for an unknown outcome of which nothing runs any longer.
	ended bool
	// printed is the first line of the call's output, and message says why there is none.
	printed, message string
}

type promise string

const (
	atMostOnce  promise = "no call runs twice"
	resultsKept promise = "no acknowledged result is missing"
	oneOutcome  promise = "every host has exactly one outcome"
	outcomeTrue promise = "an outcome is what happened"
	filesWhole  promise = "no managed file is half written"
)

type violation struct {
	broken promise
	detail string
}

func (v violation) String() string { return fmt.Sprintf("broken: %s: %s", v.broken, v.detail) }

func (c *call) check() (found []violation) {
	hosts := slices.Concat(c.hosts, slices.Collect(maps.Keys(c.runs)))
	for _, r := range slices.Concat(c.told, c.kept) {
		hosts = append(hosts, r.host)
	}
	for _, host := range slices.Compact(slices.Sorted(slices.Values(hosts))) {
		for _, broken := range c.brokenOn(host) {
			detail := fmt.Sprintf("%s ran %d times on %s; told %+v, kept %+v", c.id, c.runs[host], host, on(host, c.told), on(host, c.kept))
			found = append(found, violation{broken, detail})
		}
	}
	return found
}

func (c *call) brokenOn(host string) (broken []promise) {
	runs, told, kept := c.runs[host], on(host, c.told), on(host, c.kept)
	note := func(p promise, holds bool) {
		if !holds && !slices.Contains(broken, p) {
			broken = append(broken, p)
		}
	}
	note(atMostOnce, runs <= 1)
	for _, r := range told {
		note(resultsKept, slices.Contains(kept, r))
	}
	// A job whose client never heard that it was accepted may be there, or not at all.
	if !slices.Contains(c.hosts, host) || !c.accepted && len(c.kept) == 0 {
		note(oneOutcome, runs == 0 && len(kept) == 0)
		return broken
	}
	note(oneOutcome, isOneOutcome(kept) && (isOneOutcome(told) || !c.accepted))
	if len(kept) == 0 {
		return broken
	}
	switch last := kept[len(kept)-1]; last.outcome {
	case event.Changed:
		note(outcomeTrue, runs > 0 && last.printed == c.id)
	case event.Unreachable:
		note(outcomeTrue, runs == 0)
	case event.Unknown:
		note(resultsKept, runs == 0 || slices.Contains(c.forgetful, host))
	default: // the call itself cannot fail
		note(outcomeTrue, false)
	}
	return broken
}

func (r result) mayStillRun() bool { return r.outcome == event.Unknown && !r.ended }

// isOneOutcome allows a late result to replace an unknown one, or the news that its work has ended.
func isOneOutcome(results []result) bool {
	return len(results) == 1 || len(results) == 2 && results[0].mayStillRun() && !results[1].mayStillRun()
}

func on(host string, results []result) []result {
	return slices.DeleteFunc(slices.Clone(results), func(r result) bool { return r.host != host })
}

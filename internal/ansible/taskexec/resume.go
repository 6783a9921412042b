package taskexec

import (
	"context"
	"maps"
	"slices"

	"example.com/drover/internal/ansible/resume"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/wire"
)

// gate asks the journal about a call just before it is sent. Only then are all its inputs
// known, since an action first renders its template or lists its files.
type gate struct {
	call *call
	next wire.Handler
}

// gated returns conn behind a gate, if the call is one for the journal.
func (c *call) gated(conn wire.Handler) wire.Handler {
	if c.Visit == nil || conn == nil {
		return conn
	}
	return gate{c, conn}
}

func (g gate) Call(ctx context.Context, sent *wire.Call, streams wire.Streams) (*value.Dict, error) {
	c := g.call
	if c.ticket == nil {
		c.ticket = c.Visit.Begin(resume.Call{
			Action: c.inputs(sent), Subject: c.subject(), Effect: c.effect(), Item: c.loopItem, Notify: c.notify, Worker: c.request.Worker.Name,
			NeedsData: c.Task.Register != "" || c.Task.Loop != nil && len(c.Task.Loop.BreakWhen) > 0, IgnoresErrors: c.ignoresErrors,
			Looks: c.onlyReads(), Gathers: c.gathersFacts(), Guard: c.guard(), Register: c.Task.Register,
		})
	}
	if c.ticket.Verdict != resume.Run {
		return nil, wire.Errorf(wire.Unreachable, "not started, since an earlier item is in doubt") // conclude has the other verdicts
	}
	return g.next.Call(ctx, sent, streams)
}

// inputs identifies all that decides what a call does, and where. No password is part of it.
func (c *call) inputs(sent *wire.Call) resume.Digest {
	inputs := []any{c.request.Module, c.request.Args}
	// Under run_once, whichever host comes first does the work.
	if !c.Visit.Once() || c.delegate != nil {
		inputs = append(inputs, c.request.Worker.Name, c.endpoint.Connection, c.endpoint.Address, int64(c.endpoint.Port), c.endpoint.User)
	}
	if sent.Become != nil {
		inputs = append(inputs, sent.Become.User)
	}
	for _, name := range slices.Sorted(maps.Keys(sent.Env)) {
		inputs = append(inputs, value.Tuple{name, sent.Env[name]})
	}
	for _, file := range sent.Files {
		inputs = append(inputs, value.Tuple{file.Name, file.SHA1, int64(file.Mode), file.Target})
	}
	return resume.Identify(inputs...)
}

// conclude applies the journal's verdict to a result, or records the result in the journal.
func (c *call) conclude(result draft) {
	switch ticket := c.ticket; {
	case ticket == nil || ticket.Verdict == resume.Held:
	case ticket.Verdict == resume.InDoubt:
		c.stopInDoubt(result, ticket.Reason)
	case ticket.Verdict == resume.RestartBlock:
		result.skip(nil)
		result.Code = CodeRestartBlock
		result.Data.Set("skip_reason", "Its block starts again from the top")
	case ticket.Verdict == resume.Replay:
		c.replay(result)
	case result.Outcome == event.Unreachable:
		ticket.Withdraw()
	case result.Outcome == event.Unknown || result.Code == CodeInterrupted: // the journal has it as started
	default:
		c.finish(result)
	}
}

// replay puts an earlier run's result in place of the call's.
func (c *call) replay(result draft) {
	ticket := c.ticket
	result.Outcome = ticket.Outcome
	result.Data = ticket.Data
	result.Code = ""
	result.Ignored = ticket.Outcome == event.Failed && c.ignoresErrors
	result.Notify, result.Resumed = ticket.Owed, event.Replayed
	if ticket.ChangedEarlier && result.Outcome == event.OK {
		result.Data.Set("changed", true)
		result.Outcome = event.Changed
	}
	if c.found.Builtin != nil && c.found.Builtin.Name == "slurp" {
		c.trackEncoded(result.Data.Text("content"))
	}
}

// finish records the result of a call that was made.
func (c *call) finish(result draft) {
	ticket := c.ticket
	c.review(result)
	if ticket.Verdict == resume.InDoubt {
		if !c.acted(result.Result) {
			ticket.Withdraw()
		}
		c.stopInDoubt(result, ticket.Reason)
		return
	}
	if ticket.Verdict == resume.Replay {
		result.Outcome, result.Data = ticket.Outcome, ticket.Data
		result.Ignored = ticket.Outcome == event.Failed && c.ignoresErrors
		result.Resumed = event.Replayed
	}
	ticket.Finish(result.Result, c.acted(result.Result))
	if ticket.ChangedEarlier && result.Outcome == event.OK {
		result.Data.Set("changed", true)
		result.Outcome = event.Changed
		result.Notify = ticket.Owed
		result.Resumed = event.ChangedEarlier
	}
}

func (s *step) stopInDoubt(result draft, reason string) {
	// The warning shows under no_log too, and only once for a whole loop.
	s.runner.Warn(s.Task.At.Errorf("%s is stopped: %s", s.Host.Name, reason).Error())
	result.Data = nil
	result.fail(wire.Errorf(wire.Unknown, "in doubt, and not run again"))
	result.Code, result.Ignored = CodeInDoubt, false
}

// acted reports whether a call did something that should not be done twice.
func (c *call) acted(result *event.Result) bool {
	// A command whose failure was excused by failed_when has only asked a question.
	if c.effect() < resume.Restart || !result.Outcome.Succeeded() || value.Truthy(result.Data.Get("rc")) && len(c.Task.ChangedWhen) == 0 {
		return false
	}
	// uri and Salt's functions do not say that they changed something.
	return result.Outcome == event.Changed || c.found.Builtin != nil && len(c.Task.ChangedWhen) == 0
}

// Reported returns a result as reports show and count it: with only what this run did.
func Reported(result *event.Result) *event.Result {
	if !slices.ContainsFunc(result.Parts(), func(part *event.Result) bool { return part.Resumed != "" }) {
		return result
	}
	shown := *result
	switch {
	case result.Items != nil:
		shown.Items = make([]*event.Result, len(result.Items))
		for i, item := range result.Items {
			shown.Items[i] = Reported(item)
		}
		return draft{&shown}.summarise()
	case result.Resumed == event.Replayed:
		shown.Outcome, shown.Ignored = event.Skipped, false
		shown.Data = value.DictOf("changed", false, "skipped", true, "skip_reason", "It finished in the run being resumed")
		shown.Data.Update(result.LoopVars)
	default:
		shown.Outcome, shown.Data = event.OK, result.Data.Clone()
		shown.Data.Set("changed", false)
	}
	return &shown
}

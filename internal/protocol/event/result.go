package event

import (
	"time"

	"example.com/drover/internal/lang/value"
)

// Outcome is how a call ended on a host. Every targeted host gets exactly one.
type Outcome string

// The outcomes.
const (
	OK          Outcome = "ok"
	Changed     Outcome = "changed"
	Skipped     Outcome = "skipped"
	Failed      Outcome = "failed"
	Unreachable Outcome = "unreachable" // the call did not start
	Unknown     Outcome = "unknown"     // the call may have run
)

// Succeeded reports whether the call ran and did not fail.
func (o Outcome) Succeeded() bool { return o == OK || o == Changed }

// Lost reports whether the host gave no answer.
func (o Outcome) Lost() bool { return o == Unreachable || o == Unknown }

// Resumption is what an earlier run has contributed to a result.
type Resumption string

// The kinds of Resumption.
const (
	// Replayed is an earlier run's result, which stands in for the call.
	Replayed Resumption = "replayed"
	// ChangedEarlier is a call that changed nothing now, since an earlier run made the change.
	ChangedEarlier Resumption = "changed_earlier"
)

// Result is what a task, or one item of its loop, came to on one host.
type Result struct {
	Host string
	// Module is the short name of the module, once its name was evaluated.
	Module string
	// Delegate is the host that did the work, if that was another.
	Delegate string
	Outcome  Outcome
	// Code, for programs, says why there was no answer: a wire.Code, "timeout", "interrupted" or "in_doubt".
	Code string
	// Data is the result as `register` stores it. It is never nil, and is shared: do not change it.
	Data *value.Dict
	// Ignored is set if ignore_errors or ignore_unreachable lets the host go on.
	Ignored bool
	NoLog   bool
	// ShowDiff is set if diff mode was on, so that Data's "diff" is to be shown.
	ShowDiff bool
	// ShowData is set if Data is the point of the task, as it is of debug.
	ShowData bool
	Duration time.Duration
	// Resumed is "" unless the run continues an earlier one.
	Resumed Resumption

	// Items are the results of a loop, if the task had one with any items.
	Items []*Result
	// Label, in an item's result, is how the item is shown.
	Label any
	// LoopVars, in an item's result, are `item` and its companions.
	LoopVars *value.Dict

	// Notify names the handlers that the task notifies if it changed something.
	Notify []string
	// FactsHost is the host that any facts in Data are about.
	FactsHost string
}

// Parts returns the results of the loop's items, or else the result itself.
func (r *Result) Parts() []*Result {
	if r.Items != nil {
		return r.Items
	}
	return []*Result{r}
}

// Tally is one host's line of the recap, counted as Ansible counts.
type Tally struct {
	Host        string `json:"host"`
	OK          int    `json:"ok"`
	Changed     int    `json:"changed"`
	Unreachable int    `json:"unreachable"`
	Failed      int    `json:"failed"`
	Skipped     int    `json:"skipped"`
	Rescued     int    `json:"rescued"`
	Ignored     int    `json:"ignored"`
}

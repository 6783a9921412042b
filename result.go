package drover

import (
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// Outcome is how a call ended on a host. Every targeted host gets exactly one.
type Outcome string

// The outcomes.
const (
	OK          Outcome = "ok"
	Changed     Outcome = "changed"
	Skipped     Outcome = "skipped"
	Failed      Outcome = "failed"
	Unreachable Outcome = "unreachable" // the call did not start, so it is safe to retry
	Unknown     Outcome = "unknown"     // the call may have run, or may still be running
)

// Answered reports whether the host's own answer is known, be it a failure.
func (o Outcome) Answered() bool { return o != Unreachable && o != Unknown }

// Result is what a call came to on one host.
type Result struct {
	Host    string
	Outcome Outcome
	// Code says why there was no answer: "unreachable", "unknown", "stopped",
	// "timeout", "interrupted", "no_helper", "become_wrong_password",
	// "become_missing_password", "become_denied" or "become_timeout".
	Code string
	// Data holds the module's result fields, as Ansible's `register` would. Its
	// values are nil, bool, int64, float64, string, []any and map[string]any.
	Data map[string]any
	// Items are the results of [Call.Items], in order.
	Items    []Result
	Duration time.Duration
}

// Message returns what the module or the connection had to say, if anything.
func (r Result) Message() string {
	message, _ := r.Data["msg"].(string)
	return message
}

// Results are those of every targeted host, by name.
type Results struct {
	// Contacted are the hosts that answered, whether or not the call failed.
	Contacted map[string]Result
	// Unreachable are the others. Their Outcome says whether the call may have run.
	Unreachable map[string]Result
}

func newResults() *Results {
	return &Results{Contacted: map[string]Result{}, Unreachable: map[string]Result{}}
}

func (r *Results) add(result Result) {
	if result.Outcome.Answered() {
		r.Contacted[result.Host] = result
	} else {
		r.Unreachable[result.Host] = result
	}
}

func publicResult(r *event.Result) Result {
	result := Result{Host: r.Host, Outcome: Outcome(r.Outcome), Code: r.Code, Data: publicMap(r.Data), Duration: r.Duration}
	for _, item := range r.Items {
		result.Items = append(result.Items, publicResult(item))
	}
	return result
}

func publicMap(d *value.Dict) map[string]any {
	converted, _ := value.ToGo(d).(map[string]any)
	return converted
}

package job

import (
	"fmt"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/wire"
)

// MaxReturn bounds one host's return, as JSON.
const MaxReturn = 64 << 20

// The values of Return.Code that are not a wire.Code.
const (
	CodeNotConnected = "not_connected"
	CodeNoSuchHost   = "no_such_host"
	CodeExpired      = "expired"
	CodeHalted       = "halted"
	CodeTimeout      = "timeout"
	CodeQueued       = "queued"
	// CodeEnded goes with an unknown outcome: it is not known how far the work got, but none of it still runs.
	CodeEnded = "ended"
	// CodeNotLoaded is for the hosts of a playbook that could not be read.
	CodeNotLoaded = "not_loaded"
	// CodeResultLost is what the client that started a job is told of a private result that the server no longer has.
	CodeResultLost = "result_lost"
)

// Return is how a job ended on a host. A later one replaces an unknown outcome.
type Return struct {
	Host    string        `json:"host"`
	Outcome event.Outcome `json:"outcome"`
	// Code and Message say why the work has no answer, or an incomplete one.
	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
	// Halt is set if it kept the host from starting.
	Halt Halt `json:"halt,omitzero"`
	// Results are the result fields of each call that was answered.
	Results []*value.Dict `json:"results,omitempty"`
	// Withheld is set if there were results, which the history does not keep, or keeps only with parts masked.
	Withheld bool      `json:"withheld,omitempty"`
	Duration Seconds   `json:"duration,omitempty"`
	Time     time.Time `json:"time,omitzero"` // when the server had it
}

// MayStillRun reports whether the work has not been seen to end.
func (r *Return) MayStillRun() bool { return r.Outcome == event.Unknown && r.Code != CodeEnded }

// RequireResults marks a return whose results were withheld as lost. It is for the client that started the job,
// which should have been given them.
func (r *Return) RequireResults() {
	if !r.Withheld {
		return
	}
	const format = "the job ran, with the outcome %s, but its result is lost: it is private, and so was kept only in the memory of the server"
	r.Message = fmt.Sprintf(format, r.Outcome)
	r.Code = CodeResultLost
	r.Results = nil
	r.Withheld = false
	if r.Outcome != event.Failed {
		r.Outcome = event.Unknown
	}
}

// Judge returns the outcome of calls that were all answered.
func Judge(results []*value.Dict) event.Outcome {
	outcome := event.Skipped
	for _, result := range results {
		if Retcode(result) != 0 {
			return event.Failed
		}
		if judged := event.Judge(result); judged.WorseThan(outcome) {
			outcome = judged
		}
	}
	return outcome
}

// Unanswered returns the outcome of a call that ended with an error of this code.
func Unanswered(code wire.Code) event.Outcome {
	switch code {
	case wire.Unreachable, wire.NoHelper:
		return event.Unreachable
	case wire.Unknown:
		return event.Unknown
	}
	return event.Failed
}

// Retcode is 0 unless the call failed: as event.HasFailed has it, or by what Salt reads in a return.
func Retcode(result *value.Dict) int64 {
	code, _ := value.ToInt(result.Get("retcode")) // 0 if there is none
	if !result.Has("retcode") {
		code, _ = value.ToInt(result.Get("rc"))
	}
	failed := event.HasFailed(result) || !result.Has("failed") && !result.Has("return") && code != 0
	returned := result.Dict("return")
	switch {
	case failed && code != 0:
		return code
	case failed, returned.Get("result") == false, returned.Get("success") == false:
		return 1
	}
	return 0
}

// Update is one step in the record of a job.
type Update struct {
	// Cursor, given back, continues after this update.
	Cursor uint64 `json:"cursor,omitempty"`
	// Job is set in the first.
	Job *Job `json:"job,omitempty"`
	// Released are the hosts that may start now, and not after Expires.
	Released []string  `json:"released,omitempty"`
	Expires  time.Time `json:"expires,omitzero"`
	Returns  []Return  `json:"returns,omitempty"`
	// Halt says why no further host will start, and Halted says it in words.
	Halt   Halt   `json:"halt,omitzero"`
	Halted string `json:"halted,omitempty"`
	// Done ends a stream: every host has an outcome.
	Done bool `json:"done,omitempty"`
}

// Summary is a job as a list shows it. Its Job has no lists of hosts.
type Summary struct {
	Job
	Expected int                   `json:"expected"`
	Outcomes map[event.Outcome]int `json:"outcomes"`
	Done     bool                  `json:"done"`
	// FailedElsewhere is set for a play that was halted for that cause.
	FailedElsewhere bool `json:"failed_elsewhere,omitempty"`
}

// Status is all that is known of a job.
type Status struct {
	Job
	Returns []Return `json:"returns"`
	// Running have been sent the job. Waiting have not: for their batch, or to connect.
	Running []string `json:"running"`
	Waiting []string `json:"waiting"`
	Halt    Halt     `json:"halt,omitzero"`
	Halted  string   `json:"halted,omitempty"`
	Done    bool     `json:"done"`
}

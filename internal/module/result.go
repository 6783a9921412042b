package module

import (
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/sys/process"
)

// Result holds the fields that any module may return.
type Result struct {
	Changed bool        `json:"changed"`
	Skipped bool        `json:"skipped,omitempty"`
	Msg     string      `json:"msg,omitempty"`
	Facts   *value.Dict `json:"ansible_facts,omitempty"`
}

// Diff is a change as --diff shows it. A result has one, or a list of them,
// under "diff". Before and After are both text or both dicts.
type Diff struct {
	Before       any    `json:"before"`
	After        any    `json:"after"`
	BeforeHeader string `json:"before_header,omitempty"`
	AfterHeader  string `json:"after_header,omitempty"`
	// Prepared is shown as it is, in place of a comparison.
	Prepared string `json:"prepared,omitempty"`
}

// Return is the result of one of Salt's functions, which give a bare value.
type Return struct {
	Result
	Value   any `json:"return"`
	Retcode int `json:"retcode"`
	// Masked, if set, holds the fields to store in the job history in place of the real ones.
	Masked *value.Dict `json:"masked,omitempty"`
}

// Outcome converts a typed result, and marks it failed if there is an error.
func Outcome(typed any, err error) *value.Dict {
	result, ok := value.From(typed).(*value.Dict)
	if !ok {
		result = value.DictOf("changed", false)
	}
	if err != nil {
		result.Set("failed", true)
		result.Set("msg", err.Error())
	}
	return result
}

// Transcript is the part of a result that describes a program that was run.
type Transcript struct {
	RC     int    `json:"rc,omitempty"`
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
}

// Transcribe returns an output's Transcript.
func Transcribe(output process.Output) *Transcript {
	return &Transcript{RC: output.ExitCode, Stdout: output.Stdout, Stderr: output.Stderr}
}

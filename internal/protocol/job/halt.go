package job

import (
	"strings"

	"example.com/drover/internal/protocol/event"
)

// Halt is why no further host starts a job.
type Halt struct {
	// Cause is stopped, killed, failhard, restored, restarted, client_lost, reported, reported_empty or failed_elsewhere.
	Cause Cause `json:"cause"`
	// By is the user who stopped or killed the job, or the host that failed.
	By string `json:"by,omitempty"`
}

// Cause is a kind of Halt. The zero value stands for a job that is not halted.
type Cause string

// The causes.
const (
	// Stopped lets the work that is under way finish, and Killed does not.
	Stopped    Cause = "stopped"
	Killed     Cause = "killed"
	FailedHard Cause = "failhard"
	Restored   Cause = "restored"

	// These end a play. FailedElsewhere fails it, whatever the outcomes of its own hosts.
	Restarted       Cause = "restarted"
	ClientLost      Cause = "client_lost"
	Reported        Cause = "reported"
	ReportedEmpty   Cause = "reported_empty"
	FailedElsewhere Cause = "failed_elsewhere"
)

// wordings are followed by Halt.By.
var wordings = map[Cause]string{
	Stopped:         "stopped by ",
	Killed:          "killed by ",
	FailedHard:      "failhard, after ",
	Restored:        "the server was restored, or lost part of its history",
	Restarted:       "the server was restarted",
	ClientLost:      "its client was lost",
	Reported:        "the client has reported",
	ReportedEmpty:   "the playbook did not load, or had no host to run on",
	FailedElsewhere: "the run failed on a host that is no agent, such as localhost",
}

const notStarted = "not started: "

// IsSet reports whether the job is halted.
func (h Halt) IsSet() bool { return h.Cause != "" }

// ByOperator reports whether a user has halted the job.
func (h Halt) ByOperator() bool { return h.Cause == Stopped || h.Cause == Killed }

func (h Halt) String() string {
	if wording, isKnown := wordings[h.Cause]; isKnown {
		return wording + h.By
	}
	return string(h.Cause)
}

// NotStarted is the return of a host that the halt has kept from starting.
func (h Halt) NotStarted(host string) Return {
	return Return{Host: host, Outcome: event.Unreachable, Code: CodeHalted, Message: notStarted + h.String(), Halt: h}
}

// releasedWordings are all that the first release stored of a halt. They must never change.
var releasedWordings = map[string]Cause{
	"stopped by ":                           Stopped,
	"killed by ":                            Killed,
	"failhard, after ":                      FailedHard,
	"the server was restored from a backup": Restored,
	"the server was restarted":              Restarted,
	"its client was lost":                   ClientLost,
	"the client has reported":               Reported,
}

// OrReleased returns h, or if that is not set, the halt that the first release meant by a text.
func (h Halt) OrReleased(text string) Halt {
	if h.IsSet() {
		return h
	}
	for wording, cause := range releasedWordings {
		if by, found := strings.CutPrefix(text, wording); found {
			return Halt{Cause: cause, By: by}
		}
	}
	return Halt{Cause: Cause(text)}
}

// Upgrade fills in the halts of an update that the first release stored.
func (u *Update) Upgrade() {
	u.Halt = u.Halt.OrReleased(u.Halted)
	for i, r := range u.Returns {
		if r.Code != CodeHalted {
			continue
		}
		// A host also has this code for reasons that did not halt its job.
		halt := r.Halt.OrReleased(strings.TrimPrefix(r.Message, notStarted))
		if wordings[halt.Cause] != "" {
			u.Returns[i].Halt = halt
		}
	}
}

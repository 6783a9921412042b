package api

import (
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
)

// Started is a job that is on the server's disk.
type Started struct {
	job.Job
	// Ticket lets the client that started a private job see its results.
	Ticket string `json:"ticket,omitempty"`
}

// JobQuery chooses from the history, newest first.
type JobQuery struct {
	// Function and User are globs.
	Function, User string
	// Running leaves out the jobs that are done.
	Running bool
	// Before continues a list after the job with this id.
	Before string
	Limit  int
	// Host keeps the jobs that were for one host, and Since, those that are no older.
	Host  string
	Since time.Time
}

// Stop lets no further host start a job.
type Stop struct {
	// Kill also ends the work that is under way.
	Kill bool `json:"kill,omitempty"`
}

// Retry repeats a job on the hosts where it failed or did not start.
type Retry struct {
	// Unknown adds the hosts where it may have run.
	Unknown bool `json:"unknown,omitempty"`
}

// Event has one of Salt's tags, and its fields.
type Event struct {
	// Cursor, given back, continues after this event. An event that has only a
	// cursor marks how far a stream has got.
	Cursor string      `json:"cursor,omitempty"`
	Tag    string      `json:"tag,omitempty"`
	Data   *value.Dict `json:"data,omitempty"`
}

// EventQuery chooses events: those from now on, unless After or Since is set.
type EventQuery struct {
	Tag   string // a glob
	After string
	Since time.Time
	// NoFollow ends the stream at the last event that is stored.
	NoFollow bool
}

// Function describes what can be called.
type Function struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Positional names the parameters that may be given without a name. FreeForm takes a command line.
	Positional []string    `json:"positional,omitempty"`
	FreeForm   bool        `json:"free_form,omitempty"`
	Parameters []Parameter `json:"parameters,omitempty"`
}

// Parameter is one of a function's.
type Parameter struct {
	Name     string   `json:"name"`
	Type     string   `json:"type"`
	Required bool     `json:"required,omitempty"`
	Default  string   `json:"default,omitempty"`
	Choices  []string `json:"choices,omitempty"`
	Doc      string   `json:"doc"`
}

// Words are a function and its arguments, as they would follow a target on a command line.
type Words struct {
	Line string `json:"line"`
}

// Playbook is one in the server's file_roots.
type Playbook struct {
	Name string `json:"playbook"`
	Env  string `json:"saltenv,omitempty"`
}

// PlaybookRequest has the server run a playbook.
type PlaybookRequest struct {
	Playbook
	job.Target
	// Hosts, if set, stand for Target.
	Hosts []string `json:"hosts,omitempty"`
	Check bool     `json:"check,omitempty"`
	Diff  bool     `json:"diff,omitempty"`
}

// Report ends a play.
type Report struct {
	// Returns need only a host, an outcome and a code.
	Returns []job.Return `json:"returns"`
	// FailedElsewhere says that the run failed on a host that is no agent.
	FailedElsewhere bool `json:"failed_elsewhere,omitempty"`
}

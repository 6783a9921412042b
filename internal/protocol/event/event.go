// Package event is what a run tells whoever is watching it.
package event

import "example.com/drover/internal/lang/value"

// Event is one of the types below.
type Event interface{ event() }

// Sink receives events. Those that a run is given are never called concurrently.
type Sink func(Event)

// Task describes one run of a task. Its events share the pointer.
type Task struct {
	Play string
	// Name is evaluated, and has the role's name in front if there is one.
	Name    string
	Module  string
	At      value.Position
	Handler bool
}

// PlayStarted opens a play, or one batch of it under `serial`.
type PlayStarted struct {
	Name  string
	Hosts []string
}

// TaskStarted opens a task on some hosts, each of which then gets a HostDone.
// Under the free strategy there is one for each host, and tasks overlap.
type TaskStarted struct {
	Task  *Task
	Hosts []string
}

// Output is a line that a command wrote, without its line end.
type Output struct {
	Task   *Task
	Host   string
	Stderr bool
	Line   string
}

// Retrying says that `until` was not met, and Left attempts remain.
type Retrying struct {
	Task *Task
	Host string
	Left int
}

// Polled says that a background job is still running.
type Polled struct {
	Task *Task
	Host string
	Job  string
}

// ItemDone is the result of one item of a loop.
type ItemDone struct {
	Task   *Task
	Result *Result
}

// HostDone is the result of a task on a host.
type HostDone struct {
	Task   *Task
	Result *Result
}

// Included says that the tasks of a file or role follow, for some hosts.
type Included struct {
	Name  string // the file's path, or the role's name
	Hosts []string
	// Label is the loop item, if HasLabel is set.
	Label    any
	HasLabel bool
}

// NoHostsMatched follows the PlayStarted of a play that has no hosts.
type NoHostsMatched struct{}

// NoHostsLeft says that failures have ended the run early.
type NoHostsLeft struct{}

// Warning is something that the operator should know, which stops nothing.
type Warning struct{ Text string }

// Recap closes a playbook. Tallies are sorted by host.
type Recap struct {
	Tallies []Tally
	// Stats are those of set_stats, by host or under RunStats; nil if there are none.
	Stats *value.Dict
}

// RunStats is the key in Recap.Stats of what belongs to no host.
const RunStats = "_run"

func (PlayStarted) event()    {}
func (TaskStarted) event()    {}
func (Output) event()         {}
func (Retrying) event()       {}
func (Polled) event()         {}
func (ItemDone) event()       {}
func (HostDone) event()       {}
func (Included) event()       {}
func (NoHostsMatched) event() {}
func (NoHostsLeft) event()    {}
func (Warning) event()        {}
func (Recap) event()          {}

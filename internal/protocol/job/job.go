// Package job says what a job is: the work, the hosts, and what each returned.
// The server's store, its HTTP API and its agents all hold these shapes, so add
// to them, and never rename.
package job

import (
	"fmt"
	"math"
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
)

// StartWindow is how long after its release a host may still start a job.
const StartWindow = time.Minute

// Call is a function and its arguments. They are data, never templates.
type Call struct {
	Function string      `json:"function"`
	Args     *value.List `json:"args,omitempty"`
	Kwargs   *value.Dict `json:"kwargs,omitempty"`
}

// Positional returns the arguments that have no name.
func (c *Call) Positional() []any {
	if c.Args == nil {
		return nil
	}
	return c.Args.Items
}

// Work is what each host does: the calls in order, whether or not one fails.
type Work struct {
	Calls  []Call            `json:"calls"`
	Check  bool              `json:"check,omitempty"`
	Diff   bool              `json:"diff,omitempty"`
	Env    map[string]string `json:"env,omitempty"`
	Become *Become           `json:"become,omitempty"`
	// Limit ends the work on a host after this long.
	Limit Seconds `json:"limit,omitempty"`
	// Executors and Splay, if set, stand for the agent's module_executors and splaytime.
	Executors []string `json:"module_executors,omitempty"`
	Splay     Seconds  `json:"splaytime,omitempty"`
	// Returners are given each result, in order. A name is served by the server or the agent, whichever has it.
	Returners []string `json:"returners,omitempty"`
}

// Become has no password, since a job is stored.
type Become struct {
	User   string `json:"user"`
	Method string `json:"method,omitempty"` // sudo if empty
}

// Target chooses hosts in one of Salt's ways.
type Target struct {
	Expression string `json:"target"`
	Match      string `json:"match,omitempty"` // glob if empty
	Delimiter  string `json:"delimiter,omitempty"`
}

// Request asks for a job.
type Request struct {
	// ID is chosen by the server if empty. One that is in use is refused.
	ID string `json:"id,omitempty"`
	Target
	// Hosts, if set, are what the client has resolved Target to. In a Job, they
	// are the hosts that each get one outcome.
	Hosts []string `json:"hosts,omitempty"`
	Work
	// Timeout is how long a host may be silent before it is asked whether the job
	// still runs, and how long it then has to say so.
	Timeout Seconds `json:"timeout,omitempty"`
	// Queue keeps the job this long for hosts that are not connected.
	Queue Seconds `json:"queue,omitempty"`
	// Subset picks this many at random, of the connected hosts that have the functions.
	Subset int `json:"subset,omitempty"`
	// Batch is how many hosts work at once: a count, or a percentage such as "10%".
	Batch     string  `json:"batch,omitempty"`
	BatchWait Seconds `json:"batch_wait,omitempty"`
	FailHard  bool    `json:"failhard,omitempty"`
	// NoLog keeps arguments and results out of the history and the events.
	NoLog    bool        `json:"no_log,omitempty"`
	Metadata *value.Dict `json:"metadata,omitempty"`
}

// Job is a request that was accepted.
type Job struct {
	Request
	User string `json:"user"`
	// Auth is the backend that knows User. An administrator has none.
	Auth string    `json:"auth,omitempty"`
	Time time.Time `json:"time"`
	// Play is set if a client evaluates the work, and relays it call by call.
	Play bool `json:"play,omitempty"`
	// Local is set if the work was started on its one host, which then reported it.
	Local bool `json:"local,omitempty"`
	// Schedule names the entry of a schedule that started it.
	Schedule string `json:"schedule,omitempty"`
	// Missing are those of Hosts that were named and have no accepted key.
	Missing []string `json:"missing,omitempty"`
	// Queued are those of Hosts that were offline, and are waited for.
	Queued []string `json:"queued,omitempty"`
	// Undecided were left out, since the grains that the target asks for are not known.
	Undecided []string `json:"undecided,omitempty"`
	// Private is set if results go only to the client that started the job.
	Private bool `json:"private,omitempty"`
	// Masked is set if the stored arguments are not the real ones.
	Masked bool `json:"masked,omitempty"`
}

// Functions returns the names of the calls.
func (w *Work) Functions() []string {
	names := make([]string, len(w.Calls))
	for i, call := range w.Calls {
		names[i] = call.Function
	}
	return names
}

// Seconds is a length of time as JSON carries it.
type Seconds float64

// Duration converts s, which is cut to a century.
func (s Seconds) Duration() time.Duration {
	return time.Duration(math.Min(float64(s), 100*365*24*3600) * float64(time.Second))
}

// NewID returns the id that Salt gives a job made at t.
func NewID(t time.Time) string {
	return strings.Replace(t.UTC().Format("20060102150405.000000"), ".", "", 1)
}

// CheckID refuses an id that could not name a file or a subject.
func CheckID(id string) error {
	const allowed = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-"
	if id == "" || len(id) > 64 || strings.Trim(id, allowed) != "" {
		return fmt.Errorf("%.80q is not a job id: use up to 64 letters, digits, _ and -", id)
	}
	return nil
}

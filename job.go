package drover

import (
	"strings"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/args"
)

// Target chooses agents in one of Salt's ways.
type Target struct {
	Expression string
	// Match is "glob" if empty, or "pcre", "list", "grain", "grain_pcre", "pillar",
	// "pillar_pcre", "pillar_exact", "ipcidr", "nodegroup", "compound" or "range".
	Match string
	// Delimiter separates the keys of a grain or pillar target; it is ":" if empty.
	Delimiter string
}

// Glob targets the agents whose id matches a pattern such as "web*".
func Glob(pattern string) Target { return Target{Expression: pattern} }

// List targets agents by id. One that does not exist gets the outcome [Unreachable].
func List(ids ...string) Target { return Target{Expression: strings.Join(ids, ","), Match: "list"} }

// Function is one of Salt's functions or Ansible's modules, with its arguments.
// They are data: no string is a template, or is read as YAML.
type Function struct {
	Name   string
	Args   []any
	Kwargs map[string]any
}

// Func returns a function with arguments that have no name.
func Func(name string, args ...any) Function { return Function{Name: name, Args: args} }

func (f *Function) call() job.Call {
	return args.NewCall(f.Name, value.From(f.Args).(*value.List).Items, value.From(f.Kwargs).(*value.Dict))
}

// Job is work for the agents that match a target.
type Job struct {
	Target Target
	// Functions run in order on each host, whether or not one fails.
	Functions []Function
	// ID is chosen by the server if empty. One that is in use is refused.
	ID string

	// Check changes nothing, and reports what would change.
	Check bool
	// BecomeUser runs the functions as that user, through sudo.
	BecomeUser string
	// Limit ends the work on a host after this long.
	Limit time.Duration
	// Timeout is how long a host may be silent before it is asked whether the job
	// still runs. One that says so is waited for; one that does not is [Unknown].
	Timeout time.Duration
	// Queue keeps the job this long for hosts that are offline, rather than
	// reporting them at once.
	Queue time.Duration

	// Subset picks this many at random, of the connected hosts that have the functions.
	Subset int
	// Batch is how many hosts work at once: a count, or a percentage such as "10%".
	Batch string
	// BatchWait is the pause between one host's end and the next one's start.
	BatchWait time.Duration
	// FailHard starts no further host once one has failed.
	FailHard bool

	// NoLog keeps arguments and results out of the job history and the events.
	NoLog bool
	// Metadata is stored with the job, and is in its events.
	Metadata map[string]any
	// Returners are given each result, in order. They are named in the configuration
	// of the server or the agent; a host fails, without running, if neither has one.
	Returners []string
}

// NewJob returns a job of one function.
func NewJob(target Target, function string, args ...any) Job {
	return Job{Target: target, Functions: []Function{Func(function, args...)}}
}

func (j *Job) request() *job.Request {
	seconds := func(d time.Duration) job.Seconds { return job.Seconds(d.Seconds()) }
	request := &job.Request{
		ID: j.ID, Target: job.Target(j.Target), Work: job.Work{Check: j.Check, Limit: seconds(j.Limit)},
		Timeout: seconds(j.Timeout), Queue: seconds(j.Queue),
		Subset: j.Subset, Batch: j.Batch, BatchWait: seconds(j.BatchWait), FailHard: j.FailHard, NoLog: j.NoLog,
	}
	request.Returners = j.Returners
	for _, f := range j.Functions {
		request.Calls = append(request.Calls, f.call())
	}
	if j.BecomeUser != "" {
		request.Become = &job.Become{User: j.BecomeUser}
	}
	if len(j.Metadata) > 0 {
		request.Metadata = value.From(j.Metadata).(*value.Dict)
	}
	return request
}

// Return is how a job ended on one host.
type Return struct {
	Host    string
	Outcome Outcome
	// Code and Message say why there is no answer, or an incomplete one. Besides
	// those of [Result], the codes are "not_connected", "no_such_host", "expired" and "halted".
	Code, Message string
	// Value and Retcode are those of the first function.
	Answer
	// Answers has one for each function that answered, in order.
	Answers []Answer
	// Withheld is set if there were answers, which only the client that started
	// the job is given: those of pillar functions, and of [Job.NoLog].
	Withheld bool
	Duration time.Duration
}

// Answer is what one function gave.
type Answer struct {
	// Value is what a function of Salt's returned, the result fields of a module
	// of Ansible's, or the reason for a failure. Its types are those of [Result.Data].
	Value any
	// Retcode is 0 unless the function failed.
	Retcode int
}

func publicReturn(r *job.Return) Return {
	public := Return{Host: r.Host, Outcome: Outcome(r.Outcome), Code: r.Code, Message: r.Message, Withheld: r.Withheld, Duration: r.Duration.Duration()}
	for i := range r.Results {
		v, retcode := r.Answer(i)
		public.Answers = append(public.Answers, Answer{value.ToGo(v), int(retcode)})
	}
	if len(public.Answers) > 0 {
		public.Answer = public.Answers[0]
	} else {
		_, retcode := r.Answer(0)
		public.Retcode = int(retcode)
	}
	return public
}

// JobStatus is all that is known of a job.
type JobStatus struct {
	ID        string
	Target    Target
	Functions []string
	User      string
	Time      time.Time
	Returns   map[string]Return
	// Running have been sent the job. Waiting have not: for their batch, or to connect.
	Running, Waiting []string
	// Done is set once every host has an outcome. A late result still replaces an [Unknown] one.
	Done bool
}

func publicStatus(s *job.Status) *JobStatus {
	public := &JobStatus{
		ID: s.ID, Target: Target(s.Target), Functions: s.Functions(), User: s.User, Time: s.Time,
		Returns: make(map[string]Return, len(s.Returns)), Running: s.Running, Waiting: s.Waiting, Done: s.Done,
	}
	for _, r := range s.Returns {
		public.Returns[r.Host] = publicReturn(&r)
	}
	return public
}

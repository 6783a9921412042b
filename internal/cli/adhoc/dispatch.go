package adhoc

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/cli/session"
	"example.com/drover/internal/lang/value"
	shellwords "example.com/drover/internal/lang/words"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
	saltargs "example.com/drover/internal/salt/args"
)

// jobFlags are those of `drover run` that come from Salt.
type jobFlags struct {
	job.Request
	async            bool
	batchWait, queue time.Duration
	// given reports whether a flag was typed. It is nil where these flags do not exist.
	given func(name string) bool
}

func (j *jobFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&j.Batch, "batch", "", "work on this `many` hosts at once: a count, or a percentage")
	flags.Var(cmdline.Duration{Duration: &j.batchWait}, "batch-wait", "with --batch, wait this long after a host before starting the next")
	flags.BoolVar(&j.FailHard, "failhard", false, "start no further host once one has failed")
	flags.Var(cmdline.HostCount{Count: &j.Subset}, "subset", "run on this `number` of the hosts, picked at random")
	flags.BoolVar(&j.async, "async", false, "for agents: print the job's id, and do not wait")
	flags.Var(cmdline.Duration{Duration: &j.queue}, "queue", "for agents: keep the job this long for those that are offline, such as 2h")
	flags.StringVar(&j.ID, "jid", "", "for agents: the job's `id`; one that is in use is refused")
	flags.BoolVar(&j.NoLog, "no-log", false, "for agents: keep arguments and results out of the job history")
	flags.StringSliceVar(&j.Returners, "return", nil, "for agents: also give each result to the returners of these `names`, in order")
	j.given = flags.Changed
}

// dispatch is one ad-hoc call on its way. Agents get it as a job, which outlives
// this process, wherever the work needs no controller. For other hosts and other
// work, it is made from here.
type dispatch struct {
	*adHoc
	w       *workspace.Workspace
	pattern string
	missing []string

	task   *playbook.Task // nil if only agents know the function
	direct []*inventory.Host
	// request has no hosts unless there is a job.
	request job.Request
}

func (d *dispatch) plan(ctx context.Context, words []string) (err error) {
	if _, err := job.Window(d.job.Batch, 1); err != nil {
		return cmdline.Usagef("%v", err)
	}
	d.request = d.job.Request
	d.request.Target = d.target.Of(d.pattern)
	d.request.BatchWait = job.Seconds(d.job.batchWait.Seconds())
	d.request.Queue = job.Seconds(d.job.queue.Seconds())
	d.request.Work = job.Work{Check: d.Options.Check, Diff: d.w.Diff, Limit: job.Seconds(d.Config.TaskTimeout.Seconds())}
	d.request.Returners = d.job.Returners
	d.request.NoLog = d.request.NoLog || d.Config.NoLog
	if d.job.given != nil && d.job.given("timeout") {
		d.request.Timeout = job.Seconds(d.Config.Timeout.Seconds())
	}

	d.task, err = d.adHoc.task(d.w, words)
	if err == nil {
		d.split(ctx, words)
	} else if d.onlyAgentsKnow(words) {
		err = d.planForAgents(words)
	}
	if err != nil {
		return err
	}
	if len(d.direct) > 0 && (d.job.async || d.job.queue > 0 || d.job.ID != "" || len(d.job.Returners) > 0) {
		return fmt.Errorf("--async, --queue, --jid and --return need a job that agents can do by themselves, and %s would need this process: "+
			"it is not an agent, or the call has a template, a password, --stream or a file to send", job.Fold(taskexec.Names(d.direct)))
	}
	if len(d.request.Hosts) > 0 && d.job.given != nil && (d.job.given("file-root") || d.job.given("pillar-root")) {
		const format = "--file-root and --pillar-root are for hosts without an agent, and %s would use the server's roots: leave those out of the target"
		return fmt.Errorf(format, job.Fold(d.request.Hosts))
	}
	if d.job.Subset > 0 && len(d.direct) > 0 {
		return d.pickSubset(ctx)
	}
	return nil
}

// pickSubset narrows the hosts as the server does for a job. Only an agent is known to be offline beforehand.
func (d *dispatch) pickSubset(ctx context.Context) error {
	agentIDs := map[*inventory.Host]string{}
	for _, host := range d.direct {
		if id := d.w.AgentOf(ctx, host); id != "" {
			agentIDs[host] = id
		}
	}
	connected := map[string]bool{}
	if len(agentIDs) > 0 {
		found, err := d.w.Client.Hosts(ctx, api.HostQuery{})
		if err != nil {
			return app.ServerError(err)
		}
		for _, agent := range found.Hosts {
			connected[agent.ID] = agent.State == api.Connected
		}
	}
	d.direct = job.Subset(d.direct, d.job.Subset, func(host *inventory.Host) bool {
		id, isAgent := agentIDs[host]
		return !isAgent || connected[id]
	})
	d.missing = nil
	if len(d.direct) == 0 {
		return app.ExitError{Code: app.ExitNoHosts, Cause: fmt.Errorf("no host that matches %.200q is connected", d.pattern)}
	}
	return nil
}

// onlyAgentsKnow reports whether a function may be one that the agents have synced, or is several.
func (d *dispatch) onlyAgentsKnow(words []string) bool {
	isOther := func(h *inventory.Host) bool { return !d.w.IsAgent(h.Name) }
	return len(d.direct) > 0 && !slices.ContainsFunc(d.direct, isOther) && d.w.Catalogue.Modules.Find(d.function(words)) == nil
}

func (d *dispatch) planForAgents(words []string) (err error) {
	function := d.function(words)
	if len(words) == 0 {
		if words, err = shellwords.Split(d.args); err != nil {
			return err
		}
	} else {
		words = words[1:]
	}
	d.request.Calls, err = saltargs.Calls(d.w.Catalogue.Modules, function, words, ",")
	if err != nil {
		const format = "%s names %d functions: put a comma, as a word of its own, between the arguments of each"
		return cmdline.Usagef(format, function, strings.Count(function, ",")+1)
	}
	if d.Config.Become {
		d.request.Become = &job.Become{User: d.Config.BecomeFor(d.Config.BecomeMethod).User, Method: d.Config.BecomeMethod}
	}
	d.request.Hosts, d.direct = taskexec.Names(d.direct), nil
	return nil
}

// split moves into the job the agents for which the task comes to one and the same call.
func (d *dispatch) split(ctx context.Context, words []string) {
	if needsPlay(d.task) || d.AsAnsible || !d.SpansAgents {
		return
	}
	var first *wire.Call
	var agents []string
	var direct []*inventory.Host
	for _, host := range d.direct {
		call := d.w.ForAgent(ctx, d.task, host)
		first = cmp.Or(first, call)
		if call != nil && isSameCall(call, first) {
			agents = append(agents, host.Name)
		} else {
			direct = append(direct, host)
		}
	}
	// --batch, --subset and --failhard apply to all the hosts together, so those cannot be split between a job and direct calls.
	if isPaced := d.job.Batch != "" || d.job.Subset > 0 || d.job.FailHard; first == nil || isPaced && len(direct) > 0 {
		return
	}
	d.request.Calls = []job.Call{d.jobCall(first, words)}
	if first.Become != nil {
		d.request.Become = &job.Become{User: first.Become.User, Method: first.Become.Method}
	}
	if d.request.Batch == "" && d.job.given("forks") {
		d.request.Batch = fmt.Sprint(d.Config.Forks)
	}
	d.request.Hosts, d.direct = agents, direct
}

// isSameCall compares what a host's variables can change in a call.
func isSameCall(a, b *wire.Call) bool {
	return reflect.DeepEqual(a.Become, b.Become) && value.Equal(a.Args, b.Args)
}

// jobCall leaves the words of one of Salt's functions as they were typed, for the agent to bind.
// The arguments of Ansible's modules have names from the start.
func (d *dispatch) jobCall(call *wire.Call, words []string) job.Call {
	m := d.w.Catalogue.Modules.Find(call.Function)
	if !m.IsFunction() || len(words) == 0 {
		return saltargs.Unbind(m, call.Args)
	}
	positional, named := saltargs.Parse(m, words[1:])
	return saltargs.NewCall(m.Name, positional, named)
}

func (d *dispatch) run(ctx context.Context) (err error) {
	if err := d.StartAdHocReports(report.RunDocument, report.Merged); err != nil {
		return err
	}
	var started *api.Started
	info := &event.Task{At: session.CommandLine}
	names := taskexec.Names(d.direct)
	if d.task != nil {
		info.Name, info.Module = value.Str(d.task.Module), d.task.ShortModule()
	} else {
		info.Name = strings.Join(d.request.Functions(), ",")
		info.Module = info.Name
	}
	if len(d.request.Hosts) > 0 {
		d.request.Hosts, d.missing = append(d.request.Hosts, d.missing...), nil
		started, err = d.w.Client.Start(context.WithoutCancel(ctx), &d.request)
		if err != nil || d.job.async {
			d.Reports = nil
			return cmp.Or(app.ServerError(err), d.ShowID(started))
		}
		names = append(names, started.Hosts...)
	}
	d.w.Emit(event.TaskStarted{Task: info, Hosts: append(names, d.missing...)})
	for _, name := range d.missing {
		absent := job.Return{Host: name, Outcome: event.Unreachable, Code: job.CodeNoSuchHost, Message: "no such host"}
		d.w.Emit(event.HostDone{Task: info, Result: taskexec.Returned(&d.request.Work, &absent)})
	}
	var running sync.WaitGroup
	if started != nil {
		running.Go(func() { d.Await(ctx, d.w.Client, started, info, d.w.Emit) })
	}
	if len(d.direct) > 0 {
		pace := d.request.Pace(len(d.direct))
		if d.request.Batch == "" {
			pace.Window = d.Config.Forks
		}
		d.w.Target(ctx, d.direct)
		d.w.RunAll(ctx, d.task, info, d.direct, pace, d.w.Emit)
	}
	running.Wait()
	return nil
}

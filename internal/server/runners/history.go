package runners

import (
	"context"
	"slices"
	"strings"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/server/operations"
)

type jobArgs struct {
	ID string `arg:"jid,required" doc:"The job's id."`
}

type lookupArgs struct {
	jobArgs
	Returned bool `arg:"returned" default:"true" doc:"List the hosts that answered."`
	Missing  bool `arg:"missing" doc:"List the hosts that did not."`
}

type searchArgs struct {
	Metadata  *value.Dict `arg:"search_metadata" doc:"Only jobs whose metadata has one of these entries."`
	Functions []string    `arg:"search_function" doc:"Only jobs with a function that matches one of these globs."`
	Targets   []string    `arg:"search_target" doc:"Only jobs whose target matches one of these globs."`
}

type countArgs struct {
	Count int `arg:"count,required" doc:"How many jobs."`
}

func history() []*module.Module {
	id := []string{"jid"}
	return []*module.Module{
		define("jobs.active", "Describe the jobs that are not done.", nil, active),
		define("jobs.lookup_jid", "Return a job's results.", id, lookup),
		define("jobs.list_job", "Describe a job, with its results.", id, listJob),
		define("jobs.print_job", "Describe a job, with its results, under its id.", id,
			func(ctx context.Context, actor *operations.Actor, args *jobArgs) (any, error) {
				described, err := listJob(ctx, actor, args)
				return value.DictOf(args.ID, described), err
			}),
		define("jobs.exit_success", "Say of each host whether a job succeeded there.", id, exitSuccess),
		define("jobs.list_jobs", "Describe the jobs that are kept.", nil, listJobs),
		define("jobs.list_jobs_filter", "Describe the latest jobs.", []string{"count"}, latest),
		define("jobs.last_run", "Describe the latest job, with its results.", nil, lastRun),
	}
}

// describe has Salt's names for a job's fields, with more before the time.
func describe(j *job.Job, more ...any) *value.Dict {
	target, kind := j.SaltTarget()
	described := value.DictOf("Function", j.SaltFunction(), "Arguments", j.SaltArguments(true), "Target", target, "Target-type", kind, "User", j.User)
	if j.Metadata != nil {
		described.Set("Metadata", j.Metadata)
	}
	described.Update(value.DictOf(append(more, "StartTime", j.Time.UTC().Format("2006, Jan 02 15:04:05.000000"))...))
	return described
}

// answered leaves out the hosts that Salt would have no return of.
func answered(status *job.Status) []job.Return {
	return slices.DeleteFunc(slices.Clone(status.Returns), func(r job.Return) bool { return r.Outcome.Lost() || r.Code == string(wire.Stopped) })
}

// statusOf is empty for a job that is not known, as in Salt.
func statusOf(ctx context.Context, actor *operations.Actor, id string) (*job.Status, error) {
	status, err := actor.Status(ctx, id, "")
	if api.CodeOf(err) == api.UnknownJob {
		return new(job.Status), nil
	}
	return status, err
}

func active(ctx context.Context, actor *operations.Actor, _ *struct{}) (any, error) {
	listed, err := actor.Jobs(ctx, api.JobQuery{Running: true})
	all := value.NewDict(len(listed))
	for _, summary := range slices.Backward(listed) {
		status, err := statusOf(ctx, actor, summary.ID)
		if err != nil {
			return nil, err
		}
		running, returned := value.NewList(), value.NewList()
		for _, host := range status.Running {
			running.Append(value.DictOf(host, actor.PID(ctx, host))) // the agent's, since a job is no process of its own
		}
		for _, answer := range answered(status) {
			returned.Append(answer.Host)
		}
		described := describe(&summary.Job)
		described.Update(value.DictOf("Running", running, "Returned", returned))
		all.Set(summary.ID, described)
	}
	return all, err
}

func lookup(ctx context.Context, actor *operations.Actor, args *lookupArgs) (any, error) {
	status, err := statusOf(ctx, actor, args.ID)
	if err != nil {
		return nil, err
	}
	all, returned := value.NewDict(len(status.Hosts)), map[string]bool{}
	for _, answer := range answered(status) {
		returned[answer.Host] = true
		if args.Returned {
			v, _, _ := status.SaltReturn(&answer)
			all.Set(answer.Host, v)
		}
	}
	for _, host := range status.Hosts {
		if args.Missing && !returned[host] {
			all.Set(host, "Minion did not return")
		}
	}
	return all, nil
}

func listJob(ctx context.Context, actor *operations.Actor, args *jobArgs) (any, error) {
	status, err := actor.Status(ctx, args.ID, "")
	if err != nil {
		return nil, err
	}
	results := value.NewDict(len(status.Returns))
	for _, answer := range answered(status) {
		v, retcode, success := status.SaltReturn(&answer)
		results.Set(answer.Host, value.DictOf("return", v, "retcode", retcode, "success", success))
	}
	described := value.DictOf("jid", status.ID)
	described.Update(describe(&status.Job, "Minions", slices.Sorted(slices.Values(status.SaltMinions()))))
	described.Set("Result", results)
	return described, nil
}

func exitSuccess(ctx context.Context, actor *operations.Actor, args *jobArgs) (any, error) {
	status, err := statusOf(ctx, actor, args.ID)
	if err != nil {
		return nil, err
	}
	succeeded := map[string]bool{}
	for _, host := range status.Hosts {
		succeeded[host] = false
	}
	for _, answer := range status.Returns {
		succeeded[answer.Host] = answer.Outcome.Succeeded() && status.Halt.Cause != job.FailedElsewhere
	}
	return succeeded, nil
}

func (args *searchArgs) admits(j *job.Job) bool {
	anyMatch := func(globs, texts []string) bool {
		return len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool {
			return slices.ContainsFunc(texts, func(text string) bool { return match.Glob(glob, text) })
		})
	}
	shared := args.Metadata.Len() == 0
	for name, wanted := range args.Metadata.Fields() {
		shared = shared || j.Metadata.Has(name) && value.Equal(j.Metadata.Get(name), wanted)
	}
	return shared && anyMatch(args.Functions, j.Functions()) && anyMatch(args.Targets, append(strings.Split(j.Expression, ","), j.Expression))
}

func listJobs(ctx context.Context, actor *operations.Actor, args *searchArgs) (any, error) {
	listed, err := actor.Jobs(ctx, api.JobQuery{})
	all := value.NewDict(0)
	for _, summary := range slices.Backward(listed) {
		if args.admits(&summary.Job) {
			all.Set(summary.ID, describe(&summary.Job))
		}
	}
	return all, err
}

func latest(ctx context.Context, actor *operations.Actor, args *countArgs) (any, error) {
	listed, err := actor.Jobs(ctx, api.JobQuery{Limit: max(args.Count, 1)})
	all := value.NewList()
	for _, summary := range slices.Backward(listed) {
		all.Append(describe(&summary.Job, "JID", summary.ID))
	}
	return all, err
}

func lastRun(ctx context.Context, actor *operations.Actor, _ *struct{}) (any, error) {
	listed, err := actor.Jobs(ctx, api.JobQuery{Limit: 1})
	if len(listed) == 0 {
		return false, err
	}
	described, err := listJob(ctx, actor, &jobArgs{listed[0].ID})
	return value.DictOf(listed[0].ID, described), err
}

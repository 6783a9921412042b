package saltutil

import (
	"context"
	"fmt"
	"slices"
	"syscall"

	"example.com/drover/internal/lang/pyre"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

func jobFunctions() []*module.Module {
	stop := func(signal syscall.Signal) func(context.Context, *module.Call, *jobArgs) (any, error) {
		return func(ctx context.Context, call *module.Call, args *jobArgs) (any, error) {
			return signalJob(ctx, call, &signalArgs{*args, int(signal)})
		}
	}
	return []*module.Module{
		function("saltutil.running", "Describe the jobs that are running.", func(ctx context.Context, call *module.Call, _ *struct{}) (any, error) {
			return call.Agent.Jobs(ctx), nil
		}),
		function("saltutil.find_job jid", "Describe a job, if it is running.", func(ctx context.Context, call *module.Call, args *jobArgs) (any, error) {
			return args.find(ctx, call).Clone(), nil
		}),
		function("saltutil.is_running fun", "Describe the running jobs of a function.", isRunning),
		function("saltutil.term_job jid", "End a job, as if by SIGTERM.", stop(syscall.SIGTERM)),
		function("saltutil.kill_job jid", "End a job, as if by SIGKILL.", stop(syscall.SIGKILL)),
		function("saltutil.signal_job jid sig", "End a job, as if by the given signal.", signalJob),
	}
}

type jobArgs struct {
	ID string `arg:"jid,required" doc:"The job's id."`
}

func (a *jobArgs) find(ctx context.Context, call *module.Call) *value.Dict {
	for _, job := range call.Agent.Jobs(ctx) {
		if job.Text("jid") == a.ID {
			return job
		}
	}
	return nil
}

type isRunningArgs struct {
	Function string `arg:"fun,required" doc:"A glob for the function's name."`
}

func isRunning(ctx context.Context, call *module.Call, args *isRunningArgs) (any, error) {
	var matching []*value.Dict
	for _, job := range call.Agent.Jobs(ctx) {
		functions, areSeveral := value.Items(job.Get("fun"))
		if !areSeveral {
			functions = []any{job.Get("fun")}
		}
		if slices.ContainsFunc(functions, func(name any) bool { return pyre.Fnmatch(args.Function, value.Str(name)) }) {
			matching = append(matching, job)
		}
	}
	return matching, nil
}

type signalArgs struct {
	jobArgs
	Signal int `arg:"sig,required" doc:"The signal's number: 1, 2, 3, 9 or 15."`
}

func signalJob(ctx context.Context, call *module.Call, args *signalArgs) (any, error) {
	signal := syscall.Signal(args.Signal)
	if !slices.Contains([]syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL, syscall.SIGTERM}, signal) {
		return nil, fmt.Errorf("a job is not a process, and can only be ended: sig must be 1, 2, 3, 9 or 15, and is %d", args.Signal)
	}
	job := args.find(ctx, call)
	if job == nil || !call.Check && !call.Agent.StopJob(args.ID, signal) {
		return "", nil
	}
	return module.Changed(true, fmt.Sprintf("Signal %d sent to job %s at pid %s", args.Signal, args.ID, value.Str(job.Get("pid")))), nil
}

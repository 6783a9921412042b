package operations

import (
	"context"
	"slices"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/salt/args"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/server/access"
	"example.com/drover/internal/server/jobs"
)

// Play holds a job whose work the client evaluates. It grants nothing: each call is checked as it is relayed.
func (a *Actor) Play(ctx context.Context, request *job.Request, started func(*job.Job) error) error {
	request.Hosts = keep(request.Hosts, func(id string) bool { return a.sees(ctx, id) })
	return a.parts.Jobs.Play(ctx, a.User.Account, request, func(j *job.Job) error {
		_ = a.Record("play.start", j.ID+": "+describe(request), nil) // it only returns the error that it is given
		return started(j)
	})
}

// Report ends a play of the user's.
func (a *Actor) Report(ctx context.Context, id string, report api.Report) error {
	report.Returns = keep(report.Returns, func(r job.Return) bool { return a.sees(ctx, r.Host) })
	return a.parts.Jobs.Report(ctx, a.User.Account, id, report)
}

// Relay connects a host to a play of the user's.
func (a *Actor) Relay(ctx context.Context, id, host string) (*jobs.Relay, error) {
	if !a.sees(ctx, host) {
		return nil, a.Record("play.relay", id+": "+host, a.forbidden("target %.80s", host))
	}
	relay, err := a.parts.Jobs.Relay(ctx, a.User.Account, id, host)
	if err != nil || a.User.OwnsAll() {
		return relay, err
	}
	relay.Permit = func(call *wire.Call) error {
		if err := a.permitCall(a.parts.Fleet.Subject(ctx, host), call); err != nil {
			return wire.Errorf(wire.Forbidden, "%v", a.Record("play.call", id+": "+call.Function+" on "+host, err))
		}
		return nil
	}
	return relay, nil
}

func (a *Actor) permitCall(host match.Host, call *wire.Call) error {
	if a.User.Owns(host) {
		return nil
	}
	if beyond := beyondAFunction(call); beyond != "" {
		return a.forbidden("%s on %s, which takes the permission .*", beyond, host.ID)
	}
	typed := job.Call{Function: call.Function, Kwargs: call.Args}
	var names []string
	if m := a.parts.Modules.Find(call.Function); m != nil {
		typed, names = args.Unbind(m, call.Args), m.HalfOf
	}
	if names == nil {
		names = []string{typed.Function}
	}
	for _, name := range names {
		typed.Function = name
		if a.where(typed)(host) {
			return nil
		}
	}
	return a.forbidden("call %.80s%s on %s", names[0], a.withArguments(access.Hosts, &typed), host.ID)
}

// beyondAFunction says how a call would run more than the function that it names, if it would.
func beyondAFunction(call *wire.Call) string {
	switch {
	case call.Program != nil || call.Python != nil || call.Shell != nil:
		return "run a script or a module from the controller"
	case len(call.Env) > 0:
		return "set the environment"
	case call.Async != nil:
		return "start a task in the background"
	case call.Become != nil && (call.Become.Flags != "" || call.Become.Exe != ""):
		return "choose become's program or flags"
	}
	return ""
}

// PlaybookCall is what a run of one of the server's playbooks is permitted as, and known by in the history.
func PlaybookCall(playbook api.Playbook) job.Call {
	call := job.Call{Function: "play", Args: value.NewList(playbook.Name)}
	if playbook.Env != "" {
		call.Kwargs = value.DictOf("saltenv", playbook.Env)
	}
	return call
}

// Playbooks lists those that the user may run on some host.
func (a *Actor) Playbooks() ([]api.Playbook, error) {
	all, err := a.parts.Playbooks()
	return keep(all, func(playbook api.Playbook) bool {
		call := PlaybookCall(playbook)
		return a.User.May(access.Hosts, &call)
	}), err
}

// PermitPlaybook returns the hosts to run it on. Its tasks are checked too, as they come.
func (a *Actor) PermitPlaybook(ctx context.Context, wanted *api.PlaybookRequest) (hosts []string, err error) {
	work := job.Work{Calls: []job.Call{PlaybookCall(wanted.Playbook)}, Check: wanted.Check}
	request := &job.Request{Target: wanted.Target, Hosts: wanted.Hosts, Work: work}
	resolved, err := a.resolve(ctx, request)
	var known []api.Playbook
	if err == nil {
		known, err = a.Playbooks()
	}
	switch {
	case err != nil:
	case !slices.Contains(known, wanted.Playbook):
		err = api.Errorf(api.NotFound, "%.200s is not a playbook of the server's file_roots", wanted.Name)
	case len(resolved.Missing) > 0:
		err = api.Errorf(api.NotFound, "no agent of the id %.80q is accepted", resolved.Missing[0])
	case len(resolved.Hosts) == 0:
		err = api.Errorf(api.NoMatch, "no host matches %.200q", wanted.Expression)
	default:
		hosts = resolved.Hosts
	}
	return hosts, a.Record("playbook.run", wanted.Name+": "+describe(request), err)
}

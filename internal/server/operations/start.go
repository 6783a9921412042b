package operations

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/server/access"
	"example.com/drover/internal/server/fleet"
	"example.com/drover/internal/server/jobs"
)

// Start refuses the whole job if the user may not run it on one of its hosts.
func (a *Actor) Start(ctx context.Context, request *job.Request) (started *api.Started, err error) {
	details := describe(request)
	resolved, err := a.resolve(ctx, request)
	if err == nil {
		started, err = a.parts.Jobs.StartOn(a.User.Account, request, resolved)
	}
	if err == nil {
		details = started.ID + ": " + details
	}
	return started, a.Record("job.start", details, err)
}

// describe leaves out the arguments, which may be secret. The job has those that are not.
func describe(request *job.Request) string {
	on := request.Expression
	if len(request.Hosts) > 0 {
		on = fmt.Sprintf("%s (%d hosts)", job.Fold(request.Hosts[:min(len(request.Hosts), 200)]), len(request.Hosts))
	}
	work := fmt.Sprintf("%.200s", strings.Join(request.Functions(), ","))
	if request.Check {
		work = "dry run of " + work
	}
	return work + " on " + on
}

// resolve returns the hosts of a request, all of which the user may run it on. Those that they do not see are not
// matched at all: whether a job is refused would tell their grains and pillar, a letter at a time. A target that
// names one, or matches no other, is refused exactly as it would be if they did not exist.
func (a *Actor) resolve(ctx context.Context, request *job.Request) (*fleet.Resolved, error) {
	resolved, err := a.parts.Jobs.Resolve(ctx, request, a.view)
	if err != nil {
		return nil, err
	}
	if len(resolved.Hosts)+len(resolved.Missing)+len(resolved.Undecided) == 0 && !a.User.SeesAll() {
		return nil, a.forbidden("call %.80s on any host that the target matches", request.Calls[0].Function)
	}
	return resolved, a.permitWork(ctx, &request.Work, slices.Concat(resolved.Hosts, resolved.Missing))
}

func (a *Actor) permitWork(ctx context.Context, work *job.Work, hosts []string) error {
	if a.User.OwnsAll() {
		return nil
	}
	for _, call := range work.Calls {
		if refused := a.lacking(ctx, hosts, a.where(call)); refused != "" {
			return a.forbidden("call %.80s%s on %s", call.Function, a.withArguments(access.Hosts, &call), refused)
		}
	}
	// LD_PRELOAD or PATH would make any function a shell.
	if refused := a.lacking(ctx, hosts, a.User.Owns); len(work.Env) > 0 && refused != "" {
		return a.forbidden("set the environment on %s, which takes the permission .*", refused)
	}
	return nil
}

// lacking describes the hosts that fail a test, and names only those that the user sees.
func (a *Actor) lacking(ctx context.Context, hosts []string, passes func(match.Host) bool) string {
	var seen []string
	hidden := false
	for _, id := range hosts {
		if host := a.parts.Fleet.Subject(ctx, id); passes(host) {
			continue
		} else if a.User.Sees(host) {
			seen = append(seen, id)
		} else {
			hidden = true
		}
	}
	if len(seen) == 0 && hidden {
		return "some of the hosts that the target matches"
	}
	return fmt.Sprintf("%.300s", job.Fold(seen))
}

// Retry starts a job on the hosts where an earlier one failed, of those that the user sees.
func (a *Actor) Retry(ctx context.Context, id string, retry *api.Retry) (*api.Started, error) {
	var request *job.Request
	status, err := a.Status(ctx, id, "")
	if err == nil {
		request, err = jobs.Again(status, retry)
	}
	if err != nil {
		return nil, a.Record("job.retry", id, err)
	}
	return a.Start(ctx, request)
}

// Stop is for the user who started a job, and for one who could have.
func (a *Actor) Stop(ctx context.Context, id string, stop *api.Stop) error {
	action := "job.stop"
	err := a.permitStop(ctx, id)
	if stop.Kill {
		action = "job.kill"
	}
	if err == nil {
		err = a.parts.Jobs.Stop(ctx, a.User.Name, id, stop)
	}
	return a.Record(action, id, err)
}

func (a *Actor) permitStop(ctx context.Context, id string) error {
	j, err := a.parts.Jobs.Head(id)
	if err != nil || a.User.OwnsAll() || a.is(j.User, j.Auth) {
		return err
	}
	outcomes, err := a.parts.Jobs.Outcomes(ctx, id)
	hosts := slices.Sorted(maps.Keys(outcomes))
	if err == nil && !slices.ContainsFunc(hosts, a.showing(ctx, j)) {
		return jobs.Unknown(id)
	}
	return errors.Join(err, a.permitWork(ctx, &j.Work, hosts))
}

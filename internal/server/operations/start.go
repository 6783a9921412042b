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
func (d *Actor) Start(ctx context.Context, request *job.Request) (started *api.Started, err error) {
	details := describe(request)
	resolved, err := d.resolve(ctx, request)
	if err == nil {
		started, err = d.parts.Jobs.StartOn(d.User.Account, request, resolved)
	}
	if err == nil {
		details = started.ID + ": " + details
	}
	return started, d.Record("job.start", details, err)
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
func (d *Actor) resolve(ctx context.Context, request *job.Request) (*fleet.Resolved, error) {
	resolved, err := d.parts.Jobs.Resolve(ctx, request, d.view)
	if err != nil {
		return nil, err
	}
	if len(resolved.Hosts)+len(resolved.Missing)+len(resolved.Undecided) == 0 && !d.User.SeesAll() {
		return nil, d.forbidden("call %.80s on any host that the target matches", request.Calls[0].Function)
	}
	return resolved, d.permitWork(ctx, &request.Work, slices.Concat(resolved.Hosts, resolved.Missing))
}

func (d *Actor) permitWork(ctx context.Context, work *job.Work, hosts []string) error {
	if d.User.OwnsAll() {
		return nil
	}
	for _, call := range work.Calls {
		if refused := d.lacking(ctx, hosts, d.where(call)); refused != "" {
			return d.forbidden("call %.80s%s on %s", call.Function, d.withArguments(access.Hosts, &call), refused)
		}
	}
	// LD_PRELOAD or PATH would make any function a shell.
	if refused := d.lacking(ctx, hosts, d.User.Owns); len(work.Env) > 0 && refused != "" {
		return d.forbidden("set the environment on %s, which takes the permission .*", refused)
	}
	return nil
}

// lacking describes the hosts that fail a test, and names only those that the user sees.
func (d *Actor) lacking(ctx context.Context, hosts []string, passes func(match.Host) bool) string {
	var seen []string
	hidden := false
	for _, id := range hosts {
		if host := d.parts.Fleet.Subject(ctx, id); passes(host) {
			continue
		} else if d.User.Sees(host) {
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
func (d *Actor) Retry(ctx context.Context, id string, retry *api.Retry) (*api.Started, error) {
	var request *job.Request
	status, err := d.Status(ctx, id, "")
	if err == nil {
		request, err = jobs.Again(status, retry)
	}
	if err != nil {
		return nil, d.Record("job.retry", id, err)
	}
	return d.Start(ctx, request)
}

// Stop is for the user who started a job, and for one who could have.
func (d *Actor) Stop(ctx context.Context, id string, stop *api.Stop) error {
	action := "job.stop"
	err := d.permitStop(ctx, id)
	if stop.Kill {
		action = "job.kill"
	}
	if err == nil {
		err = d.parts.Jobs.Stop(ctx, d.User.Name, id, stop)
	}
	return d.Record(action, id, err)
}

func (d *Actor) permitStop(ctx context.Context, id string) error {
	j, err := d.parts.Jobs.Head(id)
	if err != nil || d.User.OwnsAll() || d.is(j.User, j.Auth) {
		return err
	}
	outcomes, err := d.parts.Jobs.Outcomes(ctx, id)
	hosts := slices.Sorted(maps.Keys(outcomes))
	if err == nil && !slices.ContainsFunc(hosts, d.showing(ctx, j)) {
		return jobs.Unknown(id)
	}
	return errors.Join(err, d.permitWork(ctx, &j.Work, hosts))
}

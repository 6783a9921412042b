package operations

import (
	"context"
	"slices"
	"strings"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/match"
	"example.com/drover/internal/server/access"
	"example.com/drover/internal/server/jobs"
)

// readsJobs is @jobs: the results of whatever ran on the hosts that the user may target.
func (a *Actor) readsJobs() bool { return a.User.MayName(access.Runner, "jobs.lookup_jid") }

func (a *Actor) readsAllOf(j *job.Job) bool {
	return a.User.OwnsAll() || a.User.SeesAll() && (a.is(j.User, j.Auth) || a.readsJobs())
}

// showing returns a test of whether the user may see a host's part in a job. Another's
// job must be one that they could have run there: `test.ping` is no right to read what root ran.
func (a *Actor) showing(ctx context.Context, j *job.Job) func(id string) bool {
	if a.is(j.User, j.Auth) || a.readsJobs() {
		return func(id string) bool { return a.sees(ctx, id) }
	}
	var tests []func(match.Host) bool
	if len(j.Env) > 0 {
		tests = append(tests, a.User.Owns)
	}
	for _, call := range j.Calls {
		tests = append(tests, a.where(call))
	}
	return func(id string) bool {
		host := a.parts.Fleet.Subject(ctx, id)
		return !slices.ContainsFunc(tests, func(passes func(match.Host) bool) bool { return !passes(host) })
	}
}

// keep returns a new slice of the items for which holds is true.
func keep[T any](all []T, holds func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !holds(item) })
}

func (a *Actor) trimmed(j job.Job, shows func(string) bool) *job.Job {
	j.Hosts, j.Missing, j.Queued, j.Undecided = keep(j.Hosts, shows), keep(j.Missing, shows), keep(j.Queued, shows), keep(j.Undecided, shows)
	a.hideOrigin(&j, j.Hosts)
	return &j
}

// hideOrigin describes another's job by the hosts that are shown of it. Its target, or the event
// that it reacts to, may have the names and the grains of hosts that the user does not see.
func (a *Actor) hideOrigin(j *job.Job, shown []string) {
	if a.User.SeesAll() || a.is(j.User, j.Auth) || j.Local {
		return
	}
	j.Target = job.Target{Expression: strings.Join(shown, ","), Match: "list"}
	if j.Metadata.Has("reaction") {
		j.Metadata = j.Metadata.Clone()
		j.Metadata.Delete("tag")
	}
}

// haltedFor keeps the name of the host that ended a job from one who may not see it.
func haltedFor(halt job.Halt, shows func(string) bool) job.Halt {
	if halt.Cause == job.FailedHard && !shows(halt.By) {
		halt.By = "another host"
	}
	return halt
}

func trimmedReturns(all []job.Return, shows func(string) bool) []job.Return {
	kept := keep(all, func(r job.Return) bool { return shows(r.Host) })
	for i, r := range kept {
		if r.Halt.IsSet() {
			shown := haltedFor(r.Halt, shows).NotStarted(r.Host)
			kept[i].Halt, kept[i].Message = shown.Halt, shown.Message
		}
	}
	return kept
}

func (a *Actor) trim(update *job.Update, shows func(string) bool) {
	if update.Job != nil {
		update.Job = a.trimmed(*update.Job, shows)
	}
	update.Released, update.Returns = keep(update.Released, shows), trimmedReturns(update.Returns, shows)
	update.Halt = haltedFor(update.Halt, shows)
	update.Halted = update.Halt.String()
}

// Jobs lists the jobs of which the user may see a part, and counts only that.
func (a *Actor) Jobs(ctx context.Context, query api.JobQuery) ([]job.Summary, error) {
	return a.parts.Jobs.List(query, func(s *job.Summary) (bool, error) { return a.admit(ctx, s, query.Host) })
}

func (a *Actor) admit(ctx context.Context, s *job.Summary, host string) (bool, error) {
	isOwn, isWhole := a.is(s.User, s.Auth), a.readsAllOf(&s.Job)
	if isWhole && host == "" {
		return true, nil
	}
	// These checks need only the summary, which saves reading the job.
	shows := a.showing(ctx, &s.Job)
	if host != "" && (!shows(host) || s.Local && s.Expression != host) || s.Local && !shows(s.Expression) {
		return false, nil
	}
	outcomes, err := a.parts.Jobs.Outcomes(ctx, s.ID)
	if _, ranThere := outcomes[host]; err != nil || host != "" && !ranThere {
		return false, err
	}
	s.Outcomes = map[event.Outcome]int{}
	var shown []string
	for id, outcome := range outcomes {
		if host != "" && id != host || !isWhole && !shows(id) {
			continue
		}
		shown = append(shown, id)
		if outcome != "" {
			s.Outcomes[outcome]++
		}
	}
	slices.Sort(shown)
	s.Expected = len(shown)
	a.hideOrigin(&s.Job, shown)
	return s.Expected > 0 || isOwn, nil
}

// Status returns the user's part of a job. A ticket adds private results.
func (a *Actor) Status(ctx context.Context, id, ticket string) (*job.Status, error) {
	status, err := a.parts.Jobs.Status(ctx, id, ticket)
	if err != nil || a.readsAllOf(&status.Job) {
		return status, err
	}
	shows := a.showing(ctx, &status.Job)
	status.Job, status.Returns = *a.trimmed(status.Job, shows), trimmedReturns(status.Returns, shows)
	status.Halt = haltedFor(status.Halt, shows)
	status.Halted = status.Halt.String()
	status.Running, status.Waiting = keep(status.Running, shows), keep(status.Waiting, shows)
	if len(status.Hosts) == 0 && !a.is(status.User, status.Auth) {
		return nil, jobs.Unknown(id)
	}
	return status, nil
}

// Watch sends the user's part of a job's updates after a cursor, and last one that says Done. It calls found first.
func (a *Actor) Watch(ctx context.Context, id, ticket string, after uint64, found func() error, send func(*job.Update) error) error {
	j, err := a.parts.Jobs.Head(id)
	if err != nil {
		return err
	}
	if admitted, err := a.admit(ctx, &job.Summary{Job: *j}, ""); err != nil {
		return err
	} else if !admitted {
		return jobs.Unknown(id)
	}
	if err := found(); err != nil {
		return err
	} else if a.readsAllOf(j) {
		return a.parts.Jobs.Watch(ctx, id, ticket, after, send)
	}
	shows := a.showing(ctx, j)
	return a.parts.Jobs.Watch(ctx, id, ticket, after, func(update *job.Update) error {
		a.trim(update, shows)
		return send(update)
	})
}

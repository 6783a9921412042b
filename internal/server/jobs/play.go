package jobs

import (
	"cmp"
	"context"
	"slices"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
)

// Play holds a job whose work the client evaluates, and relays call by call. The
// job is leased to ctx: once that ends, nothing more starts. The history keeps
// who ran what on which hosts, and the outcomes, but no argument or result. The
// request's hosts are those that the client knows of so far.
func (m *Manager) Play(ctx context.Context, by api.Account, request *job.Request, started func(*job.Job) error) error {
	if err := m.check(request); err != nil {
		return err
	}
	j := &job.Job{Request: job.Request{ID: request.ID, Target: request.Target, Metadata: request.Metadata}, User: by.Name, Auth: by.Auth, Play: true}
	j.Calls = request.Calls
	j.Check = request.Check
	j.Hosts = agentIDs(request.Hosts)
	r, err := m.create(j, unstored{}, nil)
	if err != nil {
		return err
	}
	err = started(j)
	if err == nil {
		err = r.await(ctx, func() bool { return r.halted.IsSet() })
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.haltRequest.IsSet() {
		r.haltRequest = job.Halt{Cause: job.ClientLost}
		r.nudge()
	}
	return err
}

func (m *Manager) playOf(by api.Account, id string) (*run, error) {
	r := m.find(id)
	switch {
	case r == nil || !r.job.Play:
		return nil, api.Errorf(api.UnknownJob, "job %.80q is not a play that is running", id)
	case r.job.User != by.Name || r.job.Auth != by.Auth:
		return nil, api.Errorf(api.Forbidden, "job %s is another user's", id)
	}
	return r, nil
}

// Report ends a play with its hosts' outcomes, also of those that it never asked for.
func (m *Manager) Report(ctx context.Context, by api.Account, id string, report api.Report) error {
	r, err := m.playOf(by, id)
	if err != nil {
		return err
	}
	if err := r.takeOn(ctx, report.Returns); err != nil {
		return err
	}
	r.mu.Lock()
	for _, said := range report.Returns {
		if h := r.hosts[said.Host]; h != nil && !h.finished() {
			h.ending = true
			r.arrivals = append(r.arrivals, arrival{Return: m.explain(said)})
		}
	}
	reason := job.Reported
	if report.FailedElsewhere {
		reason = job.FailedElsewhere
	} else if len(r.hosts) == 0 {
		reason = job.ReportedEmpty
	}
	r.haltRequest = cmp.Or(r.haltRequest, job.Halt{Cause: reason})
	r.nudge()
	r.mu.Unlock()
	return r.await(ctx, func() bool { return false })
}

// takeOn adds the hosts of some returns to the play. It returns once they are stored, or the play is halted.
func (r *run) takeOn(ctx context.Context, returns []job.Return) error {
	var added []string
	r.mu.Lock()
	for _, said := range returns {
		if r.hosts[said.Host] == nil {
			added = append(added, said.Host)
		}
	}
	added = agentIDs(added)
	r.queue = append(r.queue, added...)
	r.nudge()
	r.mu.Unlock()
	return r.await(ctx, func() bool { return len(added) == 0 || r.hosts[added[len(added)-1]] != nil || r.halted.IsSet() })
}

// agentIDs returns, sorted and once each, the names that an agent can have.
func agentIDs(names []string) []string {
	ids := slices.Compact(slices.Sorted(slices.Values(names)))
	return slices.DeleteFunc(ids, func(id string) bool { return link.CheckID(id) != nil })
}

// explain replaces the message of a reported outcome, since the client's may quote a secret.
func (m *Manager) explain(said job.Return) job.Return {
	r := vet(said.Host, &job.Return{Outcome: said.Outcome, Code: said.Code})
	switch {
	case r.Code == job.CodeNotLoaded:
		r.Message = "not started: the playbook did not load"
	case r.Code == job.CodeHalted && r.Outcome == event.Failed:
		r.Message = "not finished: the run ended before a later play of this host's"
	case r.Code == job.CodeHalted:
		r.Message = "not started: the run ended before this host's turn"
	case r.Code == string(wire.Stopped):
		r.Message = "the run was interrupted, or ended with an error"
	case r.Outcome != event.Unreachable:
	case !m.Fleet.Accepted(r.Host):
		r.Code, r.Message = job.CodeNoSuchHost, noSuchHost
	case m.Fleet.Daemon(r.Host) == nil:
		r.Code, r.Message = job.CodeNotConnected, m.Fleet.Absence(r.Host)
	}
	return r
}

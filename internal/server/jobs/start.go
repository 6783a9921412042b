package jobs

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/server/fleet"
)

const (
	// maxRequest bounds a job without its list of hosts, as JSON.
	maxRequest = 512 << 10
	maxCalls   = 100
	maxOpen    = 50_000
)

// Start resolves a request and starts it. It checks no permission, so it is only for the server's own parts.
func (m *Manager) Start(ctx context.Context, user string, request *job.Request) (*api.Started, error) {
	resolved, err := m.Resolve(ctx, request, nil)
	if err != nil {
		return nil, err
	}
	return m.StartOn(api.Account{Name: user}, request, resolved)
}

// StartOn takes what Resolve has found, and returns once the job is on the disk.
func (m *Manager) StartOn(by api.Account, request *job.Request, resolved *fleet.Resolved) (*api.Started, error) {
	if err := m.narrow(request, resolved); err != nil {
		return nil, err
	}
	j := &job.Job{Request: *request, User: by.Name, Auth: by.Auth, Missing: resolved.Missing, Undecided: resolved.Undecided}
	j.Hosts = slices.Concat(resolved.Hosts, resolved.Missing)
	if j.Queue > 0 {
		j.Queued = slices.DeleteFunc(resolved.Hosts, func(id string) bool { return m.Fleet.Daemon(id) != nil })
	}
	secret := unstored{work: &request.Work, environment: m.conceal(j)}
	if hasTicket(j) {
		secret.ticket = rand.Text()
	}
	if _, err := m.create(j, secret, nil); err != nil {
		return nil, err
	}
	return &api.Started{Job: *j, Ticket: secret.ticket}, nil
}

// create stores a job, with any returns that it has already.
func (m *Manager) create(j *job.Job, secret unstored, arrived []arrival) (r *run, err error) {
	j.ID, j.Time, err = m.reserve(j.ID)
	if err != nil {
		return nil, err
	}
	r = m.newRun(j)
	r.unstored = secret
	var ticketDigest string
	if secret.ticket != "" {
		ticketDigest = trust.Digest(secret.ticket)
		m.secrets.open(j.ID, ticketDigest)
	}
	first := r.plan(time.Now(), arrived)
	first.Job = j
	if err := m.append(j.ID, &storedUpdate{first, ticketDigest}); err != nil {
		m.secrets.forgetSoon(j.ID)
		return nil, m.markUncertain(j.ID, err)
	}
	r.apply(first)
	m.count(first)
	m.Log.Debug("a job is started", "job", j.ID, "user", j.User, "functions", j.Functions(), "hosts", len(j.Hosts))
	m.launch(r)
	return r, nil
}

func (m *Manager) check(request *job.Request) error {
	bare := *request
	bare.Hosts = nil
	content, err := json.Marshal(bare)
	if err == nil {
		_, err = job.Window(request.Batch, 1)
	}
	if request.ID != "" && err == nil {
		err = job.CheckID(request.ID)
	}
	switch {
	case err != nil:
		return api.Errorf(api.BadRequest, "%v", err)
	case len(content) > maxRequest:
		return api.Errorf(api.BadRequest, "a job's arguments must fit in %d KiB: put content in file_roots, or use the copy module", maxRequest>>10)
	case len(request.Calls) == 0 || len(request.Calls) > maxCalls || slices.Contains(request.Functions(), ""):
		return api.Errorf(api.BadRequest, "a job takes 1 to %d calls, each with the name of a function", maxCalls)
	case min(request.Timeout, request.Queue, request.BatchWait, request.Limit) < 0 || request.Subset < 0:
		return api.Errorf(api.BadRequest, "a time or a subset cannot be negative")
	case m.Keep.Age > 0 && request.Queue.Duration() >= m.Keep.Age:
		return api.Errorf(api.BadRequest, "the server keeps jobs for %v, so it cannot queue one for that long: raise keep_jobs_seconds", m.Keep.Age)
	case request.Become != nil && request.Become.User == "":
		return api.Errorf(api.BadRequest, "become needs a user")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.open) >= maxOpen {
		return api.Errorf(api.Unavailable, "%d jobs are not done yet: wait, or end some with `drover jobs kill`", maxOpen)
	}
	return nil
}

// Resolve checks a request, and returns the hosts that it means.
func (m *Manager) Resolve(ctx context.Context, request *job.Request, view fleet.View) (*fleet.Resolved, error) {
	if err := m.check(request); err != nil {
		return nil, err
	} else if len(request.Hosts) == 0 {
		return m.Fleet.Resolve(ctx, request.Target, view)
	}
	resolved := new(fleet.Resolved)
	seen := make(map[string]bool, len(request.Hosts))
	for _, id := range request.Hosts {
		switch {
		case seen[id]:
		case m.Fleet.Accepted(id):
			resolved.Hosts = append(resolved.Hosts, id)
		default:
			resolved.Missing = append(resolved.Missing, id)
		}
		seen[id] = true
	}
	return resolved, nil
}

// narrow picks a subset, and refuses a job without hosts.
func (m *Manager) narrow(request *job.Request, resolved *fleet.Resolved) error {
	if len(resolved.Hosts) == 0 {
		var why string
		if len(resolved.Undecided) > 0 {
			why = "; left out, since their grains or pillar are not known: " + job.Fold(resolved.Undecided)
		}
		return api.Errorf(api.NoMatch, "no host matches %.200q%s", request.Expression, why)
	}
	if request.Subset > 0 {
		functions := request.Functions()
		available := func(id string) bool { return m.Fleet.Daemon(id) != nil && m.Fleet.Has(id, functions) }
		slices.Sort(resolved.Hosts)
		resolved.Hosts = job.Subset(resolved.Hosts, request.Subset, available)
		resolved.Missing = nil
		if len(resolved.Hosts) == 0 {
			return api.Errorf(api.NoMatch, "no connected host that matches %.200q has the function", request.Expression)
		}
	}
	return nil
}

// Again returns the request for a job on the hosts where an earlier one failed or did not start.
func Again(status *job.Status, retry *api.Retry) (*job.Request, error) {
	id := status.ID
	switch {
	case status.Play:
		const format = "job %s was evaluated by its client, so run that command again; `drover play --resume` goes on where a playbook stopped"
		return nil, api.Errorf(api.BadRequest, format, id)
	case status.Masked:
		return nil, api.Errorf(api.BadRequest, "job %s had secret arguments or an environment, which are not kept: start it again with them", id)
	}
	request := status.Request
	request.ID = ""
	request.Hosts = nil
	request.Subset = 0
	for _, r := range status.Returns {
		if r.Outcome == event.Failed || r.Outcome == event.Unreachable || r.Outcome == event.Unknown && retry.Unknown {
			request.Hosts = append(request.Hosts, r.Host)
		}
	}
	if len(request.Hosts) == 0 {
		return nil, api.Errorf(api.NoMatch, "job %s has no host that failed or was unreachable; --unknown adds those where it may have run", id)
	}
	return &request, nil
}

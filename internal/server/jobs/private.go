package jobs

import (
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/trust"
	"example.com/drover/internal/salt/args"
)

// linger is how long after a job's end its client may still fetch private results.
const linger = 30 * time.Second

// conceal takes out of a job what must not be stored, and marks it if its results must not be either.
// It returns the values of the job's environment, or nil.
func (m *Manager) conceal(j *job.Job) (environment *args.Environment) {
	j.Work, environment = args.HideEnvironment(m.Modules, j.Work)
	j.Masked = environment != nil
	for i, call := range j.Calls {
		found := m.Modules.Find(call.Function)
		j.Private = j.Private || found != nil && found.Private
		if j.NoLog || found != nil && found.HasSecret(len(call.Positional()), call.Kwargs) {
			j.Calls[i] = job.Call{Function: call.Function, Args: value.NewList(redact.Mask)}
			j.Masked, j.Private = true, true // a result may quote its arguments
		}
	}
	return environment
}

func hasTicket(j *job.Job) bool {
	return j.Private || j.Masked || slices.ContainsFunc(j.Functions(), job.IsStateFunction)
}

// withhold takes out of a return what must not be stored, and holds it for the client that started the job.
func (r *run) withhold(returned *job.Return) {
	results := returned.Results
	switch {
	case !hasTicket(r.job):
		return
	case r.job.Private || r.job.Masked && r.environment == nil: // after a restart, the values to mask are not known
		returned.Withheld = returned.Withheld || len(results) > 0
		returned.Results = nil
	default:
		r.environment.Mask(returned)
	}
	if returned.Withheld {
		r.secrets.hold(r.job.ID, returned.Host, results)
	}
}

// liveResults holds, in memory alone, the results of private jobs for the client that started each.
type liveResults struct {
	mu   sync.Mutex
	jobs map[string]*held
}

type held struct {
	ticketDigest string
	results      map[string][]*value.Dict
}

// open keeps what it has of a job that is taken up again.
func (l *liveResults) open(id, ticketDigest string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.jobs == nil {
		l.jobs = map[string]*held{}
	}
	if h := l.jobs[id]; h == nil || h.ticketDigest != ticketDigest {
		l.jobs[id] = &held{ticketDigest: ticketDigest, results: map[string][]*value.Dict{}}
	}
}

func (l *liveResults) hold(id, host string, results []*value.Dict) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if h := l.jobs[id]; h != nil {
		h.results[host] = results
	}
}

// restore puts them back, for the holder of the ticket.
func (l *liveResults) restore(id, ticket string, returns []job.Return) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.jobs[id]
	if h == nil || trust.Digest(ticket) != h.ticketDigest {
		return
	}
	for i, r := range returns {
		if results := h.results[r.Host]; r.Withheld && results != nil {
			returns[i].Withheld, returns[i].Results = false, results
		}
	}
}

func (l *liveResults) forgetSoon(id string) {
	time.AfterFunc(linger, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.jobs, id)
	})
}

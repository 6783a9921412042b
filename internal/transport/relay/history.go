package relay

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/wire"
)

// History works out, from a run's events, one outcome for each of its agents. It counts as the recap does.
// The zero value is ready, and is safe for concurrent use.
type History struct {
	mu sync.Mutex
	// hosts are by their names in the inventory. They are all followed, since one may turn out to be an agent only when it is dialled.
	hosts map[string]*hostHistory
	// playing are the hosts of the latest play or batch.
	playing []string
	// aborted is set if the run did not get to its end. notLoaded is set if it did not begin.
	aborted, notLoaded bool
	// isWanted is set if the run may have been meant for agents that it cannot name.
	isWanted bool
}

type hostHistory struct {
	agent string // "" for a host that is reached in another way
	// begun is set once a play or a task has included it. missed is set if it was unreachable and that was ignored.
	begun, reached, missed bool
	// awaited is set while a play that it is meant for has not come to it.
	awaited bool
	// work is what its tasks did, apart from failing.
	work event.Outcome
	// failures are by the host whose task it was, which differs for a delegate: a rescue is known by that host.
	failures map[string]job.Return
}

// host needs h.mu.
func (h *History) host(name string) *hostHistory {
	if h.hosts == nil {
		h.hosts = map[string]*hostHistory{}
	}
	if h.hosts[name] == nil {
		h.hosts[name] = &hostHistory{work: event.Skipped}
	}
	return h.hosts[name]
}

// Target says that the run is meant for a host, whose agent has an id.
func (h *History) Target(name, agent string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	host := h.host(name)
	host.agent, host.awaited = cmp.Or(host.agent, agent), true
}

// TargetUnknown says that the run ended before a play whose hosts cannot be told. It is then stored even if it has no host.
func (h *History) TargetUnknown() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.isWanted = true
}

// Abort says that the run was interrupted, or ended with an error that is no host's.
func (h *History) Abort() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.aborted = true
}

// NotLoaded says that the run never began. It is then stored even if it has no host.
func (h *History) NotLoaded() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.notLoaded = true
}

// HasBegun reports whether a play has started.
func (h *History) HasBegun() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.playing != nil
}

func (h *History) dialled(name, agent string, reached bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	host := h.host(name)
	host.agent, host.begun, host.reached = agent, true, host.reached || reached
}

// Event is an event.Sink.
func (h *History) Event(e event.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch e := e.(type) {
	case event.PlayStarted:
		h.playing = append([]string{}, e.Hosts...)
		for _, name := range e.Hosts {
			host := h.host(name)
			host.begun, host.awaited = true, false
		}
	case event.HostDone:
		h.host(e.Result.Host).awaited = false
		h.host(e.Result.Host).count(e.Result, e.Result.Host, e.Result.Ignored)
		for _, part := range e.Result.Parts() {
			if part.Delegate != "" {
				h.host(part.Delegate).count(part, e.Result.Host, e.Result.Ignored)
			}
		}
	case event.Recap:
		h.settle(e.Tallies)
	}
}

func (host *hostHistory) count(r *event.Result, owner string, ignored bool) {
	host.begun = true
	work := r.Outcome
	switch isFailure := r.Outcome.WorseThan(event.Changed); {
	case isFailure && !ignored:
		host.fail(owner, job.Return{Outcome: r.Outcome, Code: r.Code})
		work = event.OK
	case isFailure && value.Truthy(r.Data.Get("changed")):
		work = event.Changed
	case isFailure:
		host.missed = host.missed || r.Outcome == event.Unreachable
		work = event.OK
	}
	if work.WorseThan(host.work) {
		host.work = work
	}
}

func (host *hostHistory) fail(owner string, failure job.Return) {
	if host.failures == nil {
		host.failures = map[string]job.Return{}
	}
	if failure.Outcome.WorseThan(host.failures[owner].Outcome) {
		host.failures[owner] = failure
	}
}

// settle takes back the failures that were rescued, and adds those that no task has shown. It needs h.mu.
func (h *History) settle(tallies []event.Tally) {
	rescued := map[string]bool{}
	for _, tally := range tallies {
		rescued[tally.Host] = tally.Failed == 0
		if tally.Failed > 0 {
			h.host(tally.Host).fail(tally.Host, job.Return{Outcome: event.Failed})
		}
	}
	for _, host := range h.hosts {
		maps.DeleteFunc(host.failures, func(owner string, r job.Return) bool { return rescued[owner] && r.Outcome == event.Failed })
	}
}

// agents returns the ids of those that are known so far.
func (h *History) agents() (ids []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, host := range h.hosts {
		if host.agent != "" {
			ids = append(ids, host.agent)
		}
	}
	return ids
}

// take returns the agents' outcomes and whether there is a run to store, and forgets both.
func (h *History) take() (report api.Report, isWanted bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	hasFailed := h.aborted
	for _, host := range h.hosts {
		hasFailed = hasFailed || len(host.failures) > 0
	}
	for _, name := range h.playing {
		if host := h.host(name); h.aborted && len(host.failures) == 0 {
			host.fail(name, job.Return{Outcome: event.Failed, Code: string(wire.Stopped)})
		}
	}
	byAgent := map[string]job.Return{}
	for name, host := range h.hosts {
		if _, hasOwnFailure := host.failures[name]; hasOwnFailure && host.agent == "" {
			report.FailedElsewhere = true
		}
		if r := h.outcomeOf(host, hasFailed); host.agent != "" && r.Outcome.WorseThan(byAgent[host.agent].Outcome) {
			r.Host = host.agent
			byAgent[host.agent] = r
		}
	}
	for _, id := range slices.Sorted(maps.Keys(byAgent)) {
		report.Returns = append(report.Returns, byAgent[id])
	}
	isWanted = len(report.Returns) > 0 || h.notLoaded || h.isWanted
	h.hosts, h.playing, h.aborted, h.notLoaded, h.isWanted = nil, nil, false, false, false
	return report, isWanted
}

// outcomeOf needs h.mu.
func (h *History) outcomeOf(host *hostHistory, hasFailed bool) job.Return {
	r := job.Return{Outcome: host.work}
	switch {
	case h.notLoaded:
		return job.Return{Outcome: event.Unreachable, Code: job.CodeNotLoaded}
	case !host.begun && hasFailed:
		return job.Return{Outcome: event.Unreachable, Code: job.CodeHalted}
	case host.awaited && hasFailed && len(host.failures) == 0:
		return job.Return{Outcome: event.Failed, Code: job.CodeHalted}
	case host.missed && !host.reached:
		r = job.Return{Outcome: event.Unreachable, Code: string(wire.Unreachable)}
	}
	for _, failure := range host.failures {
		if failure.Outcome.WorseThan(r.Outcome) {
			r = failure
		}
	}
	return r
}

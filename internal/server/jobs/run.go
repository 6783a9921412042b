package jobs

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/args"
	"example.com/drover/internal/server/broker"
	"example.com/drover/internal/server/store"
)

// run is a job that is not done. One goroutine, drive, writes its record.
type run struct {
	*Manager
	job *job.Job
	unstored
	timeout time.Duration
	pace    job.Pace
	wake    chan struct{}

	mu sync.Mutex
	// These are what the stored updates add up to.
	hosts       map[string]*hostState
	outcomes    map[event.Outcome]int
	unfinished  int
	halted      job.Halt
	first, last uint64
	changed     chan struct{} // closed by the next update

	// These say what the next update will hold.
	arrivals    []arrival
	haltRequest job.Halt
	queue       []string    // the hosts that wait for their turn
	working     int         // hosts that hold a place in the window
	batchWaits  []time.Time // when places that batch_wait holds come free
	reconnectBy time.Time   // after a restart, agents have until then to be back
	reviewed    time.Time
	summarised  uint64 // the last record that the stored summary counts
	retired     bool
}

// unstored is what is known of a job only until the server restarts.
type unstored struct {
	// work is nil after a restart if its arguments were secret.
	work        *job.Work
	environment *args.Environment
	ticket      string
}

type hostState struct {
	outcome event.Outcome // "" until it has one
	// mayStillRun goes with an unknown outcome, which a late return can then replace.
	mayStillRun bool
	released    bool
	expires     time.Time

	// ending is set while an outcome is on its way to the disk.
	ending bool
	// parked is set while it is out of the queue, waiting to connect.
	parked bool
	// sent is set if the job may have reached it; sentTo is the last connection that got it.
	sent   bool
	sentTo *broker.Peer
	// due is when its silence times out. probed is set once it has been asked whether the job still runs.
	due     time.Time
	probed  bool
	pulling bool
	// calls counts those of a play that are under way. lostCall is set if one was not seen to end.
	calls    int
	lostCall bool
}

func (h *hostState) finished() bool { return h.outcome != "" || h.ending }

// arrival is a return on its way to the disk. stored may be nil.
type arrival struct {
	job.Return
	size   int
	stored func()
}

func (m *Manager) newRun(j *job.Job) *run {
	r := &run{
		Manager: m, job: j, timeout: max(cmp.Or(j.Timeout, m.Timeout).Duration(), 100*time.Millisecond),
		wake: make(chan struct{}, 1), changed: make(chan struct{}),
		hosts: make(map[string]*hostState, len(j.Hosts)), outcomes: map[event.Outcome]int{}, unfinished: len(j.Hosts), queue: j.Hosts,
	}
	if j.Play { // it asks for each host when it needs it
		r.queue = nil
	}
	if !j.Masked {
		r.work = &j.Work
	}
	r.pace = j.Pace(len(j.Hosts) - len(j.Missing))
	states := make([]hostState, len(j.Hosts))
	for i, id := range j.Hosts {
		r.hosts[id] = &states[i]
	}
	return r
}

// apply adds a stored update to the state. It needs r.mu once the run is launched.
func (r *run) apply(update *job.Update) {
	for _, id := range update.Released {
		if r.hosts[id] == nil { // a play takes on hosts as it goes
			r.hosts[id] = new(hostState)
			r.unfinished++
		}
		r.hosts[id].released, r.hosts[id].expires = true, update.Expires
	}
	for _, returned := range update.Returns {
		h := r.hosts[returned.Host]
		if h.outcome == "" {
			r.unfinished--
		} else {
			r.outcomes[h.outcome]--
			if r.outcomes[h.outcome] == 0 {
				delete(r.outcomes, h.outcome)
			}
		}
		h.outcome = returned.Outcome
		h.ending = false
		h.sentTo = nil
		h.mayStillRun = returned.MayStillRun()
		r.outcomes[h.outcome]++
	}
	r.halted = cmp.Or(update.Halt, r.halted)
	r.first, r.last = cmp.Or(r.first, update.Cursor), update.Cursor
	r.announce()
}

// recover is for a run that was read back: what it had released may have been sent.
func (r *run) recover() {
	r.reconnectBy = time.Now().Add(startWindow)
	for _, h := range r.hosts {
		if h.released && h.outcome == "" {
			h.sent, h.probed = true, true
			h.due = r.reconnectBy
			h.lostCall = r.job.Play
			r.working++
		}
	}
	if r.job.Time.Before(r.Restored) && r.unfinished > 0 {
		r.haltRequest, r.work = job.Halt{Cause: job.Restored}, nil
	} else if r.job.Play && !r.halted.IsSet() {
		r.haltRequest = job.Halt{Cause: job.Restarted}
	}
}

func (r *run) done() bool { return r.unfinished == 0 && (!r.job.Play || r.halted.IsSet()) }

func (r *run) nudge() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// await returns once holds, which is called with r.mu, is true, or the job is done.
func (r *run) await(ctx context.Context, holds func() bool) error {
	return r.awaitStored(ctx, func() bool { return holds() || r.done() })
}

// announce wakes those who wait for the run to change. It needs r.mu.
func (r *run) announce() {
	close(r.changed)
	r.changed = make(chan struct{})
}

// awaitStored tests holds, with r.mu, after each update and when the run is closed.
func (r *run) awaitStored(ctx context.Context, holds func() bool) error {
	for {
		r.mu.Lock()
		met, changed := holds(), r.changed
		r.mu.Unlock()
		if met {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return api.Errorf(api.Unavailable, "job %s was not seen to change: %v", r.job.ID, context.Cause(ctx))
		}
	}
}

// drive stores what has happened, and only then acts on it. All that arrives
// during one write shares the next.
func (r *run) drive() {
	r.mu.Lock()
	r.greet(r.job.Hosts) // Connected could not find the job while its first record was being written
	r.mu.Unlock()
	pause := time.NewTimer(0)
	defer pause.Stop()
	for r.ctx.Err() == nil {
		r.mu.Lock()
		arrived := r.takeArrivals()
		update, done := r.plan(time.Now(), arrived), r.done()
		pause.Reset(r.nextReview())
		r.mu.Unlock()
		switch {
		case len(update.Released)+len(update.Returns) > 0 || update.Halt.IsSet():
			r.commit(update, arrived)
		case done && r.retire():
			return
		default:
			select {
			case <-r.wake:
			case <-pause.C:
			case <-r.ctx.Done():
			}
		}
	}
}

// takeArrivals keeps a record to a size that a watcher can hold. It needs r.mu.
func (r *run) takeArrivals() []arrival {
	const enough = 1 << 20
	count := 0
	for size := 0; count < len(r.arrivals) && size < enough; count++ {
		size += r.arrivals[count].size
	}
	taken := slices.Clone(r.arrivals[:count])
	r.arrivals = slices.Delete(r.arrivals, 0, count)
	return taken
}

func (r *run) commit(update *job.Update, arrived []arrival) {
	if err := r.append(r.job.ID, &storedUpdate{Update: update}); err != nil {
		if r.ctx.Err() == nil {
			r.Log.Error("a job is stuck until the server restarts", "job", r.job.ID, "reason", err)
		}
		return
	}
	r.count(update)
	r.mu.Lock()
	r.apply(update)
	r.dispatch(update.Released)
	if update.Halt.IsSet() && r.killed() {
		r.killAll()
	}
	r.mu.Unlock()
	for _, a := range arrived {
		if a.stored != nil {
			a.stored()
		}
	}
}

// summarise needs r.mu.
func (r *run) summarise() *indexed {
	summary := job.Summary{Job: *r.job, Expected: len(r.hosts), Outcomes: maps.Clone(r.outcomes), Done: r.done()}
	entry := &indexed{Place: r.first, Last: r.last, Summary: summary}
	entry.Unconfirmed = r.unconfirmed()
	entry.FailedElsewhere = r.halted.Cause == job.FailedElsewhere
	entry.Hosts = nil
	entry.Missing = nil
	entry.Queued = nil
	entry.Undecided = nil
	return entry
}

// retire stores the summary and closes the run, unless a late return or a kill has come meanwhile.
func (r *run) retire() bool {
	r.mu.Lock()
	entry := r.summarise()
	r.mu.Unlock()
	draft, err := store.NewDraft(summaryPrefix+r.job.ID, entry)
	if err == nil && entry.Last != r.summarised {
		_, err = r.Store.Append(r.ctx, draft)
	}
	if err != nil && r.ctx.Err() == nil {
		r.Log.Warn("a job's summary will be made at the next start", "job", r.job.ID, "reason", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.arrivals) > 0 || r.haltRequest.IsSet() && r.haltRequest != r.halted {
		return false
	}
	r.retired = true
	r.announce()
	if hasTicket(r.job) {
		r.secrets.forgetSoon(r.job.ID)
	}
	r.Manager.mu.Lock()
	defer r.Manager.mu.Unlock()
	delete(r.open, r.job.ID)
	r.enter(entry)
	return true
}

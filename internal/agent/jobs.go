package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/protocol/wire"
	saltargs "example.com/drover/internal/salt/args"
	"example.com/drover/internal/salt/runlock"
	"example.com/drover/internal/sys/process"
)

const ledgerDamaged = "the agent's ledger was damaged, so the job may have run already, and is not started again"

// maxRunning bounds the jobs that run at once.
const maxRunning = 4096

var (
	errKilled   = errors.New("the job was killed")
	errStopping = errors.New("the agent was stopped")
)

// jobs runs each order at most once.
type jobs struct {
	host     *Host
	clock    *serverClock
	ledger   *ledger
	outbox   *outbox
	commands commands

	mu       sync.Mutex
	running  map[*running]bool
	byID     map[string]*running
	stopping bool
	ended    sync.WaitGroup
}

type running struct {
	order  *link.Order
	cancel context.CancelCauseFunc
}

// runningKey finds a job's own entry in its context.
type runningKey struct{}

// openJobs recovers the jobs of an earlier run. hasRun means that the agent has been started before,
// so its ledger must exist.
func openJobs(config *Config, host *Host, clock *serverClock, hasRun bool) (j *jobs, err error) {
	j = &jobs{host: host, clock: clock, running: map[*running]bool{}, byID: map[string]*running{}}
	j.outbox, err = openOutbox(filepath.Join(config.Dir, "returns"), config.Log)
	if err != nil {
		return nil, err
	}
	j.ledger, err = openLedger(filepath.Join(config.Dir, "ledger"), clock, hasRun, config.Log)
	if err != nil {
		return nil, err
	}
	j.commands = commands{filepath.Join(config.Dir, "running"), config.Log}
	survivors, err := j.commands.endOrphans()
	// Without the folder, the last agent was of a release that kept no record of its commands.
	isOnRecord := err == nil
	if err := os.MkdirAll(j.commands.dir, 0o700); err != nil {
		config.Log.Warn("commands are not put on record", "reason", err)
	}
	for _, id := range j.ledger.undelivered() {
		if j.outbox.find(id) != nil {
			continue
		}
		r := mayHaveRun("the agent was killed, or the host restarted, while the job ran")
		if isOnRecord && !survivors[id] {
			r.Code = job.CodeEnded
			r.Message += "; none of its commands runs any longer"
		}
		j.outbox.post(id, r)
	}
	return j, nil
}

func mayHaveRun(why string) *job.Return {
	return &job.Return{Outcome: event.Unknown, Code: string(wire.Unknown), Message: why}
}

func notStarted(code, why string) *job.Return {
	return &job.Return{Outcome: event.Unreachable, Code: code, Message: "not started: " + why}
}

// take starts an order, unless the agent has received it before.
func (j *jobs) take(c *connection, order *link.Order) error {
	if err := job.CheckID(order.ID); err != nil {
		return err
	}
	if j.reportIfKnown(c, order.ID) {
		return nil
	}
	if j.ledger.mayHaveLost(order.Expires) {
		j.outbox.post(order.ID, mayHaveRun(ledgerDamaged))
		return nil
	}
	ctx, finish, err := j.begin(order)
	if err != nil {
		j.outbox.post(order.ID, notStarted(string(wire.Unreachable), err.Error()))
		return nil
	}
	go func() {
		defer finish()
		j.outbox.post(order.ID, j.run(ctx, order))
	}()
	return nil
}

func (j *jobs) run(ctx context.Context, order *link.Order) *job.Return {
	if err := j.ledger.start(order.ID, order.Expires); err != nil {
		return notStarted(string(wire.Unreachable), "the agent cannot record the job: "+err.Error())
	}
	if j.clock.now().After(order.Expires) {
		return notStarted(job.CodeExpired, "the job had expired when it reached the agent")
	}
	j.host.config.Log.Debug("running", "job", order.ID, "functions", order.Functions(), "user", order.User)
	return j.host.runOrder(ctx, order)
}

// reportIfKnown tells the server the state of a job that the agent knows, and reports whether it knows it.
func (j *jobs) reportIfKnown(c *connection, id string) bool {
	j.mu.Lock()
	isRunning := j.byID[id] != nil
	j.mu.Unlock()
	switch {
	case isRunning || j.outbox.find(id) != nil: // in this order, since it passes from one to the other
		_ = c.Send(link.KindRunning, link.Ref{ID: id}) // the next connection is asked again
	case j.ledger.has(id):
		j.outbox.post(id, mayHaveRun("the agent has had this job before, and no longer has its result"))
	default:
		return false
	}
	return true
}

func (j *jobs) probe(c *connection, id string) error {
	err := job.CheckID(id)
	switch {
	case err != nil || j.reportIfKnown(c, id):
	case j.ledger.mayHaveLost(time.Time{}):
		j.outbox.post(id, mayHaveRun(ledgerDamaged))
	default:
		j.outbox.post(id, notStarted(string(wire.Unreachable), "the job never reached the agent"))
	}
	return err
}

func (j *jobs) delivered(id string) {
	j.ledger.deliver(id)
	j.outbox.erase(id)
}

// begin enters a job in the table.
func (j *jobs) begin(order *link.Order) (ctx context.Context, finish func(), err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.stopping {
		return nil, nil, errStopping
	}
	if len(j.running) >= maxRunning {
		return nil, nil, fmt.Errorf("the agent is running %d jobs already", maxRunning)
	}
	r := &running{order: order}
	ctx = process.Watched(context.WithValue(context.Background(), runningKey{}, r), j.commands.watcher(order.ID))
	ctx, r.cancel = context.WithCancelCause(runlock.WithJobID(ctx, order.ID))
	j.running[r], j.byID[order.ID] = true, r
	j.ended.Add(1)
	return ctx, func() {
		r.cancel(nil)
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.running, r)
		if j.byID[order.ID] == r {
			delete(j.byID, order.ID)
		}
		j.ended.Done()
	}, nil
}

// relay serves the calls of a play. They are never sent twice, so they need no ledger.
func (j *jobs) relay(id string, serve func(context.Context, wire.Handler) error) error {
	if err := job.CheckID(id); err != nil {
		return err
	}
	ctx, finish, err := j.begin(&link.Order{ID: id, Work: job.Work{Calls: []job.Call{{Function: "play"}}}})
	if err != nil {
		return err
	}
	defer finish()
	endPlay := j.host.config.family.plays.begin()
	defer endPlay()
	return serve(ctx, expiryChecker{j.host, j.clock})
}

// expiryChecker refuses a call that has expired on its way to the agent.
type expiryChecker struct {
	wire.Handler
	clock *serverClock
}

func (p expiryChecker) Call(ctx context.Context, call *wire.Call, streams wire.Streams) (*value.Dict, error) {
	if p.clock.now().After(call.Expires) {
		return nil, wire.Errorf(wire.Unreachable, "not started: the call had expired when it reached the agent")
	}
	return p.Handler.Call(ctx, call, streams)
}

func (j *jobs) stop(id string, why error) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	r := j.byID[id]
	if r != nil {
		r.cancel(why)
	}
	return r != nil
}

func (j *jobs) stopAll() {
	j.mu.Lock()
	j.stopping = true
	for r := range j.running {
		r.cancel(errStopping)
	}
	j.mu.Unlock()
	stopped := make(chan struct{})
	go func() { j.ended.Wait(); close(stopped) }()
	select {
	case <-stopped:
	case <-time.After(wire.CancelGrace): // the ledger has them, so they are reported as unknown
	}
	j.outbox.drain()
}

func (j *jobs) close() {
	j.stopAll()
	j.outbox.close()
	j.ledger.close()
}

// describe lists the running jobs as Salt does, except the one that ctx belongs to.
func (j *jobs) describe(ctx context.Context) []*value.Dict {
	j.mu.Lock()
	defer j.mu.Unlock()
	var all []*value.Dict
	for _, id := range slices.Sorted(maps.Keys(j.byID)) {
		r := j.byID[id]
		if r == ctx.Value(runningKey{}) {
			continue
		}
		target, kind := r.order.SaltTarget()
		var args any = value.NewList()
		if !r.order.Masked && !slices.ContainsFunc(r.order.Calls, hasSecretArgument) {
			shown, _ := saltargs.HideEnvironment(builtin.Shared(), r.order.Work)
			args = shown.SaltArguments(false)
		}
		all = append(all, value.DictOf(
			"pid", os.Getpid(), "fun", r.order.SaltFunction(), "arg", args, "tgt", target, "jid", id, "ret", "", "tgt_type", kind, "user", r.order.User,
		))
	}
	return all
}

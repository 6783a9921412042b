package drover

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/wire"
)

// Background is a call that runs on its hosts without a connection. It is safe
// for concurrent use.
type Background struct {
	runner *Runner
	frame  playbook.Frame
	// deadline is when a host that cannot be asked counts as Unknown.
	deadline time.Time

	mu      sync.Mutex
	waiting []*inventory.Host
	jobIDs  map[string]string
	done    *Results
}

// Start starts a call on the hosts that match a pattern, and returns once each
// has begun or failed to. The hosts end it after limit, whatever becomes of this
// program. A module that works partly on the controller, such as copy, fails.
func (r *Runner) Start(ctx context.Context, pattern string, call Call, limit time.Duration) (*Background, error) {
	if limit <= 0 || call.Items != nil || call.Register != "" {
		return nil, errors.New("drover: a background call needs a limit, and takes neither Items nor Register")
	}
	task, hosts, err := r.prepare(pattern, &call)
	if err != nil {
		return nil, err
	}
	task.Async = setting("async", limit.Seconds())
	task.Poll = setting("poll", int64(0))
	b := &Background{runner: r, frame: playbook.Frame{Params: task.Params}, jobIDs: map[string]string{}, done: newResults()}
	for result := range r.each(ctx, hosts, func(*inventory.Host) *playbook.Task { return task }) {
		if id, started := result.Data["ansible_job_id"].(string); started {
			b.jobIDs[result.Host] = id
		} else {
			b.finish(result)
		}
	}
	b.waiting, b.deadline = hosts, time.Now().Add(limit+wire.CancelGrace)
	b.dropFinished()
	return b, nil
}

// Poll asks each host once. It returns the results so far, and the hosts that
// are still at work or could not be asked.
func (b *Background) Poll(ctx context.Context) (results *Results, waiting []string) {
	return b.poll(ctx, 0)
}

// Wait polls until every host has a result. If ctx ends first, it returns the
// results so far with ctx's error, and the work goes on.
func (b *Background) Wait(ctx context.Context) (*Results, error) {
	const interval = time.Second
	for {
		next := time.After(interval) // a lost host answers at once, and must not be hammered
		results, waiting := b.poll(ctx, interval)
		if len(waiting) == 0 {
			return results, nil
		}
		select {
		case <-next:
		case <-ctx.Done():
			return results, ctx.Err()
		}
	}
}

func (b *Background) poll(ctx context.Context, wait time.Duration) (*Results, []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	status := func(host *inventory.Host) *playbook.Task {
		args := value.DictOf("jid", b.jobIDs[host.Name], "_wait", wait.Seconds())
		task, _ := playbook.NewTask(b.frame, "async_status", args, program) // a dict is always well formed
		return task
	}
	for _, result := range slices.Collect(b.runner.each(ctx, b.waiting, status)) {
		finished, _ := result.Data["finished"].(bool)
		switch {
		case finished:
			b.finish(result)
		case result.Code != "" && ctx.Err() == nil && time.Now().After(b.deadline):
			result.Outcome, result.Code = Unknown, string(wire.Unknown)
			b.finish(result)
		}
	}
	b.dropFinished()
	return &Results{Contacted: maps.Clone(b.done.Contacted), Unreachable: maps.Clone(b.done.Unreachable)}, taskexec.Names(b.waiting)
}

func (b *Background) finish(result Result) {
	delete(b.jobIDs, result.Host)
	b.done.add(result)
	b.runner.announce(result)
}

func (b *Background) dropFinished() {
	b.waiting = slices.DeleteFunc(slices.Clone(b.waiting), func(host *inventory.Host) bool { return b.jobIDs[host.Name] == "" })
}

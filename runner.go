package drover

import (
	"context"
	"fmt"
	"iter"
	"sync"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
)

// Runner runs calls on the hosts of an inventory. Connections stay open between
// its calls, and the facts that one call gathers are variables in the next. It
// is safe for concurrent use.
type Runner struct {
	workspace *workspace.Workspace
	callbacks Callbacks
	calling   sync.Mutex // one callback at a time
}

// NewRunner reads the inventory. It connects to nothing.
func NewRunner(ctx context.Context, options RunnerOptions) (*Runner, error) {
	r := &Runner{callbacks: options.Callbacks}
	var err error
	r.workspace, err = options.open(ctx, func(text string) { callBack(r, r.callbacks.Warning, text) })
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Close ends every connection, and whatever still runs on them but background jobs.
func (r *Runner) Close() error { return r.workspace.Close() }

// Hosts returns the names that one of Ansible's patterns matches.
func (r *Runner) Hosts(pattern string) ([]string, error) {
	hosts, err := r.workspace.Hosts(pattern)
	return taskexec.Names(hosts), err
}

// Run runs a call on the hosts that match a pattern, and waits for all of them.
// A host's failure is a result, not an error; an error means that nothing ran.
//
// When ctx ends, the work on every host is stopped, and each still gets a result.
func (r *Runner) Run(ctx context.Context, pattern string, call Call) (*Results, error) {
	results := newResults()
	for result, err := range r.Stream(ctx, pattern, call) {
		if err != nil {
			return nil, err
		}
		results.add(result)
	}
	return results, nil
}

// Stream is [Runner.Run] with each result as soon as it arrives. An error is the
// only thing yielded. Leaving the loop early stops the work on the other hosts.
func (r *Runner) Stream(ctx context.Context, pattern string, call Call) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		task, hosts, err := r.prepare(pattern, &call)
		if err != nil {
			yield(Result{}, err)
			return
		}
		for result := range r.each(ctx, hosts, func(*inventory.Host) *playbook.Task { return task }) {
			r.announce(result)
			if !yield(result, nil) {
				return
			}
		}
	}
}

func (r *Runner) prepare(pattern string, call *Call) (*playbook.Task, []*inventory.Host, error) {
	task, err := call.task()
	if err != nil {
		return nil, nil, err
	}
	if name, known := task.Module.(string); known {
		if _, err := r.workspace.Catalogue.Find(name, &task.Frame, r.workspace.Vars.BaseDir); err != nil {
			return nil, nil, err
		}
	}
	hosts, err := r.workspace.Hosts(pattern)
	if err == nil && len(hosts) == 0 {
		callBack(r, r.callbacks.NoHosts, pattern)
		err = fmt.Errorf("%w %s", ErrNoMatch, value.Repr(pattern))
	}
	return task, hosts, err
}

// each runs every host's task. A slow consumer holds up no host.
func (r *Runner) each(ctx context.Context, hosts []*inventory.Host, taskOf func(*inventory.Host) *playbook.Task) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		w := r.workspace
		ctx, cancel := context.WithCancel(ctx)
		results := make(chan Result, len(hosts))
		sink := event.Redacted(w.Secrets, func(e event.Event) {
			if done, ok := e.(event.HostDone); ok {
				results <- publicResult(done.Result)
			}
		})
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		running.Go(func() {
			defer close(results)
			taskexec.Each(hosts, w.Config.Forks, func(_ int, host *inventory.Host) {
				task := taskOf(host)
				result := w.Run(ctx, taskexec.Job{Task: task, Host: host, Sink: sink})
				w.Store(task, result, host.Name)
				sink(event.HostDone{Result: result})
			})
		})
		for result := range results {
			if !yield(result) {
				return
			}
		}
	}
}

func (r *Runner) announce(result Result) { callBack(r, r.callbacks.of(result.Outcome), result) }

func callBack[T any](r *Runner, callback func(T), argument T) {
	if callback != nil {
		r.calling.Lock()
		defer r.calling.Unlock()
		callback(argument)
	}
}

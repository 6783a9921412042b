package taskexec

import (
	"context"
	"errors"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/wire"
	"example.com/drover/internal/transport"
)

// ProbeFunction is what a probe calls. It changes nothing.
const ProbeFunction = "test.ping"

// Probe is what came of trying the way to a host.
type Probe struct {
	Endpoint transport.Endpoint
	// Become is nil unless the host's variables or the run ask for it.
	Become *wire.Become
	// Answered is set if a call without become came back.
	Answered bool
	// Err is as the transport gave it, and may quote a secret.
	Err error
	// Result is what a task would have ended with.
	Result *event.Result
}

// Probe calls a host as an ad-hoc task would: first as the login user, and then with become.
func (r *Runner) Probe(ctx context.Context, host *inventory.Host) *Probe {
	result := draft{&event.Result{Host: host.Name, FactsHost: host.Name, Module: ProbeFunction, Outcome: event.OK, Data: value.DictOf("changed", false)}}
	p := &Probe{Result: result.Result}
	p.Err = r.probe(ctx, host, p)
	if p.Err != nil {
		result.fail(p.Err)
	}
	return p
}

func (r *Runner) probe(ctx context.Context, host *inventory.Host, p *Probe) error {
	task := new(playbook.Task)
	scope, err := r.Vars.Scope(ctx, nil, &task.Frame, host)
	if err != nil {
		return err
	}
	w := &worker{runner: r, host: host, scope: scope, settings: &Settings{Eval: scope.Evaluator()}}
	p.Endpoint = w.endpoint(&task.Keywords, w.settings)
	p.Become = w.become(&task.Keywords, w.settings, p.Endpoint)
	if w.settings.Err != nil {
		return w.settings.Err
	}
	defer r.Pool.Disconnect(host.Name) // a large fleet would use up the file descriptors
	conn := r.Pool.Handler(host.Name, p.Endpoint)
	if err := ping(ctx, conn, nil); err != nil {
		return err
	}
	p.Answered = true
	if p.Become == nil {
		return nil
	}
	return ping(ctx, conn, p.Become)
}

func ping(ctx context.Context, conn wire.Handler, become *wire.Become) error {
	answer, err := conn.Call(ctx, &wire.Call{Function: ProbeFunction, Args: value.NewDict(0), Become: become}, wire.Streams{})
	if err == nil && value.Truthy(answer.Get("failed")) {
		return errors.New(answer.Text("msg"))
	}
	return err
}

package enroll

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/transport"
)

// origin stands for the file in errors about the tasks.
var origin = value.Position{File: "drover enroll"}

// hostWork runs modules on one host, and sums them up as one result.
type hostWork struct {
	*Enroller
	host  *inventory.Host
	id    string
	frame playbook.Frame

	changes []string
	diffs   []any
}

// moduleError is a module's result that is not a success.
type moduleError struct{ *event.Result }

func (m moduleError) Error() string {
	return strings.TrimSpace(value.Str(m.Data.Get("msg")) + "\n" + m.Data.Text("stderr"))
}

// identify finds the id. A host that is usually reached through its agent is
// reached by SSH, since that agent may not be there, and will be restarted.
func (h *hostWork) identify(ctx context.Context) error {
	scope, err := h.Runner.Vars.Scope(ctx, nil, &h.frame, h.host)
	if err != nil {
		return err
	}
	variable := func(name, otherwise string) string {
		v, found, varErr := scope.Evaluator().Var(name)
		err = errors.Join(err, varErr)
		if !found || v == nil {
			return otherwise
		}
		return value.Str(v)
	}
	h.id = variable("ansible_drover_id", h.host.Name)
	if taskexec.ConnectionName(variable("ansible_connection", h.Runner.Config.Transport)) == transport.Agent {
		h.frame.Params = []*value.Dict{value.DictOf("ansible_connection", transport.SSH)}
	}
	return err
}

// run takes a module's arguments as pairs. None is a template.
func (h *hostWork) run(ctx context.Context, module string, args ...any) (*event.Result, error) {
	return h.runIn(ctx, h.frame, module, args...)
}

func (h *hostWork) runIn(ctx context.Context, frame playbook.Frame, module string, args ...any) (*event.Result, error) {
	task, err := playbook.NewTask(frame, "ansible.builtin."+module, value.DictOf(args...), origin)
	if err != nil {
		return nil, err
	}
	result := h.Runner.Run(ctx, taskexec.Job{Task: task, Host: h.host, Info: &event.Task{Module: module}, Sink: func(event.Event) {}})
	if !result.Outcome.Succeeded() {
		return nil, moduleError{result}
	}
	return result, nil
}

// change is run for a step that the operator hears of.
func (h *hostWork) change(ctx context.Context, what, module string, args ...any) error {
	result, err := h.run(ctx, module, args...)
	if err != nil {
		return fmt.Errorf("cannot %s: %w", what, err)
	}
	if result.Outcome == event.Changed {
		h.changes = append(h.changes, what)
		if diffs, areSeveral := value.Items(result.Data.Get("diff")); areSeveral {
			h.diffs = append(h.diffs, diffs...)
		} else if diff := result.Data.Dict("diff"); diff != nil {
			h.diffs = append(h.diffs, diff)
		}
	}
	return nil
}

// shell runs a script that changes nothing, and so runs under --check too.
func (h *hostWork) shell(ctx context.Context, script string) (string, error) {
	frame := h.frame
	frame.CheckMode = &playbook.Setting{Name: "check_mode", Value: false, At: origin}
	result, err := h.runIn(ctx, frame, "command", "argv", []string{"sh", "-c", script}, "expand_argument_vars", false)
	if err != nil {
		return "", err
	}
	return result.Data.Text("stdout"), nil
}

func (h *hostWork) read(ctx context.Context, path string) (string, error) {
	result, err := h.run(ctx, "slurp", "src", path)
	if err != nil {
		return "", err
	}
	content, err := base64.StdEncoding.DecodeString(result.Data.Text("content"))
	return string(content), err
}

func (h *hostWork) result(err error) *event.Result {
	changed := len(h.changes) > 0
	r := &event.Result{Host: h.host.Name, Module: "enroll", Outcome: event.OK, Data: value.DictOf("changed", changed)}
	if changed {
		r.Outcome = event.Changed
	}
	switch {
	case err != nil:
		r.Outcome = event.Failed
		if failed, ok := errors.AsType[moduleError](err); ok {
			r.Outcome, r.Code = failed.Outcome, failed.Code
		}
		if r.Outcome == event.Unreachable && changed {
			r.Outcome = event.Unknown // unreachable would say that nothing was done
		}
		r.Data.Set("msg", err.Error())
		if r.Outcome.Lost() {
			r.Data.Set("unreachable", true)
		} else {
			r.Data.Set("failed", true)
		}
	case !changed || !h.Runner.Check:
		r.Data.Set("msg", "the agent is connected")
	}
	if changed {
		r.Data.Set("changes", value.Strings(h.changes))
	}
	r.ShowDiff = h.Runner.Diff && len(h.diffs) > 0
	if r.ShowDiff {
		r.Data.Set("diff", value.NewList(h.diffs...))
	}
	return r
}

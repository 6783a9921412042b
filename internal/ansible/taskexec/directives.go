package taskexec

import (
	"context"
	"fmt"

	"example.com/drover/internal/ansible/action"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/module"
)

// DirectiveArgs is the key under which the result of an include or of meta has
// its evaluated arguments. Acting on them is the play's business.
const DirectiveArgs = "include_args"

type metaArgs struct {
	Action string `arg:"_raw_params,required" choices:"clear_facts,clear_host_errors,end_batch,end_host,end_play,end_role,flush_handlers,noop,refresh_inventory,reset_connection" doc:"What to do."`
}

// directives are the tasks that steer a play.
func directives() []*action.Action {
	meta := directive(module.Describe[metaArgs](module.Spec{Name: "meta", IgnoresUnknown: true, Summary: "Steer the play itself."}))
	run := meta.Run
	meta.Run = func(ctx context.Context, r *action.Request) (*value.Dict, error) {
		if err := meta.Decode(r.Args, new(metaArgs), nil); err != nil && r.InPlay {
			return nil, fmt.Errorf("invalid meta action requested: %w", err)
		}
		return run(ctx, r)
	}
	actions := []*action.Action{meta}
	for _, m := range playbook.Modules().All() {
		include := directive(m)
		include.Refers = action.TasksFile
		if m.Params().Declares("tasks_from") {
			include.Refers = action.Role
		}
		actions = append(actions, include)
	}
	return actions
}

func directive(m *module.Module) *action.Action {
	run := func(_ context.Context, r *action.Request) (*value.Dict, error) {
		if !r.InPlay {
			return nil, fmt.Errorf("%s works only in a playbook", m.Name)
		}
		return value.DictOf(DirectiveArgs, r.Args), m.CheckNames(r.Args)
	}
	return &action.Action{Module: m, Local: true, Verbatim: []string{"apply"}, Run: run}
}

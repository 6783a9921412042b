package adhoc

import (
	"cmp"
	"context"

	"example.com/drover/internal/ansible/play"
	"example.com/drover/internal/ansible/playbook"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/cli/session"
	"example.com/drover/internal/lang/value"
)

// needsPlay reports whether a task brings in other tasks, or steers a play.
func needsPlay(task *playbook.Task) bool {
	return task.ShortModule() == "meta" || playbook.Modules().Find(task.ShortModule()) != nil
}

// runAsPlay makes task the only one of a play.
func (r *adHoc) runAsPlay(ctx context.Context, w *workspace.Workspace, task *playbook.Task, pattern string) error {
	name := task.ShortModule()
	if r.background > 0 {
		return r.BadOptions("-B cannot be used with %s", name)
	}
	args, err := task.Args(name)
	if err != nil {
		return err
	}
	player := w.Player()
	only, err := player.Loader.Compose(value.DictOf(
		"hosts", pattern, "gather_facts", false, "tasks", value.NewList(value.DictOf(name, args)),
	), w.Vars.BaseDir)
	if err != nil {
		return err
	}
	if err := r.StartAdHocReports(report.PlayDocument, report.Playbook); err != nil {
		return err
	}
	summary, err := w.Play(ctx, player, []play.Book{{Name: session.CommandLine.File, Plays: []*playbook.Play{only}}}, play.Options{})
	r.Outcomes.Failed, r.Outcomes.Lost = summary.Failed, summary.Lost // a failure that was ignored or rescued is none
	return cmp.Or(err, r.ExitStatus())
}

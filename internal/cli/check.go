package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/play"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/cli/session"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/salt/survey"
)

// findingRecord is a finding in `drover check --output`.
type findingRecord struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Kind     string `json:"kind"`
	Text     string `json:"text"`
	Blocking bool   `json:"blocking"`
}

func checkCommand(a *app.App) *cobra.Command {
	s := &session.Session{App: a}
	cmd := a.Command("check {PLAYBOOK | STATE_TREE}...", "List what in playbooks or states Drover cannot run, without touching a host",
		cmdline.Needs("PLAYBOOK"), func(ctx context.Context, paths []string) error {
			if trees := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !survey.IsStateTree(path) }); len(trees) == len(paths) {
				return checkStates(s, paths)
			} else if len(trees) > 0 {
				return cmdline.Usagef("%s has states: check playbooks and states in separate runs", trees[0])
			}
			s.NoServer = true
			a.Config.UnparsedWarning = false // an inventory is welcome here, but not needed
			s.Options.Playbooks, s.Options.Inert = paths, true
			return s.With(ctx, func(w *workspace.Workspace) error {
				findings, err := w.Player().Check(ctx, paths...)
				if err != nil {
					return err
				}
				return showFindings(s, findings, func(counts map[string]int) string {
					return fmt.Sprintf("Tasks: %d native, %d bridged to Python.", counts[play.Native], counts[play.Bridged])
				})
			})
		})
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.Config.LogPath = "" // a check writes nothing
		return run(cmd, args)
	}
	cmd.Long = cmd.Short + ".\n\nIt writes nothing, and runs no program that is not named on the command line.\n\n" +
		"The exit code is 1 if anything found would stop a run. Tasks that are bridged to Python are listed too, and with -v those that are native.\n\n" +
		"A state tree is a folder with sls files, or one such file. Nothing is rendered, so every branch of a template counts,\n" +
		"and a state or function whose name is computed is not seen."
	cmd.ValidArgsFunction = session.CompletePlaybook
	s.InventoryFlags(cmd)
	s.ModulePathFlag(cmd)
	cmdline.FormatFlag(cmd, &s.Output.Format)
	return cmd
}

func checkStates(s *session.Session, paths []string) error {
	surveyed, err := (&survey.Survey{States: builtin.States(), Functions: builtin.Shared()}).Run(paths...)
	if err != nil {
		return err
	}
	findings := make([]play.Finding, len(surveyed))
	for i, f := range surveyed {
		findings[i] = play.Finding(f)
	}
	return showFindings(s, findings, func(counts map[string]int) string {
		return fmt.Sprintf("States: %d native, %d that Drover lacks.", counts[survey.Native], counts["state"])
	})
}

// showFindings ends with a summary of how many there are of each kind.
func showFindings(s *session.Session, findings []play.Finding, summary func(counts map[string]int) string) error {
	tasks := map[string]int{}
	findings = slices.DeleteFunc(findings, func(f play.Finding) bool {
		tasks[f.Kind]++
		return f.Kind == play.Native && s.Config.Verbosity == 0
	})
	records := make([]findingRecord, len(findings))
	blocking := 0
	for i, f := range findings {
		records[i] = findingRecord{relative(f.At.File), f.At.Line, f.Kind, s.Secrets.Text(f.Text), f.Blocking}
		if f.Blocking {
			blocking++
		}
		if s.Output.Format == cmdline.Text {
			s.Console.Print(where(f.At) + ": " + records[i].Text + "\n")
		}
	}
	if s.Output.Format != cmdline.Text {
		if err := s.Console.Encode(report.Format(s.Output.Format), records); err != nil {
			return err
		}
	} else {
		s.Console.Note(summary(tasks))
		if blocking == 0 {
			s.Console.Note("Found nothing that Drover cannot run.")
		}
	}
	if blocking > 0 {
		return fmt.Errorf("%d of %d findings would stop a run", blocking, len(findings))
	}
	return nil
}

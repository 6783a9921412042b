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
	cmd := a.Command("check PLAYBOOK...", "List what in playbooks Drover cannot run, without touching a host", cmdline.Needs("PLAYBOOK"),
		func(ctx context.Context, paths []string) error {
			s.NoServer = true
			a.Config.UnparsedWarning = false // an inventory is welcome here, but not needed
			s.Options.Playbooks, s.Options.Inert = paths, true
			return s.With(ctx, func(w *workspace.Workspace) error {
				findings, err := w.Player().Check(ctx, paths...)
				if err != nil {
					return err
				}
				return showFindings(s, findings)
			})
		})
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.Config.LogPath = "" // a check writes nothing
		return run(cmd, args)
	}
	cmd.Long = cmd.Short + ".\n\nIt writes nothing, and runs no program that is not named on the command line.\n\n" +
		"The exit code is 1 if anything found would stop a run. Tasks that are bridged to Python are listed too, and with -v those that are native."
	cmd.ValidArgsFunction = session.CompletePlaybook
	s.InventoryFlags(cmd)
	s.ModulePathFlag(cmd)
	cmdline.FormatFlag(cmd, &s.Output.Format)
	return cmd
}

func showFindings(s *session.Session, findings []play.Finding) error {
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
		s.Console.Note(fmt.Sprintf("Tasks: %d native, %d bridged to Python.", tasks[play.Native], tasks[play.Bridged]))
		if blocking == 0 {
			s.Console.Note("Found nothing that Drover cannot run.")
		}
	}
	if blocking > 0 {
		return fmt.Errorf("%d of %d findings would stop a run", blocking, len(findings))
	}
	return nil
}

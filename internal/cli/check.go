package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/play"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/report"
)

// findingRecord is a finding in `drover check --output`.
type findingRecord struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Kind     string `json:"kind"`
	Text     string `json:"text"`
	Blocking bool   `json:"blocking"`
}

func (a *app) checkCommand() *cobra.Command {
	s := &session{app: a}
	cmd := a.command("check PLAYBOOK...", "List what in playbooks Drover cannot run, without touching a host", needs("PLAYBOOK"),
		func(ctx context.Context, paths []string) error {
			s.noServer = true
			a.config.UnparsedWarning = false // an inventory is welcome here, but not needed
			s.options.Playbooks, s.options.Inert = paths, true
			return s.with(ctx, func(w *workspace.Workspace) error {
				findings, err := w.Player().Check(ctx, paths...)
				if err != nil {
					return err
				}
				return s.showFindings(findings)
			})
		})
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.config.LogPath = "" // a check writes nothing
		return run(cmd, args)
	}
	cmd.Long = cmd.Short + ".\n\nIt writes nothing, and runs no program that is not named on the command line.\n\n" +
		"The exit code is 1 if anything found would stop a run. Tasks that are bridged to Python are listed too, and with -v those that are native."
	cmd.ValidArgsFunction = completePlaybook
	s.inventoryFlags(cmd)
	s.modulePathFlag(cmd)
	formatFlag(cmd, &s.output.format)
	return cmd
}

func (s *session) showFindings(findings []play.Finding) error {
	tasks := map[string]int{}
	findings = slices.DeleteFunc(findings, func(f play.Finding) bool {
		tasks[f.Kind]++
		return f.Kind == play.Native && s.config.Verbosity == 0
	})
	records := make([]findingRecord, len(findings))
	blocking := 0
	for i, f := range findings {
		records[i] = findingRecord{relative(f.At.File), f.At.Line, f.Kind, s.secrets.Text(f.Text), f.Blocking}
		if f.Blocking {
			blocking++
		}
		if s.output.format == textOutput {
			s.console.Print(where(f.At) + ": " + records[i].Text + "\n")
		}
	}
	if s.output.format != textOutput {
		if err := s.console.Encode(report.Format(s.output.format), records); err != nil {
			return err
		}
	} else {
		s.console.Note(fmt.Sprintf("Tasks: %d native, %d bridged to Python.", tasks[play.Native], tasks[play.Bridged]))
		if blocking == 0 {
			s.console.Note("Found nothing that Drover cannot run.")
		}
	}
	if blocking > 0 {
		return fmt.Errorf("%d of %d findings would stop a run", blocking, len(findings))
	}
	return nil
}

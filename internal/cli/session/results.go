package session

import (
	"fmt"
	"slices"
	"strings"

	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/lang/value"
	shellwords "example.com/drover/internal/lang/words"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
)

// CommandLine stands for the file in errors about what was typed.
var CommandLine = value.Position{File: "command line"}

// StartAdHocReports uses style unless Ansible's own is called for.
func (s *Session) StartAdHocReports(
	document func(*report.Console, report.Format) report.Report, style func(*report.Console, report.Options) report.Report,
) error {
	options := s.ReportOptions()
	switch {
	case s.Output.OneLine:
		style = report.OneLine
	case s.AsAnsible && s.Config.AdHocCallbacks:
		if err := s.RefuseStdoutCallback(); err != nil {
			return err
		}
		style = s.CallbackStyle()
		if style == nil {
			style = report.Playbook
		}
	case s.AsAnsible:
		style = report.Minimal
	}
	if s.Output.Tree != "" {
		tree, err := report.Tree(s.Output.Tree, options)
		if err != nil {
			return fmt.Errorf("--tree: %w", err)
		}
		s.Reports = append(s.Reports, tree)
	}
	return s.StartReports(document, style(s.Console, options))
}

// ExitStatus returns the run's exit code as an error. If hosts were both lost and failed,
// Ansible's programs report the loss, and Drover's the failure.
func (s *Session) ExitStatus() error {
	switch o := &s.Outcomes; {
	case o.Lost && (s.AsAnsible || !o.Failed):
		return app.ExitError{Code: app.ExitLost}
	case o.Failed:
		return app.ExitError{Code: app.ExitFailed}
	}
	return nil
}

// BeginJob starts the reports, and returns the function that is given each return.
func (s *Session) BeginJob(j *job.Job, hosts []string) (func(*job.Return), error) {
	if err := s.StartAdHocReports(report.RunDocument, report.Merged); err != nil {
		return nil, err
	}
	name := strings.Join(j.Functions(), ",")
	info := &event.Task{Name: name, Module: name}
	s.Reports.Event(event.TaskStarted{Task: info, Hosts: hosts})
	return func(returned *job.Return) {
		s.Reports.Event(event.HostDone{Task: info, Result: taskexec.Returned(&j.Work, returned)})
	}, nil
}

// ShowID prints the id of a job that is not waited for.
func (s *Session) ShowID(started *api.Started) error {
	if started == nil {
		return nil
	}
	if s.Output.Format == cmdline.Text {
		s.Console.Print(started.ID + "\n")
		return nil
	}
	return s.Console.Encode(report.DocumentFormat(s.Output.Format), value.DictOf("id", started.ID, "hosts", started.Hosts))
}

// pointToDoctor ends a run that could not reach some hosts. It names only a few: they tend to share a cause.
func (s *Session) pointToDoctor() {
	const mostNamed = 3
	hosts := slices.Compact(slices.Sorted(slices.Values(s.Outcomes.Unreached)))
	if len(hosts) > 0 && !s.AsAnsible && !s.AsSalt && s.Output.Format == cmdline.Text {
		named := shellwords.Quote(strings.Join(hosts[:min(len(hosts), mostNamed)], ","))
		s.Console.Note("To find out why, run `drover doctor " + named + "` with the same inventory and login flags.")
	}
}

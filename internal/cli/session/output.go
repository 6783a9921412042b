package session

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/report"
)

// ReportFlags adds the flags that choose a run's output.
func (s *Session) ReportFlags(cmd *cobra.Command) {
	cmdline.FormatFlag(cmd, &s.Output.Format, cmdline.JSONLines)
	cmd.Flags().BoolVar(&s.Options.Stream, "stream", false, "show the output of commands line by line, as it happens")
	cmd.Flags().StringVar(&s.Output.JUnit, "junit", "", "also write a JUnit report to this `file`")
}

// ReportOptions returns the settings that shape a report.
func (s *Session) ReportOptions() report.Options {
	cfg := s.Config
	return report.Options{
		Verbosity: cfg.Verbosity, DiffContext: cfg.DiffContext, YAML: cfg.CallbackResultFormat == "yaml" || cfg.StdoutCallback == "yaml",
		HideOK: !cfg.DisplayOKHosts, HideSkipped: !cfg.DisplaySkippedHosts, FailuresToStderr: cfg.DisplayFailedStderr,
		CustomStats: cfg.ShowCustomStats,
	}
}

// StartReports starts the reports that the flags call for: those for people, or
// else a document.
func (s *Session) StartReports(document func(*report.Console, report.Format) report.Report, forPeople ...report.Report) error {
	format := s.Output.Format
	if s.Options.Stream && format != cmdline.Text && format != cmdline.JSONLines {
		return cmdline.Usagef("--stream cannot be used with --output %s, which is written at the end; --output jsonl can", format)
	}
	if s.Output.JUnit != "" {
		file, err := os.Create(s.Output.JUnit)
		if err != nil {
			return fmt.Errorf("--junit: %w", err)
		}
		s.Reports = append(s.Reports, report.JUnit(file))
	}
	switch format {
	case cmdline.JSONLines:
		s.Reports = append(s.Reports, report.JSONLines(s.Console))
	case cmdline.Text:
		if s.Console.IsTerminal() && !s.AsAnsible {
			s.Reports = append(s.Reports, report.Progress(s.Console))
		}
		if s.Options.Stream {
			s.Reports = append(s.Reports, report.Stream(s.Console))
		}
		s.Reports = append(s.Reports, forPeople...)
	default:
		s.Reports = append(s.Reports, document(s.Console, report.Format(format)))
	}
	s.Reports = append(s.Reports, &s.Outcomes)
	return nil
}

// RefuseStdoutCallback refuses to give text for people to a program that asked for JSON.
func (s *Session) RefuseStdoutCallback() error {
	if callback := s.Config.StdoutCallback; (callback == "json" || callback == "jsonl") && s.Output.Format == cmdline.Text {
		origin := s.Config.Origin("DEFAULT_STDOUT_CALLBACK")
		return fmt.Errorf("%s: the stdout callback %s is not supported: use drover with --output %[2]s, whose fields differ", origin, callback)
	}
	return nil
}

// CallbackStyle returns the report that stdout_callback asks for, or nil for the default.
func (s *Session) CallbackStyle() func(*report.Console, report.Options) report.Report {
	switch callback := s.Config.StdoutCallback; callback {
	case "minimal":
		return report.Minimal
	case "oneline":
		return report.OneLine
	case "default", "yaml":
	default:
		s.Console.Warn(fmt.Sprintf("the stdout callback %q is not supported, so the default is used; for programs there is --output", callback))
	}
	return nil
}

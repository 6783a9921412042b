package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/report"
)

// The values of --output, besides those that are a report.Format.
const (
	textOutput  = "text"
	linesOutput = "jsonl"
)

type outputFlags struct{ format, junit string }

// document returns the format for a command that writes a single value, where jsonl is the same as json.
func (o outputFlags) document() report.Format {
	if o.format == linesOutput {
		return report.JSON
	}
	return report.Format(o.format)
}

// formatFlag is --output for a command that writes one document.
func formatFlag(cmd *cobra.Command, format *string, more ...string) {
	*format = textOutput
	choiceFlag(cmd, format, "output", "how to write the result", append([]string{textOutput, string(report.JSON), string(report.YAML)}, more...)...)
}

// reportFlags adds the flags that choose a run's output.
func (s *session) reportFlags(cmd *cobra.Command) {
	formatFlag(cmd, &s.output.format, linesOutput)
	cmd.Flags().BoolVar(&s.options.Stream, "stream", false, "show the output of commands line by line, as it happens")
	cmd.Flags().StringVar(&s.output.junit, "junit", "", "also write a JUnit report to this `file`")
}

func (s *session) reportOptions() report.Options {
	cfg := s.config
	return report.Options{
		Verbosity: cfg.Verbosity, DiffContext: cfg.DiffContext, YAML: cfg.CallbackResultFormat == "yaml" || cfg.StdoutCallback == "yaml",
		HideOK: !cfg.DisplayOKHosts, HideSkipped: !cfg.DisplaySkippedHosts, FailuresToStderr: cfg.DisplayFailedStderr,
		CustomStats: cfg.ShowCustomStats,
	}
}

// startReports starts the reports that the flags call for: those for people, or
// else a document.
func (s *session) startReports(document func(*report.Console, report.Format) report.Report, forPeople ...report.Report) error {
	format := s.output.format
	if s.options.Stream && format != textOutput && format != linesOutput {
		return usagef("--stream cannot be used with --output %s, which is written at the end; --output jsonl can", format)
	}
	if s.output.junit != "" {
		file, err := os.Create(s.output.junit)
		if err != nil {
			return fmt.Errorf("--junit: %w", err)
		}
		s.reports = append(s.reports, report.JUnit(file))
	}
	switch format {
	case linesOutput:
		s.reports = append(s.reports, report.JSONLines(s.console))
	case textOutput:
		if s.console.IsTerminal() && !s.alias {
			s.reports = append(s.reports, report.Progress(s.console))
		}
		if s.options.Stream {
			s.reports = append(s.reports, report.Stream(s.console))
		}
		s.reports = append(s.reports, forPeople...)
	default:
		s.reports = append(s.reports, document(s.console, report.Format(format)))
	}
	s.reports = append(s.reports, &s.outcomes)
	return nil
}

// refuseStdoutCallback refuses to give text for people to a program that asked for JSON.
func (s *session) refuseStdoutCallback() error {
	if callback := s.config.StdoutCallback; (callback == "json" || callback == "jsonl") && s.output.format == textOutput {
		origin := s.config.Origin("DEFAULT_STDOUT_CALLBACK")
		return fmt.Errorf("%s: the stdout callback %s is not supported: use drover with --output %[2]s, whose fields differ", origin, callback)
	}
	return nil
}

// callbackStyle returns the report that stdout_callback asks for, or nil for the default.
func (s *session) callbackStyle() func(*report.Console, report.Options) report.Report {
	switch callback := s.config.StdoutCallback; callback {
	case "minimal":
		return report.Minimal
	case "oneline":
		return report.OneLine
	case "default", "yaml":
	default:
		s.console.Warn(fmt.Sprintf("the stdout callback %q is not supported, so the default is used; for programs there is --output", callback))
	}
	return nil
}

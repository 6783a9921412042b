// Package saltcall stands in for salt-call, and holds what it shares with Salt's other programs.
// drover-agent links it, so it imports nothing that only a controller has.
package saltcall

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/resource/grains"
	"example.com/drover/internal/sys/release"
	"github.com/spf13/cobra"
)

// Salt's exit codes.
const (
	ExitFailed      = 1
	ExitNoReturn    = 2
	ExitIncomplete  = 42
	ExitBadFlag     = 64
	exitInterrupted = 130
	ExitNoFunction  = 255
)

// saltLevels are Salt's log levels, from the most talkative.
var saltLevels = []string{"all", "garbage", "trace", "debug", "profile", "info", "warning", "error", "critical", "quiet"}

// Terminal is where a program writes.
type Terminal struct {
	Out io.Writer
	// Note writes a line to standard error at once.
	Note func(text string)
	// Colored reports whether output to a stream should have colour.
	Colored func(stream any) bool
}

// Program is what Salt's four programs have in common.
type Program struct {
	Terminal Terminal
	Cmd      *cobra.Command
	// Dir is the value of -c.
	Dir   string
	Out   Output
	level string
}

// NewCommand returns a command with the flags that all four have.
func (s *Program) NewCommand(terminal Terminal, use, short, dirUsage string, run func(context.Context, []string) error) *cobra.Command {
	name, _, _ := strings.Cut(use, " ")
	s.Terminal, s.level = terminal, "warning"
	s.Out.program = s
	s.Cmd = &cobra.Command{
		Use: use, Short: short, Long: short + ".\n\nThis is Drover, standing in for " + name + ".", Args: cobra.ArbitraryArgs,
		DisableFlagsInUseLine: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("version") { // cobra's own would link text/template into the agent, and with it every unused method
				_, err := fmt.Fprintf(terminal.Out, "%s %s (Drover %s)\n", name, grains.SaltVersion, release.Version())
				return err
			}
			if err := s.Out.open(); err != nil {
				return err
			}
			err := run(cmd.Context(), args)
			if closeErr := s.Out.close(); closeErr != nil {
				return closeErr // missing output must not pass for a host's failure
			}
			return err
		},
	}
	s.Cmd.SetFlagErrorFunc(asSaltsFlagError)
	flags := s.Cmd.Flags()
	flags.SortFlags = false
	flags.Bool("version", false, "show the version")
	flags.StringVarP(&s.Dir, "config-dir", "c", "", dirUsage)
	levelLetter := "l"
	if name == "salt-key" {
		levelLetter = "" // its -l is --list
	}
	flags.VarP(cmdline.Choice{Chosen: &s.level, Allowed: saltLevels}, "log-level", levelLetter,
		"the lowest `level` that gets a line on standard error, from debug to quiet")
	s.Out.register(s.Cmd)
	RefuseFlags(s.Cmd, "see --version", "versions-report/V")
	RefuseFlags(s.Cmd, "messages go to standard error", "log-file=", "log-file-level=", "hard-crash")
	RefuseFlags(s.Cmd, "give the options on the command line", "saltfile=")
	return s.Cmd
}

// Explain says what went wrong as Salt's programs do, and returns the exit code.
func Explain(ctx context.Context, terminal Terminal, cmd *cobra.Command, err error) int {
	exit, hasCode := errors.AsType[cmdline.ExitError](err)
	_, isUsage := errors.AsType[cmdline.UsageError](err)
	switch {
	case ctx.Err() != nil:
		terminal.Note("Exiting gracefully on Ctrl-c")
		return exitInterrupted
	case err == nil:
		return 0
	case isUsage:
		terminal.Note(fmt.Sprintf("Usage: %s\n\n%s: error: %v", cmd.Use, cmd.Name(), err))
		return ExitBadFlag
	case !hasCode:
		exit = cmdline.ExitError{Code: ExitFailed, Cause: fmt.Errorf("ERROR: %w", err)}
	}
	if exit.Cause != nil {
		terminal.Note(exit.Error())
	}
	return exit.Code
}

// Log writes a line as Salt's logger does.
func (s *Program) Log(level, text string) {
	if slices.Index(saltLevels, level) >= slices.Index(saltLevels, s.level) {
		s.Terminal.Note(fmt.Sprintf("[%-8s] %s", strings.ToUpper(level), text))
	}
}

// ExitCodeOf returns the highest return code of a host's calls, as a process could exit with it.
// ExitCodeOf returns the worst of a return's codes.
func ExitCodeOf(ret *job.Return) (worst int) {
	for call := range len(ret.Results) + 1 { // one more, for the error that kept any later calls from running
		if _, code := ret.Answer(call); code < 0 || code > 255 {
			worst = max(worst, ExitFailed)
		} else {
			worst = max(worst, int(code))
		}
	}
	return worst
}

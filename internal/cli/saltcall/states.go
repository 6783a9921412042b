package saltcall

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/salt/output"
	"example.com/drover/internal/salt/state"
)

func (s *Output) registerStateFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var(cmdline.Choice{Chosen: &s.options.StateOutput, Allowed: output.StateModes()}, "state-output",
		"the `form` of each state: full, terse, mixed (full if it failed) or changes (full unless it was clean); with _id, by its ID")
	flags.Func("state-verbose", "with False, leave out the states that were clean (`bool`)", func(text string) error {
		verbose, err := value.ToBool(text)
		s.options.HideClean = !verbose
		return err
	})
	AlsoNamed(cmd, "state-output", "state_output")
	AlsoNamed(cmd, "state-verbose", "state_verbose")
}

// Expect chooses the outputter for some work, unless one was asked for.
func (s *Output) Expect(work *job.Work) {
	if len(work.Calls) == 1 && job.AppliesStates(work.Calls[0].Function) {
		s.Fallback = "highstate"
	}
}

// configure takes from a minion's settings what the flags have not said.
func (s *Output) configure(settings *value.Dict) {
	if mode := settings.Text("state_output"); slices.Contains(output.StateModes(), mode) {
		s.options.StateOutput = cmp.Or(s.options.StateOutput, mode)
	}
	flags := s.program.Cmd.Flags()
	if !flags.Changed("state-verbose") && !flags.Changed("state_verbose") {
		s.options.HideClean = settings.Get("state_verbose") == false
	}
}

// liveStates writes each state of a run on this machine as it ends.
type liveStates struct {
	out   *Output
	shown []event.State
}

// watch returns the context for a run. It is ctx unless the highstate outputter is in use.
func (l *liveStates) watch(ctx context.Context) context.Context {
	if cmp.Or(l.out.Outputter, l.out.Fallback) != "highstate" {
		return ctx
	}
	return state.WithObserver(ctx, func(s event.State) {
		if len(l.shown) == 0 {
			l.out.writeResult(output.Heading("local", l.out.options))
		}
		l.shown = append(l.shown, s)
		l.out.writeResult(output.State(s, l.out.options))
	})
}

// finish writes the summary, and reports whether there were any states.
func (l *liveStates) finish() bool {
	if len(l.shown) > 0 {
		l.out.writeResult(output.Summary("local", l.shown, l.out.options))
	}
	return len(l.shown) > 0
}

// HoldsStates reports whether one of some hosts' values is a run of states.
func HoldsStates(byHost any) bool {
	hosts, _ := byHost.(*value.Dict)
	return slices.ContainsFunc(hosts.Values(), func(v any) bool {
		states, _ := event.ReadStates(v)
		return len(states) > 0
	})
}

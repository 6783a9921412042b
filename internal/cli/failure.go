package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
)

// stoppingDelay is how long a command may take to stop before we say that it is.
const stoppingDelay = 300 * time.Millisecond

func interruptedCode(a *app.App) int {
	if a.AsAnsible {
		return app.AnsibleInterrupted
	}
	return app.ExitInterrupted
}

// explainError says what went wrong, if anything did, and returns the exit code.
func explainError(ctx context.Context, a *app.App, cmd *cobra.Command, err error) int {
	exit, hasCode := errors.AsType[app.ExitError](err)
	_, isUsage := errors.AsType[cmdline.UsageError](err)
	switch {
	case err == nil && a.UntilSignal.Load():
		return 0
	case ctx.Err() != nil && a.AsAnsible:
		fail(a, "User interrupted execution"+a.Outcomes.Caveat())
		return app.AnsibleInterrupted
	case ctx.Err() != nil:
		fail(a, "interrupted"+a.Outcomes.Caveat())
		return app.ExitInterrupted
	case err == nil:
		return 0
	case isUsage:
		a.Console.Error(cmd.Root().Name() + ": error: " + err.Error())
		a.Console.Note("Run '" + cmd.CommandPath() + " --help' for usage.")
		if a.AsAnsible || cmd.Name() == "play" {
			return app.AnsibleBadFlag
		}
		return app.ExitBadInput
	case !hasCode:
		exit = app.ExitError{Code: app.ExitBadInput, Cause: err}
	}
	if exit.Cause != nil {
		fail(a, a.Secrets.Text(err.Error()))
	}
	return exit.Code
}

func fail(a *app.App, reason string) {
	if a.AsAnsible {
		a.Console.Error("[ERROR]: " + reason)
	} else {
		a.Console.Error("drover: " + reason)
	}
}

// sayStopping explains the wait that follows a signal, unless cancel comes first.
func sayStopping(a *app.App) (cancel func() bool) {
	return time.AfterFunc(stoppingDelay, func() {
		a.Console.Note("Stopping: waiting for hosts to confirm. Interrupt again to leave at once.")
	}).Stop
}

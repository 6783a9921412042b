package saltcall

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/lang/printable"
	"github.com/spf13/cobra"
)

// Name is the program's.
const Name = "salt-call"

// Main is salt-call for drover-agent. It returns the exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the program
	terminal := Terminal{Out: os.Stdout, Colored: cmdline.ShowsColor, Note: func(text string) { fmt.Fprintln(os.Stderr, printable.Text(text)) }}
	cmd := Command(terminal)
	cmdline.AcceptPrefixes(cmd)
	cmd.SetArgs(args)
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	started := false
	cmd.PreRun = func(*cobra.Command, []string) { started = true }
	err := cmd.ExecuteContext(ctx)
	if err != nil && !started {
		err = cmdline.UsageError{Cause: err}
	}
	return Explain(ctx, terminal, cmd, err)
}

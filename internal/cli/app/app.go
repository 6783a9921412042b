// Package app holds what every command has: the streams, the settings, prompts, exit codes,
// and the ways to reach a server or this machine's agent.
package app

import (
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/lang/redact"
)

// Stdio is the program's standard streams.
type Stdio struct {
	In       io.Reader
	Out, Err io.Writer
}

// App is one invocation of the program.
type App struct {
	Stdio Stdio
	// AsAnsible is set if the program was started under the name of one of Ansible's.
	AsAnsible bool
	// AsSalt is set if the name is one of Salt's.
	AsSalt bool

	// These are set before any command runs.
	Config  *config.Config
	Console *report.Console
	// Terminal returns nil if the process has none.
	Terminal func() *Prompter
	// start opens the log, shows the configuration's warnings, and returns its error.
	start func() error

	// These are set by a command that opens a workspace.
	Secrets  *redact.Secrets
	Outcomes Outcomes

	// UntilSignal is set by a command that runs until it gets a signal, which is then no failure.
	UntilSignal atomic.Bool
	// Editing is set while an editor is open. Whoever opened it handles the signals.
	Editing atomic.Bool

	mu       sync.Mutex
	cleanups []func()
}

// AtExit registers what must happen even if a second signal abandons the
// command. It returns the same function, made safe to call early.
func (a *App) AtExit(cleanup func()) func() {
	a.mu.Lock()
	defer a.mu.Unlock()
	cleanup = sync.OnceFunc(cleanup)
	a.cleanups = append(a.cleanups, cleanup)
	return cleanup
}

// CleanUp runs what AtExit has registered, latest first.
func (a *App) CleanUp() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, cleanup := range slices.Backward(a.cleanups) {
		cleanup()
	}
}

// Command returns a command that runs only if the configuration could be read.
func (a *App) Command(use, short string, args cobra.PositionalArgs, run func(context.Context, []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		if err := a.start(); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}}
	cmd.Flags().SortFlags = false
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if usual, found := cmdline.Synonyms[name]; found {
			name = usual
		}
		return pflag.NormalizedName(name)
	})
	return cmd
}

// RefuseEmpty makes flags refuse an empty value. Under an alias "" is still accepted,
// because wrappers of Ansible's programs pass it for a flag that is not set.
func (a *App) RefuseEmpty(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		flag := cmd.Flags().Lookup(name)
		flag.Value = cmdline.NonEmpty{Value: flag.Value, Lenient: a.AsAnsible}
	}
}

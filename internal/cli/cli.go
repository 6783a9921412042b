// Package cli owns the command line: drover's commands, and the aliases that
// stand in for Ansible's and Salt's programs.
package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/lang/redact"
	"example.com/drover/internal/sys/release"
)

// Stdio is the program's standard streams.
type Stdio struct {
	In       io.Reader
	Out, Err io.Writer
}

// app is one invocation of the program.
type app struct {
	stdio Stdio
	// alias is set if the program was started under the name of one of Ansible's.
	alias bool
	// salt is set if the name is one of Salt's.
	salt bool

	// These are set before any command runs.
	config  *config.Config
	console *report.Console
	// terminal returns nil if the process has none.
	terminal func() *prompter
	// start opens the log, shows the configuration's warnings, and returns its error.
	start func() error

	// These are set by a command that opens a workspace.
	secrets  *redact.Secrets
	outcomes outcomes

	// untilSignal is set by a command that runs until it gets a signal, which is then no failure.
	untilSignal atomic.Bool
	// editing is set while an editor is open. Whoever opened it handles the signals.
	editing atomic.Bool

	mu       sync.Mutex
	cleanups []func()
}

// Main runs the command line in args, whose first word is the program's name,
// and returns the exit code.
func Main(args []string, stdio Stdio) int {
	name := filepath.Base(args[0])
	a := &app{stdio: stdio, salt: isSaltName(name)}
	a.terminal = sync.OnceValue(a.openTerminal)
	defer a.cleanUp()
	a.configure()

	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	root := a.program(name)
	done := make(chan int, 1)
	go func() { done <- a.execute(ctx, root, args[1:]) }()
	for {
		select {
		case code := <-done:
			return code
		case received := <-signals:
			if a.editing.Load() {
				continue
			}
			if ctx.Err() != nil && received == syscall.SIGTERM && a.untilSignal.Load() {
				continue // supervisors, timeout(1) among them, signal the process and then its group
			}
			if ctx.Err() != nil {
				a.fail("gave up waiting" + a.outcomes.caveat())
				_ = a.console.Flush() // the exit code already says that output is incomplete
				return a.interruptedCode()
			}
			cancel()
			if !a.untilSignal.Load() {
				defer a.sayStopping()()
			}
		}
	}
}

// Commands returns drover's commands, from which a release makes its man pages
// and completions. They are not for running.
func Commands() *cobra.Command {
	return (&app{config: config.Defaults()}).program("drover")
}

// program returns the command that the program's name stands for.
func (a *app) program(name string) *cobra.Command {
	for _, front := range aliases() {
		if front.name == name {
			return a.asAlias(front)
		}
	}
	root := &cobra.Command{
		Use:   "drover",
		Short: "Run commands, modules and Ansible playbooks on a fleet of hosts",
		Example: `  drover run 'web*' cmd.run uptime
  drover run all -b -m copy -a 'src=motd dest=/etc/motd' --diff
  drover play -i inventory.ini site.yml`,
		Version: release.Version(),
	}
	root.SetVersionTemplate(versionLine())
	root.AddCommand(
		a.runCommand(), a.callCommand(), a.playCommand(), a.checkCommand(), a.installCommand(),
		a.hostsCommand(), a.doctorCommand(), a.inventoryCommand(), a.varsCommand(), a.docCommand(), a.vaultCommand(),
		a.loginCommand(), a.logoutCommand(), a.auditCommand(),
		a.serverCommand(), a.proxyCommand(), a.enrollCommand(), a.keysCommand(), a.jobsCommand(), a.eventsCommand(), a.demoCommand(),
		a.aliasesCommand(), a.versionCommand(),
	)
	for _, cmd := range root.Commands() {
		cmd.SuggestFor = knownElsewhereAs[cmd.Name()]
	}
	return root
}

// knownElsewhereAs has the words that users of Ansible and Salt try for a command.
var knownElsewhereAs = map[string][]string{
	"play": {"playbook", "apply"}, "install": {"galaxy"}, "run": {"ping", "exec", "adhoc"},
	"server": {"master"}, "hosts": {"minions", "agents"}, "enroll": {"bootstrap"},
}

// Parse says what is wrong with the subcommand, the flags or the number of
// arguments in a command line such as Main takes. It runs nothing.
func Parse(args []string) error {
	a := &app{stdio: Stdio{Out: io.Discard, Err: io.Discard}, salt: isSaltName(args[0])}
	a.configure()
	root := a.program(args[0])
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	cmd, rest, err := root.Find(args[1:])
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	if err := cmd.ParseFlags(rest); err != nil || cmd.Flags().Changed("help") || cmd.Flags().Changed("version") {
		return err
	}
	if !cmd.Runnable() {
		return errors.New(cmd.CommandPath() + " needs one of its subcommands")
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func (a *app) execute(ctx context.Context, root *cobra.Command, args []string) int {
	root.SetArgs(args)
	root.SetIn(a.stdio.In)
	root.SetOut(a.stdio.Out)
	root.SetErr(a.stdio.Err)
	root.SilenceErrors, root.SilenceUsage = true, true
	// Whatever cobra refuses before a command starts is a mistake in its use.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmd.ValidateFlagGroups(); err != nil {
			return err
		}
		started = true
		return nil
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		err = usageError{err}
	}
	flushErr := a.console.Flush()
	if err == nil {
		err = flushErr
	}
	explain := a.explain
	if a.salt {
		explain = a.explainAsSalt
	}
	code := explain(ctx, cmd, err)
	_ = a.console.Flush() // checked above; only standard error has been written since
	return code
}

// atExit registers what must happen even if a second signal abandons the
// command. It returns the same function, made safe to call early.
func (a *app) atExit(cleanup func()) func() {
	a.mu.Lock()
	defer a.mu.Unlock()
	cleanup = sync.OnceFunc(cleanup)
	a.cleanups = append(a.cleanups, cleanup)
	return cleanup
}

func (a *app) cleanUp() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, cleanup := range slices.Backward(a.cleanups) {
		cleanup()
	}
}

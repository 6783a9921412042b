// Package cli owns the command line. It picks the program by the name under which it
// was started, handles signals, and holds the commands that only drover has.
package cli

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/cli/adhoc"
	"example.com/drover/internal/cli/ansiblecmd"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/saltcmd"
	"example.com/drover/internal/sys/release"
)

// Stdio is the program's standard streams.
type Stdio = app.Stdio

// Main runs the command line in args, whose first word is the program's name,
// and returns the exit code.
func Main(args []string, stdio Stdio) int {
	as := findAlias(filepath.Base(args[0]))
	a := &app.App{Stdio: stdio, AsAnsible: as.isAnsible(), AsSalt: as.isSalt()}
	defer a.CleanUp()
	a.Configure()

	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	root := program(a, as)
	done := make(chan int, 1)
	go func() { done <- execute(ctx, a, root, args[1:]) }()
	for {
		select {
		case code := <-done:
			return code
		case received := <-signals:
			if a.Editing.Load() {
				continue
			}
			if ctx.Err() != nil && received == syscall.SIGTERM && a.UntilSignal.Load() {
				continue // supervisors, timeout(1) among them, signal the process and then its group
			}
			if ctx.Err() != nil {
				fail(a, "gave up waiting"+a.Outcomes.Caveat())
				_ = a.Console.Flush() // the exit code already says that output is incomplete
				return interruptedCode(a)
			}
			cancel()
			if !a.UntilSignal.Load() {
				defer sayStopping(a)()
			}
		}
	}
}

// Commands returns the commands of drover, or of the alias with this name. They are for
// making man pages and completions, not for running.
func Commands(name string) *cobra.Command {
	as := findAlias(name)
	return program(&app.App{Config: config.Defaults(), AsAnsible: as.isAnsible(), AsSalt: as.isSalt()}, as)
}

// program returns the command that the program's name stands for.
func program(a *app.App, as alias) *cobra.Command {
	if as.isAnsible() {
		return ansiblecmd.StandIn(a, as.name, as.command(a))
	}
	if as.isSalt() {
		cmd := as.command(a)
		cmdline.AcceptPrefixes(cmd)
		return cmd
	}
	root := &cobra.Command{
		Use:   "drover",
		Short: "Run commands, modules and Ansible playbooks on a fleet of hosts",
		Example: `  drover run 'web*' cmd.run uptime
  drover run all -b -m copy -a 'src=motd dest=/etc/motd' --diff
  drover play -i inventory.ini site.yml`,
		Version: release.Version(),
	}
	root.SetVersionTemplate(app.VersionLine())
	root.AddCommand(
		adhoc.RunCommand(a), adhoc.CallCommand(a), ansiblecmd.PlayCommand(a), checkCommand(a), installCommand(a),
		hostsCommand(a), doctorCommand(a), ansiblecmd.InventoryCommand(a), varsCommand(a), docCommand(a), ansiblecmd.VaultCommand(a),
		loginCommand(a), logoutCommand(a), auditCommand(a),
		serverCommand(a), proxyCommand(a), enrollCommand(a), keysCommand(a), jobsCommand(a), eventsCommand(a), demoCommand(a),
		aliasesCommand(a), versionCommand(a),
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

func execute(ctx context.Context, a *app.App, root *cobra.Command, args []string) int {
	root.SetArgs(args)
	root.SetIn(a.Stdio.In)
	root.SetOut(a.Stdio.Out)
	root.SetErr(a.Stdio.Err)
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
		err = cmdline.UsageError{Cause: err}
	}
	flushErr := a.Console.Flush()
	if err == nil {
		err = flushErr
	}
	exitCode := explainError
	if a.AsSalt {
		exitCode = saltcmd.Explain
	}
	code := exitCode(ctx, a, cmd, err)
	_ = a.Console.Flush() // checked above; only standard error has been written since
	return code
}

// Package session turns the flags that Ansible's programs share into a workspace, a list of
// hosts and the reports of a run.
package session

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/config"
	"example.com/drover/internal/ansible/vault"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/protocol/event"
	"example.com/drover/internal/sys/passwd"
)

// Session is a command that needs a workspace. Flags that are settings write
// straight to the configuration; the others are kept here.
type Session struct {
	*app.App
	Options     workspace.Options
	passwords   VaultFlags
	modulePaths []string
	Verbosity   int
	flushCache  bool
	// NoServer is set for a command that never concerns a server; spansAgents, once a workspace has its agents.
	NoServer, SpansAgents bool
	// Connects is set if the command may reach hosts.
	Connects bool
	Output   cmdline.Output
	// Reports hear of the run once it starts. Warnings are shown without them.
	Reports report.Several
}

// InventoryFlags are those that say which hosts there are, and their variables.
func (s *Session) InventoryFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&s.Options.Sources, "inventory", "i", nil, "inventory `source`: a file, a folder, a program, or hosts with commas")
	flags.StringVarP(&s.Options.Limit, "limit", "l", "", "only the hosts that also match this `pattern`, or are listed in @FILE")
	s.RefuseEmpty(cmd, "limit")
	cmdline.CompleteFlag(cmd, "limit", s.CompleteTarget)
	flags.BoolVar(&s.flushCache, "flush-cache", false, "forget the cached facts of every host")
	s.VariableFlags(cmd)
}

// VariableFlags adds --extra-vars, --verbose and the flags for vault passwords.
func (s *Session) VariableFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&s.Options.ExtraVars, "extra-vars", "e", nil, "`variables` that win over all others: name=value, JSON, YAML or @FILE")
	s.passwords.Register(cmd)
	cmd.Flags().CountVarP(&s.Verbosity, "verbose", "v", "say more; repeat for more still")
}

// PlaybookDirFlag adds --playbook-dir.
func (s *Session) PlaybookDirFlag(cmd *cobra.Command) {
	const usage = "`folder` that stands in for a playbook's, for group_vars, files and library"
	cmd.Flags().StringVar(&s.Config.PlaybookDir, "playbook-dir", s.Config.PlaybookDir, usage)
}

// RootsFlags say where the states and pillar are, for hosts without an agent.
func (s *Session) RootsFlags(cmd *cobra.Command) {
	flags, cfg := cmd.Flags(), s.Config
	flags.StringArrayVar(&cfg.FileRoots, "file-root", cfg.FileRoots,
		"a `folder` of states, or ENV=FOLDER, for hosts without an agent; repeatable (default ./salt, or else /srv/salt)")
	flags.StringArrayVar(&cfg.PillarRoots, "pillar-root", cfg.PillarRoots,
		"the same for a `folder` of pillar (default ./pillar, or with /srv/salt, /srv/pillar)")
	flags.BoolVar(&cfg.PillarByGrains, "pillar-by-grains", cfg.PillarByGrains, "let that pillar's top.sls choose by grains, which a host can forge")
}

// ModulePathFlag adds --module-path.
func (s *Session) ModulePathFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&s.modulePaths, "module-path", "M", nil, "`folders` that hold your own modules, with colons between")
}

// WorkFlags are those that say how a task is done.
func (s *Session) WorkFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVarP(&s.Options.Check, "check", "C", false, "change nothing; say what would change")
	flags.BoolVarP(&s.Options.Diff, "diff", "D", false, "show how files change")
	s.BecomeFlags(cmd)
	s.ModulePathFlag(cmd)
}

// BecomeFlags adds the flags for running as another user.
func (s *Session) BecomeFlags(cmd *cobra.Command) {
	flags, cfg := cmd.Flags(), s.Config
	s.Connects = true
	flags.BoolVarP(&cfg.Become, "become", "b", cfg.Become, "run as another user")
	flags.Var(becomeUser{cfg}, "become-user", "the `user` to become")
	flags.StringVar(&cfg.BecomeMethod, "become-method", cfg.BecomeMethod, "the `program` to do it with: sudo, su or doas")
	flags.BoolVarP(&cfg.BecomeAskPass, "ask-become-pass", "K", cfg.BecomeAskPass, "ask for its password")
	flags.StringVar(&cfg.BecomePasswordFile, "become-password-file", cfg.BecomePasswordFile, "`file` or program that gives its password")
	s.RefuseEmpty(cmd, "become-user")
	cmd.MarkFlagsMutuallyExclusive("ask-become-pass", "become-password-file")
}

// becomeUser is the flag that wins over the user in each method's settings.
type becomeUser struct{ *config.Config }

func (b becomeUser) String() string { return b.BecomeUser }
func (becomeUser) Type() string     { return "string" }

func (b becomeUser) Set(user string) error {
	b.SetBecomeUser(user)
	return nil
}

// ConnectionFlags are those that say how hosts are reached.
func (s *Session) ConnectionFlags(cmd *cobra.Command) {
	flags, cfg := cmd.Flags(), s.Config
	flags.IntVarP(&cfg.Forks, "forks", "f", cfg.Forks, "`number` of hosts to work on at once")
	flags.StringVarP(&cfg.Transport, "connection", "c", cfg.Transport, "`kind` of connection: ssh, local, or drover for an agent")
	flags.StringVarP(&cfg.RemoteUser, "user", "u", cfg.RemoteUser, "log in as this `user`")
	flags.StringVar(&cfg.PrivateKeyFile, "private-key", cfg.PrivateKeyFile, "log in with the key in this `file`")
	flags.BoolVarP(&cfg.AskPass, "ask-pass", "k", cfg.AskPass, "ask for the login password")
	const fileUsage = "`file` or program that gives the login password"
	flags.StringVar(&cfg.ConnectionPasswordFile, "connection-password-file", cfg.ConnectionPasswordFile, fileUsage)
	cmd.MarkFlagsMutuallyExclusive("ask-pass", "connection-password-file")
	flags.VarP(cmdline.Seconds{Duration: &cfg.Timeout}, "timeout", "T", "time allowed for connecting")
	flags.BoolVar(&s.Options.AcceptNewHostKeys, "accept-new-host-keys", false, "trust and record unknown host keys; changed ones are still refused")
	cmdline.ChoiceFlag(cmd, &cfg.SSH, "ssh", "which SSH client to use", "auto", "builtin", "system")
	flags.StringVar(&cfg.SSHCommonArgs, "ssh-common-args", cfg.SSHCommonArgs, "more SSH `options`, such as -J bastion")
	flags.StringVar(&cfg.SSHExtraArgs, "ssh-extra-args", cfg.SSHExtraArgs, "SSH `options` that come after those")
	for _, program := range []string{"scp", "sftp"} {
		name := program + "-extra-args"
		flags.Func(name, "", func(args string) error {
			if args != "" {
				s.Console.Warn("--" + name + " has no effect: Drover moves files without " + program)
			}
			return nil
		})
		flags.Lookup(name).Hidden = true
	}
}

// open asks for the passwords that the flags call for, and reads the inventory.
func (s *Session) open(ctx context.Context) (*workspace.Workspace, error) {
	options, cfg := s.Options, s.Config
	if cfg.Forks < 1 {
		return nil, cmdline.Usagef("The number of processes (--forks) must be >= 1")
	}
	cfg.Verbosity += s.Verbosity
	cfg.PrivateKeyFile = passwd.ExpandHome(cfg.PrivateKeyFile)
	cfg.PlaybookDir = passwd.ExpandHome(cfg.PlaybookDir)
	for _, paths := range s.modulePaths {
		for _, dir := range slices.Backward(filepath.SplitList(paths)) {
			cfg.Library = slices.Insert(cfg.Library, 0, passwd.ExpandHome(dir))
		}
	}
	if s.Connects {
		if err := s.hostPasswords(ctx, &options.Options); err != nil {
			return nil, err
		}
		if terminal := s.Terminal(); terminal != nil && app.IsTerminal(s.Stdio.In) {
			options.Prompter = terminal
		}
	}
	passwords := VaultOptions(ctx, s.App, s.passwords)
	if options.Inert {
		passwords.MayRun = s.passwords.names
	}
	var err error
	options.Keyring, err = vault.Load(ctx, passwords)
	if err != nil {
		return nil, err
	}
	s.chooseServer(&options)
	warnings := report.Warnings(s.Console, cfg.DeprecationWarnings)
	options.Config = cfg
	options.IsDrover = true
	options.Sink = func(e event.Event) {
		warnings.Event(e)
		s.Reports.Event(e)
	}
	w, err := workspace.Open(ctx, options)
	if err == nil && s.flushCache && !options.Inert {
		for _, host := range append(slices.Clip(w.Inventory.Hosts()), w.Inventory.Localhost()) {
			w.Vars.ClearFacts(host.Name)
		}
	}
	return w, err
}

// With runs work in a workspace. Its error may quote a secret, so it is masked.
func (s *Session) With(ctx context.Context, work func(*workspace.Workspace) error) error {
	w, err := s.open(ctx)
	if err != nil {
		return err
	}
	s.Secrets = w.Secrets
	err = work(w)
	_ = w.Close() // every host has its outcome, and a failure to disconnect changes none
	if closeErr := s.Reports.Close(); closeErr != nil {
		return closeErr // a missing report must not pass for a host's failure
	}
	if ctx.Err() == nil {
		s.pointToDoctor()
	}
	return err
}

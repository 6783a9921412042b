// Package saltcmd stands in for salt, salt-call, salt-key and salt-run.
package saltcmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/builtin"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/resource/grains"
	saltargs "example.com/drover/internal/salt/args"
	"example.com/drover/internal/sys/release"
)

// Salt's exit codes.
const (
	saltFailed     = 1
	saltNoReturn   = 2
	saltIncomplete = 42
	saltBadFlag    = 64
	saltNoFunction = 255
)

// saltLevels are Salt's log levels, from the most talkative.
var saltLevels = []string{"all", "garbage", "trace", "debug", "profile", "info", "warning", "error", "critical", "quiet"}

// saltProgram is what Salt's four programs have in common.
type saltProgram struct {
	*app.App
	cmd   *cobra.Command
	dir   string
	level string
	out   saltOutput

	login     app.SignIn
	keepLogin bool
}

// newCommand returns a command with the flags that all four have.
func (s *saltProgram) newCommand(use, short, dirUsage string, run func(context.Context, []string) error) *cobra.Command {
	name, _, _ := strings.Cut(use, " ")
	s.level = "warning"
	s.out.program = s
	s.cmd = &cobra.Command{
		Use: use, Short: short, Long: short + ".\n\nThis is Drover, standing in for " + name + ".", Args: cobra.ArbitraryArgs,
		DisableFlagsInUseLine: true, CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		Version: grains.SaltVersion + " (Drover " + release.Version() + ")",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := s.out.open(); err != nil {
				return err
			}
			err := run(cmd.Context(), args)
			if closeErr := s.out.close(); closeErr != nil {
				return closeErr // missing output must not pass for a host's failure
			}
			return err
		},
	}
	s.cmd.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	s.cmd.SetFlagErrorFunc(asSaltsFlagError)
	flags := s.cmd.Flags()
	flags.SortFlags = false
	flags.Bool("version", false, "show the version")
	flags.StringVarP(&s.dir, "config-dir", "c", "", dirUsage)
	levelLetter := "l"
	if name == "salt-key" {
		levelLetter = "" // its -l is --list
	}
	flags.VarP(cmdline.Choice{Chosen: &s.level, Allowed: saltLevels}, "log-level", levelLetter,
		"the lowest `level` that gets a line on standard error, from debug to quiet")
	s.out.register(s.cmd)
	refuseFlags(s.cmd, "see --version", "versions-report/V")
	refuseFlags(s.cmd, "messages go to standard error", "log-file=", "log-file-level=", "hard-crash")
	refuseFlags(s.cmd, "give the options on the command line", "saltfile=")
	return s.cmd
}

// unsupportedFlag is one of Salt's that we do not have.
type unsupportedFlag struct{ name, instead string }

func (l unsupportedFlag) Error() string { return "--" + l.name + " is not supported: " + l.instead }

// refuseFlags adds flags of Salt's that only say what to use instead. Each spec is name[/letter], with = if it takes a value.
func refuseFlags(cmd *cobra.Command, instead string, specs ...string) {
	for _, spec := range specs {
		spec, hasValue := strings.CutSuffix(spec, "=")
		name, letter, _ := strings.Cut(spec, "/")
		cmd.Flags().FuncP(name, letter, "", func(string) error { return unsupportedFlag{name, instead} })
		flag := cmd.Flags().Lookup(name)
		flag.Hidden = true
		if !hasValue {
			flag.NoOptDefVal = "true"
		}
	}
}

// alsoNamed gives a flag the other names that Salt has for it.
func alsoNamed(cmd *cobra.Command, name string, others ...string) {
	for _, other := range others {
		twin := *cmd.Flags().Lookup(name)
		twin.Name = other
		twin.Shorthand = ""
		twin.Hidden = true
		cmd.Flags().AddFlag(&twin)
	}
}

func asSaltsFlagError(_ *cobra.Command, err error) error {
	if lacking, ok := errors.AsType[unsupportedFlag](err); ok {
		return lacking // without the value, which may be a password
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if unknown.GetSpecifiedShortnames() != "" {
			return fmt.Errorf("no such option: -%s", unknown.GetSpecifiedName())
		}
		return fmt.Errorf("no such option: --%s", unknown.GetSpecifiedName())
	}
	return err
}

// Explain says what went wrong as Salt's programs do, and returns the exit code.
func Explain(ctx context.Context, a *app.App, cmd *cobra.Command, err error) int {
	exit, hasCode := errors.AsType[app.ExitError](err)
	_, isUsage := errors.AsType[cmdline.UsageError](err)
	switch {
	case ctx.Err() != nil:
		a.Console.Note("Exiting gracefully on Ctrl-c")
		return app.ExitInterrupted
	case err == nil:
		return 0
	case isUsage:
		a.Console.Note(fmt.Sprintf("Usage: %s\n\n%s: error: %v", cmd.Use, cmd.Name(), err))
		return saltBadFlag
	case !hasCode:
		exit = app.ExitError{Code: saltFailed, Cause: fmt.Errorf("ERROR: %w", err)}
	}
	if exit.Cause != nil {
		a.Console.Note(exit.Error())
	}
	return exit.Code
}

// log writes a line as Salt's logger does.
func (s *saltProgram) log(level, text string) {
	if slices.Index(saltLevels, level) >= slices.Index(saltLevels, s.level) {
		s.Console.Note(fmt.Sprintf("[%-8s] %s", strings.ToUpper(level), text))
		_ = s.Console.Flush() // only standard error is written through it
	}
}

const serverDirUsage = "the server's `folder` (default: DROVER_DIR, or DROVER_SERVER)"

// withServer gives a command its client.
func (s *saltProgram) withServer(run func(context.Context, *api.Client, []string) error) func(context.Context, []string) error {
	return func(ctx context.Context, args []string) error {
		address := api.FromEnvironment()
		if s.dir != "" {
			address = api.Address{Dir: s.dir, Token: os.Getenv("DROVER_TOKEN")}.WithSaved()
		}
		signsIn := s.login.Auth+s.login.User+s.login.Password != ""
		s.login.App = s.App
		if signsIn {
			session, err := s.login.Run(ctx, address, s.keepLogin)
			if err != nil {
				return err
			}
			address.Token = session.Token
		}
		client, err := api.NewClient(address)
		if err != nil {
			return err
		}
		defer client.Close()
		if signsIn && !s.keepLogin {
			defer func() { _ = client.SignOut(ctx) }() // otherwise it expires
		}
		return run(ctx, client, args)
	}
}

// saltWords says how the words after a function's name are read.
type saltWords struct {
	separator string
	verbatim  []string
}

func (w *saltWords) register(cmd *cobra.Command) {
	w.separator = ","
	cmd.Flags().StringSliceVar(&w.verbatim, "no-parse", nil, "`keys` whose values stay as typed, with commas between")
	refuseFlags(cmd, "give the arguments on the command line", "args-stdin")
}

// calls reads the work for agents. words begin with the functions' names.
func (w *saltWords) calls(words []string) ([]job.Call, error) {
	onHosts := builtin.Shared()
	calls, err := saltargs.Calls(onHosts, words[0], words[1:], w.separator, w.verbatim...)
	if err != nil {
		return nil, app.ExitError{Code: saltIncomplete, Cause: err}
	}
	for _, call := range calls {
		if needsController(onHosts.Find(call.Function), &call) {
			const format = "%s needs a controller, for its files or variables, and an agent has none: use `drover run TARGET %[1]s ...`"
			return nil, fmt.Errorf(format, call.Function)
		}
	}
	return calls, nil
}

// needsController is for a call to m, which is nil if hosts have no such module.
func needsController(m *module.Module, call *job.Call) bool {
	if m == nil {
		return workspace.Builtin().Modules.Find(call.Function) != nil
	}
	return m.NeedsController(call.Kwargs)
}

// loginFlags adds Salt's flags for external_auth. With letters, two of them have short forms.
func (s *saltProgram) loginFlags(letters bool) {
	cmd := s.cmd
	authLetter, saveLetter := "", ""
	if letters {
		authLetter, saveLetter = "a", "T"
	}
	flags := cmd.Flags()
	flags.StringVarP(&s.login.Auth, "auth", authLetter, "", "sign in with this `backend` of external_auth")
	alsoNamed(cmd, "auth", "eauth", "external-auth")
	flags.StringVar(&s.login.User, "username", "", "the `name` to sign in with; asked for if it is missing")
	flags.StringVar(&s.login.Password, "password", "", "the `password`, which other users of this machine can see; asked for if it is missing")
	flags.BoolVarP(&s.keepLogin, "make-token", saveLetter, false, "stay signed in, as after `drover login`")
}

// Package saltcmd stands in for salt, salt-key and salt-run.
package saltcmd

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/saltcall"
	"example.com/drover/internal/protocol/api"
)

// saltProgram is what the programs that reach a server have in common.
type saltProgram struct {
	*app.App
	saltcall.Program

	login     app.SignIn
	keepLogin bool
}

func terminalOf(a *app.App) saltcall.Terminal {
	return saltcall.Terminal{Out: a.Stdio.Out, Colored: a.Colored, Note: func(text string) {
		a.Console.Note(text)
		_ = a.Console.Flush() // only standard error is written through it
	}}
}

func (s *saltProgram) newCommand(use, short, dirUsage string, run func(context.Context, []string) error) *cobra.Command {
	return s.NewCommand(terminalOf(s.App), use, short, dirUsage, run)
}

// CallCommand returns salt-call.
func CallCommand(a *app.App) *cobra.Command { return saltcall.Command(terminalOf(a)) }

// Explain says what went wrong as Salt's programs do, and returns the exit code.
func Explain(ctx context.Context, a *app.App, cmd *cobra.Command, err error) int {
	return saltcall.Explain(ctx, terminalOf(a), cmd, err)
}

const serverDirUsage = "the server's `folder` (default: DROVER_DIR, or DROVER_SERVER)"

// withServer gives a command its client.
func (s *saltProgram) withServer(run func(context.Context, *api.Client, []string) error) func(context.Context, []string) error {
	return func(ctx context.Context, args []string) error {
		address := api.FromEnvironment()
		if s.Dir != "" {
			address = api.Address{Dir: s.Dir, Token: os.Getenv("DROVER_TOKEN")}.WithSaved()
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

// loginFlags adds Salt's flags for external_auth. With letters, two of them have short forms.
func (s *saltProgram) loginFlags(letters bool) {
	cmd := s.Cmd
	authLetter, saveLetter := "", ""
	if letters {
		authLetter, saveLetter = "a", "T"
	}
	flags := cmd.Flags()
	flags.StringVarP(&s.login.Auth, "auth", authLetter, "", "sign in with this `backend` of external_auth")
	saltcall.AlsoNamed(cmd, "auth", "eauth", "external-auth")
	flags.StringVar(&s.login.User, "username", "", "the `name` to sign in with; asked for if it is missing")
	flags.StringVar(&s.login.Password, "password", "", "the `password`, which other users of this machine can see; asked for if it is missing")
	flags.BoolVarP(&s.keepLogin, "make-token", saveLetter, false, "stay signed in, as after `drover login`")
}

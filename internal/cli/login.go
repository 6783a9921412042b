package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
)

func loginCommand(a *app.App) *cobra.Command {
	s := &app.SignIn{App: a}
	var ttl time.Duration
	var status, printOnly bool
	cmd := &cobra.Command{
		Use: "login [HOST:PORT]", Short: "Sign in to a server, for the commands that follow", Args: cmdline.Between(nil, 1),
		Long: "Sign in to a server, for the commands that follow.\n\n" +
			"Without an address it is the one in DROVER_SERVER or DROVER_DIR, or that of the last login.\n" +
			"The password is asked for, or read from standard input if that is no terminal.",
		Example: "  drover login drover.example.com:4556 --user ann\n  drover login --status",
		RunE: func(cmd *cobra.Command, args []string) error {
			address := api.FromEnvironment()
			if len(args) > 0 {
				address = api.Address{Server: args[0]}.WithSaved()
			}
			if status {
				return app.ServerError(showStatus(cmd.Context(), s, address))
			}
			s.TTL = job.Seconds(ttl.Seconds())
			session, err := s.Run(cmd.Context(), address, !printOnly)
			if err == nil && printOnly {
				a.Console.Print(session.Token + "\n")
			} else if err == nil {
				a.Console.Print(fmt.Sprintf("signed in as %s until %s\n", session.Name, app.FormatTime(session.Expires)))
				if api.FromEnvironment().Token != session.Token {
					a.Console.Note("Commands will not use this login until you unset " + strings.Join(serverVariables(), " and ") + ".")
				}
			}
			return app.ServerError(err)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&s.User, "user", "u", "", "the `name` of the account")
	flags.StringVar(&s.Auth, "auth", "", "the `backend` that has it, if the server has several: file, ldap or pam")
	flags.StringVar(&s.Pin, "pin", "", "the server's `pin`, from \"drover keys pin\" there; asked about if it is not known yet")
	flags.Var(cmdline.Duration{Duration: &ttl}, "ttl", "how long the login lasts (default: the server's token_expire)")
	flags.BoolVar(&printOnly, "print", false, "print the token, for DROVER_TOKEN, and save nothing")
	flags.BoolVar(&status, "status", false, "show who you are to the server, and your permissions")
	return cmd
}

// serverVariables returns those that are set, of the variables that win over a saved login.
func serverVariables() []string {
	return slices.DeleteFunc([]string{"DROVER_DIR", "DROVER_SERVER", "DROVER_TOKEN"}, func(name string) bool { return os.Getenv(name) == "" })
}

func showStatus(ctx context.Context, s *app.SignIn, address api.Address) error {
	client, err := api.NewClient(address)
	if err != nil {
		return err
	}
	defer client.Close()
	session, err := client.Session(ctx)
	if err != nil {
		return err
	}
	shown := value.DictOf("user", session.Name)
	if session.Auth != "" {
		shown.Update(value.DictOf("auth", session.Auth, "groups", value.Strings(session.Groups)))
	}
	if !session.Expires.IsZero() {
		shown.Set("expires", app.FormatTime(session.Expires))
	}
	shown.Set("permissions", session.Permissions)
	return s.Console.Encode(report.YAML, shown)
}

func logoutCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "logout", Short: "End the login, on the server too", Args: cmdline.Exactly(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			saved, err := api.LoadSaved()
			if err != nil || saved.Token == "" {
				return err
			}
			client, err := api.NewClient(api.Address{}.WithSaved())
			if err == nil {
				defer client.Close()
				err = client.SignOut(cmd.Context())
			}
			if err != nil && api.CodeOf(err) != api.Unauthenticated {
				err = fmt.Errorf("the token is forgotten here, but is good until it expires: %w", err)
			} else {
				err = nil
			}
			saved.Token = ""
			return errors.Join(err, saved.Save())
		},
	}
}

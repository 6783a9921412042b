package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/trust"
)

// signIn is one login, by `drover login` or by the flags of Salt's programs.
type signIn struct {
	*app
	api.Login
	pin string
}

func (a *app) loginCommand() *cobra.Command {
	s := &signIn{app: a}
	var ttl time.Duration
	var status, printOnly bool
	cmd := &cobra.Command{
		Use: "login [HOST:PORT]", Short: "Sign in to a server, for the commands that follow", Args: between(nil, 1),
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
				return serverError(s.showStatus(cmd.Context(), address))
			}
			s.TTL = job.Seconds(ttl.Seconds())
			session, err := s.run(cmd.Context(), address, !printOnly)
			if err == nil && printOnly {
				a.console.Print(session.Token + "\n")
			} else if err == nil {
				a.console.Print(fmt.Sprintf("signed in as %s until %s\n", session.Name, formatTime(session.Expires)))
				if api.FromEnvironment().Token != session.Token {
					a.console.Note("Commands will not use this login until you unset " + strings.Join(serverVariables(), " and ") + ".")
				}
			}
			return serverError(err)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&s.User, "user", "u", "", "the `name` of the account")
	flags.StringVar(&s.Auth, "auth", "", "the `backend` that has it, if the server has several: file, ldap or pam")
	flags.StringVar(&s.pin, "pin", "", "the server's `pin`, from \"drover keys pin\" there; asked about if it is not known yet")
	flags.Var(durationFlag{&ttl}, "ttl", "how long the login lasts (default: the server's token_expire)")
	flags.BoolVar(&printOnly, "print", false, "print the token, for DROVER_TOKEN, and save nothing")
	flags.BoolVar(&status, "status", false, "show who you are to the server, and your permissions")
	return cmd
}

// serverVariables returns those that are set, of the variables that win over a saved login.
func serverVariables() []string {
	return slices.DeleteFunc([]string{"DROVER_DIR", "DROVER_SERVER", "DROVER_TOKEN"}, func(name string) bool { return os.Getenv(name) == "" })
}

func (s *signIn) run(ctx context.Context, address api.Address, save bool) (*api.Session, error) {
	saved, err := api.LoadSaved()
	if err != nil {
		return nil, err
	}
	if address.Dir+address.Server == "" {
		address.Dir, address.Server = saved.Dir, saved.Server
	}
	place := address.Place()
	if place.Server != "" {
		if place.Pin, err = s.choosePin(ctx, address, saved.Pins[place.Server]); err != nil {
			return nil, err
		}
		saved.Pins[place.Server] = place.Pin
	}
	client, err := api.NewClient(place)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if s.User == "" {
		s.User, err = s.input(ctx, "username: ", false)
	}
	if s.Password == "" && err == nil {
		s.Password, err = s.input(ctx, "password: ", true)
	}
	if err != nil {
		return nil, err
	}
	session, err := client.SignIn(ctx, s.Login)
	if err != nil || !save {
		return session, err
	}
	saved.Dir, saved.Server, saved.Token = place.Dir, place.Server, session.Token
	return session, saved.Save()
}

// choosePin returns the pin to trust, and asks the user if none is known, so that no password goes to an unverified server.
func (s *signIn) choosePin(ctx context.Context, address api.Address, known string) (string, error) {
	if token, err := trust.ParseToken(trust.API, address.Token); err == nil {
		known = cmp.Or(known, token.Pin)
	}
	if pin := cmp.Or(trust.NormalPin(s.pin), trust.NormalPin(os.Getenv("DROVER_PIN")), known); pin != "" {
		return pin, nil
	}
	offered, err := api.OfferedPin(ctx, address.Server)
	if err != nil {
		return "", err
	}
	doubt := fmt.Sprintf("%s has the pin %s. `drover keys pin` on the server shows the right one", address.Server, offered)
	if s.terminal() == nil {
		return "", errors.New(doubt + ": give that as --pin, or in DROVER_PIN")
	}
	answer, err := s.terminal().Ask(ctx, doubt+".\nIs it the same? [y/N] ", false)
	if err == nil && !strings.HasPrefix(strings.ToLower(strings.TrimSpace(answer)), "y") {
		err = errors.New("the server was not trusted, so no password was sent")
	}
	return offered, err
}

// input takes a line of standard input, and asks for it if that is a terminal.
func (a *app) input(ctx context.Context, question string, secret bool) (string, error) {
	asked := a.stdio.Err
	if !isTerminal(a.stdio.In) {
		asked = io.Discard
	}
	return a.newPrompter(a.stdio.In, asked).Ask(ctx, question, secret)
}

func (s *signIn) showStatus(ctx context.Context, address api.Address) error {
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
		shown.Set("expires", formatTime(session.Expires))
	}
	shown.Set("permissions", session.Permissions)
	return s.console.Encode(report.YAML, shown)
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use: "logout", Short: "End the login, on the server too", Args: exactly(),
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

// registerForSalt adds Salt's flags for external_auth.
func (s *signIn) registerForSalt(cmd *cobra.Command, save *bool, letters bool) {
	authLetter, saveLetter := "", ""
	if letters {
		authLetter, saveLetter = "a", "T"
	}
	flags := cmd.Flags()
	flags.StringVarP(&s.Auth, "auth", authLetter, "", "sign in with this `backend` of external_auth")
	alsoNamed(cmd, "auth", "eauth", "external-auth")
	flags.StringVar(&s.User, "username", "", "the `name` to sign in with; asked for if it is missing")
	flags.StringVar(&s.Password, "password", "", "the `password`, which other users of this machine can see; asked for if it is missing")
	flags.BoolVarP(save, "make-token", saveLetter, false, "stay signed in, as after `drover login`")
}

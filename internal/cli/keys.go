package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
)

func keysCommand(a *app.App) *cobra.Command {
	cmd := listKeysCommand(a, "keys", cmdline.Between(nil, 0))
	cmd.Short = "List, accept and revoke the keys of agents, and make tokens"
	cmd.Example = "  drover keys accept 'web*'\n  drover keys token --uses 40 --ttl 2h\n  drover keys token --admin ci"
	list := listKeysCommand(a, "list [GLOB]...", nil)
	list.Aliases = []string{"show", "finger", "fingerprint"}
	cmd.AddCommand(list,
		changeKeysCommand(a, api.Accept, "Let agents take jobs", link.Pending),
		changeKeysCommand(a, api.Reject, "Cut agents off, and keep their keys from asking again", link.Pending, link.Accepted),
		changeKeysCommand(a, api.Delete, "Cut agents off, and forget their keys", link.Pending, link.Accepted, link.Rejected, link.Denied),
		tokenCommand(a), tokensCommand(a),
		a.RemoteCommand("revoke-token ID", "End a token", cmdline.Exactly("ID"), func(ctx context.Context, client *api.Client, args []string) error {
			return client.RevokeToken(ctx, args[0])
		}),
		a.RemoteCommand("pin", "Show the pin by which agents know this server", cmdline.Exactly(),
			func(ctx context.Context, client *api.Client, _ []string) error {
				about, err := client.Server(ctx)
				if err == nil {
					a.Console.Print(about.Pin + "\n")
				}
				return err
			}),
	)
	return cmd
}

func listKeysCommand(a *app.App, use string, args cobra.PositionalArgs) *cobra.Command {
	var output cmdline.Output
	const short = "List keys, with their state and fingerprint"
	cmd := a.RemoteCommand(use, short, args, func(ctx context.Context, client *api.Client, globs []string) error {
		keys, err := app.KeysMatching(ctx, client, globs)
		if err != nil {
			return err
		} else if output.Format != cmdline.Text {
			return a.Encode(report.DocumentFormat(output.Format), keys)
		}
		rows := make([][]string, len(keys))
		for i, key := range keys {
			rows[i] = []string{key.ID, string(key.State), key.Address, key.Fingerprint}
		}
		a.Table([]string{"ID", "STATE", "FROM", "FINGERPRINT"}, rows)
		return nil
	})
	cmdline.FormatFlag(cmd, &output.Format)
	return cmd
}

func changeKeysCommand(a *app.App, action api.KeyAction, short string, states ...link.KeyState) *cobra.Command {
	var all bool
	var state, fingerprint string
	cmd := a.RemoteCommand(string(action)+" GLOB...", short, nil, func(ctx context.Context, client *api.Client, globs []string) error {
		if all == (len(globs) > 0) {
			return cmdline.Usagef("name the ids, or give --all")
		}
		if state != "" {
			states = []link.KeyState{link.KeyState(state)}
		}
		keys, err := app.KeysMatching(ctx, client, globs, states...)
		keys = slices.DeleteFunc(keys, func(key api.Key) bool { return fingerprint != "" && !strings.EqualFold(key.Fingerprint, fingerprint) })
		if err != nil {
			return err
		} else if len(keys) == 0 {
			return api.Errorf(api.NoMatch, "no key that is %s matches: `drover keys` lists them, and --state chooses others", joinStates(states))
		}
		for i, key := range keys[1:] {
			if action == api.Accept && key.ID == keys[i].ID {
				return fmt.Errorf("%s has several such keys: choose one with --fingerprint", key.ID)
			}
		}
		if err := client.ChangeKeys(ctx, action, keys); err != nil {
			return err
		}
		for _, key := range keys {
			a.Console.Print(app.PastTense(action) + " " + key.ID + "\n")
		}
		return nil
	})
	cmd.Flags().BoolVar(&all, "all", false, "every key that is "+joinStates(states))
	cmdline.ChoiceFlag(cmd, &state, "state", "only the keys in this state; accepting a denied one replaces its id's key",
		string(link.Pending), string(link.Accepted), string(link.Rejected), string(link.Denied))
	cmd.Flags().StringVar(&fingerprint, "fingerprint", "", "only the key with this `fingerprint`, which an agent logs as it starts")
	return cmd
}

func joinStates(states []link.KeyState) string {
	names := make([]string, len(states))
	for i, state := range states {
		names[i] = string(state)
	}
	return strings.Join(names, " or ")
}

func tokenCommand(a *app.App) *cobra.Command {
	var request api.TokenRequest
	var ttl time.Duration
	var cmd *cobra.Command
	const short = "Print a join token, or one for automation"
	cmd = a.RemoteCommand("token", short, cmdline.Exactly(), func(ctx context.Context, client *api.Client, _ []string) error {
		if cmd.Flags().Changed("uses") && request.Uses < 1 || cmd.Flags().Changed("ttl") && ttl == 0 {
			return cmdline.Usagef("--uses and --ttl must be more than 0")
		}
		request.TTL = job.Seconds(ttl.Seconds())
		token, err := client.NewToken(ctx, request)
		if err == nil {
			a.Console.Print(token.Text + "\n")
		}
		return err
	})
	cmd.Flags().IntVar(&request.Uses, "uses", 0, "`number` of agents that may join with it (default 1)")
	cmd.Flags().Var(cmdline.Duration{Duration: &ttl}, "ttl", "how long it is good (default 1h; 2160h with --user or --admin)")
	cmd.Flags().StringVar(&request.Host, "host", "", "admit only the agent of this `id`")
	cmd.Flags().BoolVar(&request.Server, "server", false, "make a token that admits servers to the cluster, and so to everything")
	cmd.Flags().StringVar(&request.User, "user", "", "make a token for DROVER_TOKEN, with the permissions that external_auth gives this `name`")
	cmd.Flags().StringVar(&request.Auth, "auth", "", "the `backend` under which it does, if there are several")
	cmd.Flags().StringVar(&request.Admin, "admin", "", "make a token for DROVER_TOKEN, whose holder may do anything under this `name`")
	return cmd
}

func tokensCommand(a *app.App) *cobra.Command {
	var output cmdline.Output
	cmd := a.RemoteCommand("tokens", "List the tokens that are still good", cmdline.Exactly(),
		func(ctx context.Context, client *api.Client, _ []string) error {
			tokens, err := client.Tokens(ctx)
			if err != nil {
				return err
			} else if output.Format != cmdline.Text {
				return a.Encode(report.DocumentFormat(output.Format), tokens)
			}
			rows := make([][]string, len(tokens))
			for i, token := range tokens {
				admits := strconv.Itoa(token.Uses) + " more to join"
				switch {
				case token.Admin != "":
					admits = "administrator " + token.Admin
				case token.User != "":
					admits = token.Auth + " user " + token.User
				case token.Server:
					admits += " as servers"
				case token.Host != "":
					admits = token.Host + " to join"
				}
				rows[i] = []string{token.ID, admits, app.FormatTime(token.Expires), token.Creator}
			}
			a.Table([]string{"ID", "ADMITS", "EXPIRES", "MADE BY"}, rows)
			return nil
		})
	cmdline.FormatFlag(cmd, &output.Format)
	return cmd
}

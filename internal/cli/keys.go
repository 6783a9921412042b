package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/match"
)

func (a *app) keysCommand() *cobra.Command {
	cmd := a.listKeysCommand("keys", between(nil, 0))
	cmd.Short = "List, accept and revoke the keys of agents, and make tokens"
	cmd.Example = "  drover keys accept 'web*'\n  drover keys token --uses 40 --ttl 2h\n  drover keys token --admin ci"
	list := a.listKeysCommand("list [GLOB]...", nil)
	list.Aliases = []string{"show", "finger", "fingerprint"}
	cmd.AddCommand(list,
		a.changeKeysCommand(api.Accept, "Let agents take jobs", link.Pending),
		a.changeKeysCommand(api.Reject, "Cut agents off, and keep their keys from asking again", link.Pending, link.Accepted),
		a.changeKeysCommand(api.Delete, "Cut agents off, and forget their keys", link.Pending, link.Accepted, link.Rejected, link.Denied),
		a.tokenCommand(), a.tokensCommand(),
		a.remoteCommand("revoke-token ID", "End a token", exactly("ID"), func(ctx context.Context, client *api.Client, args []string) error {
			return client.RevokeToken(ctx, args[0])
		}),
		a.remoteCommand("pin", "Show the pin by which agents know this server", exactly(), func(ctx context.Context, client *api.Client, _ []string) error {
			about, err := client.Server(ctx)
			if err == nil {
				a.console.Print(about.Pin + "\n")
			}
			return err
		}),
	)
	return cmd
}

// keysMatching returns the keys whose id matches one of globs, and whose state is one of states. An empty list matches all.
func keysMatching(ctx context.Context, client *api.Client, globs []string, states ...link.KeyState) ([]api.Key, error) {
	keys, err := client.Keys(ctx)
	return slices.DeleteFunc(keys, func(key api.Key) bool {
		named := len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool { return match.Glob(glob, key.ID) })
		return !named || len(states) > 0 && !slices.Contains(states, key.State)
	}), err
}

func (a *app) listKeysCommand(use string, args cobra.PositionalArgs) *cobra.Command {
	var output outputFlags
	const short = "List keys, with their state and fingerprint"
	cmd := a.remoteCommand(use, short, args, func(ctx context.Context, client *api.Client, globs []string) error {
		keys, err := keysMatching(ctx, client, globs)
		if err != nil {
			return err
		} else if output.format != textOutput {
			return a.encode(output.document(), keys)
		}
		rows := make([][]string, len(keys))
		for i, key := range keys {
			rows[i] = []string{key.ID, string(key.State), key.Address, key.Fingerprint}
		}
		a.table([]string{"ID", "STATE", "FROM", "FINGERPRINT"}, rows)
		return nil
	})
	formatFlag(cmd, &output.format)
	return cmd
}

func (a *app) changeKeysCommand(action api.KeyAction, short string, states ...link.KeyState) *cobra.Command {
	var all bool
	var state, fingerprint string
	cmd := a.remoteCommand(string(action)+" GLOB...", short, nil, func(ctx context.Context, client *api.Client, globs []string) error {
		if all == (len(globs) > 0) {
			return usagef("name the ids, or give --all")
		}
		if state != "" {
			states = []link.KeyState{link.KeyState(state)}
		}
		keys, err := keysMatching(ctx, client, globs, states...)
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
			a.console.Print(pastTense(action) + " " + key.ID + "\n")
		}
		return nil
	})
	cmd.Flags().BoolVar(&all, "all", false, "every key that is "+joinStates(states))
	choiceFlag(cmd, &state, "state", "only the keys in this state; accepting a denied one replaces its id's key",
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

func (a *app) tokenCommand() *cobra.Command {
	var request api.TokenRequest
	var ttl time.Duration
	var cmd *cobra.Command
	const short = "Print a join token, or one for automation"
	cmd = a.remoteCommand("token", short, exactly(), func(ctx context.Context, client *api.Client, _ []string) error {
		if cmd.Flags().Changed("uses") && request.Uses < 1 || cmd.Flags().Changed("ttl") && ttl == 0 {
			return usagef("--uses and --ttl must be more than 0")
		}
		request.TTL = job.Seconds(ttl.Seconds())
		token, err := client.NewToken(ctx, request)
		if err == nil {
			a.console.Print(token.Text + "\n")
		}
		return err
	})
	cmd.Flags().IntVar(&request.Uses, "uses", 0, "`number` of agents that may join with it (default 1)")
	cmd.Flags().Var(durationFlag{&ttl}, "ttl", "how long it is good (default 1h; 2160h with --user or --admin)")
	cmd.Flags().StringVar(&request.Host, "host", "", "admit only the agent of this `id`")
	cmd.Flags().BoolVar(&request.Server, "server", false, "make a token that admits servers to the cluster, and so to everything")
	cmd.Flags().StringVar(&request.User, "user", "", "make a token for DROVER_TOKEN, with the permissions that external_auth gives this `name`")
	cmd.Flags().StringVar(&request.Auth, "auth", "", "the `backend` under which it does, if there are several")
	cmd.Flags().StringVar(&request.Admin, "admin", "", "make a token for DROVER_TOKEN, whose holder may do anything under this `name`")
	return cmd
}

func (a *app) tokensCommand() *cobra.Command {
	var output outputFlags
	cmd := a.remoteCommand("tokens", "List the tokens that are still good", exactly(), func(ctx context.Context, client *api.Client, _ []string) error {
		tokens, err := client.Tokens(ctx)
		if err != nil {
			return err
		} else if output.format != textOutput {
			return a.encode(output.document(), tokens)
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
			rows[i] = []string{token.ID, admits, formatTime(token.Expires), token.Creator}
		}
		a.table([]string{"ID", "ADMITS", "EXPIRES", "MADE BY"}, rows)
		return nil
	})
	formatFlag(cmd, &output.format)
	return cmd
}

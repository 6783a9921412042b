package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/server/signin"
)

func passwdCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "passwd FILE USER", Short: "Add a user to a password file of external_auth, or change the password", Args: cmdline.Exactly("FILE", "USER"),
		RunE: func(cmd *cobra.Command, args []string) error {
			password, err := a.Input(cmd.Context(), "new password: ", true)
			if err == nil && app.IsTerminal(a.Stdio.In) {
				if again, _ := a.Input(cmd.Context(), "again: ", true); again != password { // a failed read counts as a mismatch
					err = errors.New("the passwords differ, so nothing was changed")
				}
			}
			if err != nil {
				return err
			}
			if err := signin.SetPassword(args[0], args[1], password); err != nil {
				return err
			}
			if client, err := api.NewClient(api.Address{Dir: filepath.Dir(args[0])}); err == nil { // there need be no server
				defer client.Close()
				warnOfCluster(cmd.Context(), a, client, "the old password may go on working")
			}
			return nil
		},
	}
}

func removeUserCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "remove-user FILE USER", Short: "Remove a user from a password file of external_auth, and end their logins",
		Args: cmdline.Exactly("FILE", "USER"),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, user := args[0], args[1]
			if err := signin.RemoveUser(file, user); err != nil {
				return err
			}
			client, err := api.NewClient(api.Address{Dir: filepath.Dir(file)})
			if err != nil {
				return err
			}
			defer client.Close()
			err = endAccess(cmd.Context(), a, client, user)
			if api.CodeOf(err) == api.NoServer {
				return nil // a server that reads the file ends the user's tokens by itself
			} else if err != nil {
				return fmt.Errorf("%s is removed from %s, but the server's tokens were not looked through: %w", user, file, err)
			}
			return nil
		},
	}
}

// endAccess revokes a user's tokens. Removing the user from this file is not enough in a cluster,
// whose leader reads its own copy. It warns of what the operator still has to do.
func endAccess(ctx context.Context, a *app.App, client *api.Client, user string) error {
	const backend = "file"
	tokens, err := client.Tokens(ctx)
	if err != nil {
		return err
	}
	var made []string
	for _, token := range tokens {
		isTheirMaking := token.Creator == user && token.CreatorAuth == backend
		if token.User == user && token.Auth == backend || token.Admin == user && isTheirMaking {
			if err := client.RevokeToken(ctx, token.ID); err != nil && api.CodeOf(err) != api.NotFound {
				return err
			}
		} else if isTheirMaking {
			made = append(made, token.ID)
		}
	}
	if len(made) > 0 {
		a.Console.Warn(user + " made tokens for others, which stay good until `drover keys revoke-token`: " + strings.Join(made, " "))
	}
	warnOfCluster(ctx, a, client, user+" may be able to sign in again")
	return nil
}

func warnOfCluster(ctx context.Context, a *app.App, client *api.Client, risk string) {
	if about, err := client.Server(ctx); err == nil && len(about.Members) > 1 {
		a.Console.Warn("this server is one of a cluster: copy the file to the others, or " + risk)
	}
}

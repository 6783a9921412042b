package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
	"example.com/drover/internal/server"
	"example.com/drover/internal/sys/statefile"
)

func backupCommand(a *app.App) *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use: "backup FILE", Short: "Write all that a running server keeps to a file, which is as secret as the server", Args: cmdline.Exactly("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			address := api.FromEnvironment()
			if dir != "" {
				address = api.Address{Dir: dir}
			}
			client, err := api.NewClient(address)
			if err != nil {
				return err
			}
			noQuorum := false
			err = statefile.Fill(args[0], app.PrivateMode, func(w io.Writer) (err error) {
				noQuorum, err = client.Backup(cmd.Context(), w)
				return err
			})
			if err == nil && noQuorum {
				a.Console.Warn("the cluster has no quorum, so this is that one server's copy: it lacks whatever the others stored without it")
			}
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "the server's `folder`, if not DROVER_DIR")
	return cmd
}

const tokensEnded = "Every token and login has ended, since any may have been revoked: make new ones with `drover keys token`.\n"

func restoreCommand(a *app.App) *cobra.Command {
	var dir string
	var keepTokens bool
	cmd := &cobra.Command{
		Use: "restore FILE", Short: "Make a new server's folder from a backup", Args: cmdline.Exactly("FILE"),
		RunE: func(_ *cobra.Command, args []string) error {
			backup, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer backup.Close()
			done, err := server.Restore(dir, backup, keepTokens)
			if err != nil {
				return err
			}
			a.Console.Print(describeRestore(dir, done))
			if !keepTokens {
				a.Console.Print(tokensEnded)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&dir, "dir", cmp.Or(os.Getenv("DROVER_DIR"), api.DefaultDir), "the new `folder`")
	cmd.Flags().BoolVar(&keepTokens, "keep-tokens", false, "keep the backup's tokens and logins, even those that were revoked since")
	return cmd
}

func describeRestore(dir string, done *server.Restored) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Restored %s as of %s. Jobs that were not done then are cancelled.\n", dir, app.FormatTime(done.Taken))
	if len(done.Withheld) > 0 {
		fmt.Fprintf(&text, "Not accepted, since the folder has rejected these keys or no longer vouches for them: %s\n", job.Fold(done.Withheld))
	}
	if len(done.Accepted) > 0 {
		fmt.Fprintf(&text, "These agents' keys are accepted again: %s\n", job.Fold(done.Accepted))
		if !done.Vetted {
			text.WriteString("Reject or delete again any that you have since the backup.\n")
		}
	}
	if len(done.Tokens) > 0 {
		text.WriteString("These tokens work again. End any that you have revoked since with `drover keys revoke-token`:\n")
	}
	for _, token := range done.Tokens {
		holder := cmp.Or(token.Admin, token.User, token.Host, "joining")
		fmt.Fprintf(&text, "  %s for %s, until %s\n", token.ID, holder, app.FormatTime(token.Expires))
	}
	return text.String()
}

func recoverCommand(a *app.App) *cobra.Command {
	var dir, backupFile string
	var how server.Recovery
	cmd := &cobra.Command{
		Use: "recover", Short: "Rebuild a stopped server whose store is damaged, or whose cluster is lost", Args: cmdline.Exactly(),
		Long: "Rebuild a stopped server whose store is damaged, or whose cluster is lost.\n\n" +
			"It is then alone, and has its agents and what is left of its history. Nothing\n" +
			"that was revoked or rejected there comes back. The old store is set aside.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if backupFile != "" {
				backup, err := os.Open(backupFile)
				if err != nil {
					return err
				}
				defer backup.Close()
				how.Backup = backup
			}
			done, err := server.Recover(cmd.Context(), dir, how)
			if err == nil {
				a.Console.Print(describeRecovery(dir, done))
			}
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "dir", cmp.Or(os.Getenv("DROVER_DIR"), api.DefaultDir), "the server's `folder`")
	cmd.Flags().StringVar(&backupFile, "backup", "", "take the history from this backup `file`; the keys are still the folder's")
	cmd.Flags().BoolVar(&how.KeepTokens, "keep-tokens", false, "keep the tokens of a cluster's survivor, if you know that it missed no revocation")
	return cmd
}

func describeRecovery(dir string, done *server.Recovered) string {
	text := "Recovered " + dir + ". Jobs that were not done are cancelled.\n"
	switch {
	case done.Damage == "":
		text += "Its keys were whole, and are kept.\n"
	case done.KeysFromCopy:
		text += fmt.Sprintf("The keys were taken from their copy (%d accepted), since %s.\n", done.Accepted, done.Damage)
	default:
		text += "No key is accepted, since " + done.Damage + ", and no copy of the keys is known to be the newest.\n" +
			"Each agent will be pending. Accept only those that you know: one that you had rejected may be among them.\n"
	}
	if !done.TokensKept {
		text += tokensEnded
	}
	if len(done.LeftBehind) > 0 {
		text += "It is now alone. The servers at " + strings.Join(done.LeftBehind, ", ") + " can join again only with an empty folder.\n"
	}
	return text + "Start the server. Once all is well, delete the old store: " + done.SetAside + "\n"
}

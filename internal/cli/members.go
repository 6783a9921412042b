package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/protocol/api"
)

func membersCommand(a *app.App) *cobra.Command {
	var output cmdline.Output
	cmd := a.RemoteCommand("members", "List the servers of the cluster", cmdline.Exactly(),
		func(ctx context.Context, client *api.Client, _ []string) error {
			about, err := client.Server(ctx)
			if err != nil {
				return err
			} else if output.Format != cmdline.Text {
				return a.Encode(report.DocumentFormat(output.Format), append([]api.Member{}, about.Members...))
			}
			var rows [][]string
			for _, m := range about.Members {
				state := "silent"
				switch {
				case m.Leads:
					state = "leads"
				case m.Joining:
					state = "joining"
				case m.Heard:
					state = "follows"
				}
				rows = append(rows, []string{m.Name, state, m.Route, strings.Join(m.Addresses, ",")})
			}
			a.Table([]string{"SERVER", "STATE", "CLUSTER", "AGENTS"}, rows)
			return nil
		})
	cmdline.FormatFlag(cmd, &output.Format)
	return cmd
}

func removeMemberCommand(a *app.App) *cobra.Command {
	const short = "Take a stopped server, by its name or cluster address, out of the cluster for good"
	return a.RemoteCommand("remove SERVER", short, cmdline.Exactly("SERVER"), func(ctx context.Context, client *api.Client, args []string) error {
		err := client.RemoveMember(ctx, args[0])
		if err == nil {
			a.Console.Print("Removed " + args[0] + ". It can join again only with an empty folder.\n")
		}
		return err
	})
}

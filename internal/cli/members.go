package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"example.com/drover/internal/protocol/api"
)

func (a *app) membersCommand() *cobra.Command {
	var output outputFlags
	cmd := a.remoteCommand("members", "List the servers of the cluster", exactly(), func(ctx context.Context, client *api.Client, _ []string) error {
		about, err := client.Server(ctx)
		if err != nil {
			return err
		} else if output.format != textOutput {
			return a.encode(output.document(), append([]api.Member{}, about.Members...))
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
		a.table([]string{"SERVER", "STATE", "CLUSTER", "AGENTS"}, rows)
		return nil
	})
	formatFlag(cmd, &output.format)
	return cmd
}

func (a *app) removeMemberCommand() *cobra.Command {
	const short = "Take a stopped server, by its name or cluster address, out of the cluster for good"
	return a.remoteCommand("remove SERVER", short, exactly("SERVER"), func(ctx context.Context, client *api.Client, args []string) error {
		err := client.RemoveMember(ctx, args[0])
		if err == nil {
			a.console.Print("Removed " + args[0] + ". It can join again only with an empty folder.\n")
		}
		return err
	})
}

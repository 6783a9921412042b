package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/protocol/api"
)

func auditCommand(a *app.App) *cobra.Command {
	var output cmdline.Output
	query := api.AuditQuery{Limit: 1000}
	since := 24 * time.Hour
	const short = "Show who did what on the server, and who was refused"
	cmd := a.RemoteCommand("audit", short, cmdline.Exactly(), func(ctx context.Context, client *api.Client, _ []string) error {
		all := []api.AuditEntry{}
		for query.Since = time.Now().Add(-since); ; query.After = all[len(all)-1].Cursor {
			page, err := client.Audit(ctx, query)
			if err != nil {
				return err
			}
			all = append(all, page...)
			if len(page) < query.Limit {
				break
			}
		}
		if output.Format != cmdline.Text {
			return a.Encode(report.DocumentFormat(output.Format), all)
		}
		rows := make([][]string, len(all))
		for i, e := range all {
			rows[i] = []string{app.FormatTime(e.Time), cmp.Or(e.User, "-"), e.Address, e.Result, strings.TrimSpace(e.Action + " " + e.Details)}
		}
		a.Table([]string{"TIME", "USER", "FROM", "RESULT", "WHAT"}, rows)
		return nil
	})
	cmd.Flags().Var(cmdline.Duration{Duration: &since}, "since", "begin this long ago")
	cmd.Flags().StringVar(&query.User, "user", "", "only the users who match this `glob`")
	cmd.Flags().BoolVar(&query.Refused, "refused", false, "only refusals")
	cmdline.FormatFlag(cmd, &output.Format)
	return cmd
}

package cli

import (
	"context"
	"encoding/json"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
)

// remoteCommand returns a command that asks a server, and needs none of Ansible's settings.
func (a *app) remoteCommand(use, short string, args cobra.PositionalArgs, run func(context.Context, *api.Client, []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		client, err := api.NewClient(api.FromEnvironment())
		if err != nil {
			return err
		}
		defer client.Close()
		return serverError(run(cmd.Context(), client, args))
	}}
	cmd.Flags().SortFlags = false
	return cmd
}

// encode writes one of the API's shapes just as the API has it.
func (a *app) encode(format report.Format, v any) error {
	content, err := json.Marshal(v)
	if err != nil {
		return err
	}
	parsed, err := value.ParseJSON(string(content))
	if err != nil {
		return err
	}
	return a.console.Encode(format, parsed)
}

// table writes its heading only for people, so that a script gets rows alone.
func (a *app) table(heading []string, rows [][]string) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if a.console.IsTerminal() && len(rows) > 0 {
		rows = append([][]string{heading}, rows...)
	}
	oneCell := strings.NewReplacer("\t", " ", "\n", " ", "\v", " ", "\f", " ")
	for _, row := range rows {
		for i, cell := range row {
			row[i] = oneCell.Replace(cell)
		}
		_, _ = columns.Write([]byte(strings.Join(row, "\t") + "\n")) // a builder cannot fail
	}
	_ = columns.Flush() // likewise
	a.console.Print(text.String())
}

package app

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/link"
	"example.com/drover/internal/salt/match"
)

// RemoteCommand returns a command that asks a server, and needs none of Ansible's settings.
func (a *App) RemoteCommand(use, short string, args cobra.PositionalArgs, run func(context.Context, *api.Client, []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		client, err := api.NewClient(api.FromEnvironment())
		if err != nil {
			return err
		}
		defer client.Close()
		return ServerError(run(cmd.Context(), client, args))
	}}
	cmd.Flags().SortFlags = false
	return cmd
}

// Encode writes one of the API's shapes just as the API has it.
func (a *App) Encode(format report.Format, v any) error {
	content, err := json.Marshal(v)
	if err != nil {
		return err
	}
	parsed, err := value.ParseJSON(string(content))
	if err != nil {
		return err
	}
	return a.Console.Encode(format, parsed)
}

// Table writes its heading only for people, so that a script gets rows alone.
func (a *App) Table(heading []string, rows [][]string) {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if a.Console.IsTerminal() && len(rows) > 0 {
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
	a.Console.Print(text.String())
}

// KeysMatching returns the keys whose id matches one of globs, and whose state is one of states. An empty list matches all.
func KeysMatching(ctx context.Context, client *api.Client, globs []string, states ...link.KeyState) ([]api.Key, error) {
	keys, err := client.Keys(ctx)
	return slices.DeleteFunc(keys, func(key api.Key) bool {
		named := len(globs) == 0 || slices.ContainsFunc(globs, func(glob string) bool { return match.Glob(glob, key.ID) })
		return !named || len(states) > 0 && !slices.Contains(states, key.State)
	}), err
}

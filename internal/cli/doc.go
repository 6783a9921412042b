package cli

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/session"
)

func docCommand(a *app.App) *cobra.Command {
	cmd := a.Command("doc [MODULE]", "List the built-in modules, or describe one", cmdline.Between(nil, 1),
		func(_ context.Context, args []string) error {
			modules := workspace.Builtin().Modules
			name := append(args, "")[0]
			if m := modules.Find(name); m != nil {
				a.Console.Print(m.Help())
				return nil
			}
			var list strings.Builder
			table := tabwriter.NewWriter(&list, 0, 0, 2, ' ', 0)
			for _, m := range modules.All() {
				if strings.Contains(m.Name, name) {
					fmt.Fprintf(table, "%s\t%s\n", m.Name, m.Summary)
				}
			}
			if err := table.Flush(); err != nil {
				return err
			}
			if list.Len() == 0 {
				return fmt.Errorf("no built-in module has %q in its name; `drover doc` lists them all", name)
			}
			a.Console.Print(list.String())
			return nil
		})
	cmd.Long = cmd.Short + ".\n\nPart of a name lists the modules that have it."
	cmd.Example = "  drover doc copy\n  drover doc cmd."
	cmd.ValidArgsFunction = session.CompleteModule
	return cmd
}

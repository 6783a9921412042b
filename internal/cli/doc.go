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
	"example.com/drover/internal/module"
	"example.com/drover/internal/module/builtin"
)

func docCommand(a *app.App) *cobra.Command {
	cmd := a.Command("doc [MODULE]", "List the built-in modules and states, or describe one", cmdline.Between(nil, 1),
		func(_ context.Context, args []string) error {
			text, err := describe(append(args, "")[0])
			a.Console.Print(text)
			return err
		})
	cmd.Long = cmd.Short + ".\n\nPart of a name lists the modules that have it."
	cmd.Example = "  drover doc copy\n  drover doc cmd."
	cmd.ValidArgsFunction = session.CompleteModule
	return cmd
}

// describe returns the help of the module and the state of some name, or else a list of those whose names contain it.
func describe(name string) (string, error) {
	modules, states := workspace.Builtin().Modules, builtin.States()
	var helps []string
	if m := modules.Find(name); m != nil {
		helps = append(helps, m.Help())
	}
	if m := states.Find(name); m != nil {
		helps = append(helps, "The state "+m.Help())
	}
	if helps != nil {
		return strings.Join(helps, "\n"), nil
	}
	var list strings.Builder
	table := tabwriter.NewWriter(&list, 0, 0, 2, ' ', 0)
	addRows := func(registry *module.Registry, remark string) {
		for _, m := range registry.All() {
			if strings.Contains(m.Name, name) {
				fmt.Fprintf(table, "%s%s\t%s\n", m.Name, remark, m.Summary)
			}
		}
	}
	addRows(modules, "")
	addRows(states, " (state)")
	if err := table.Flush(); err != nil {
		return "", err
	}
	if list.Len() == 0 {
		return "", fmt.Errorf("no built-in module has %q in its name; `drover doc` lists them all", name)
	}
	return list.String(), nil
}

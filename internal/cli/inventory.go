package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/hostpattern"
	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/report"
)

// inventoryTool is one run of `drover inventory` or ansible-inventory.
type inventoryTool struct {
	session
	list, graph, withVars, yaml, toml bool
	host, file                        string
}

func (a *app) inventoryCommand() *cobra.Command {
	t := &inventoryTool{session: session{app: a}}
	cmd := a.command("inventory [GROUP]", "Show the inventory's hosts, groups and variables", between(nil, 1), t.run)
	cmd.Example = "  drover inventory --graph web\n  drover inventory --host web01 --yaml"
	cmd.ValidArgsFunction = t.completeFirstTarget
	flags := cmd.Flags()
	flags.BoolVar(&t.list, "list", false, "show everything, as an inventory program would")
	flags.BoolVar(&t.graph, "graph", false, "show GROUP, or all, as a tree")
	flags.StringVar(&t.host, "host", "", "show the variables of one `host`")
	completeFlag(cmd, "host", t.completeTarget)
	flags.BoolVar(&t.withVars, "vars", false, "with --graph, show variables too")
	flags.BoolVar(&a.config.InventoryExport, "export", a.config.InventoryExport, "show each variable where it is set, not under every host")
	flags.BoolVarP(&t.yaml, "yaml", "y", false, "write YAML, not JSON")
	flags.BoolVar(&t.toml, "toml", false, "")
	flags.Lookup("toml").Hidden = true
	flags.StringVar(&t.file, "output", "", "write to this `file`")
	t.inventoryFlags(cmd)
	t.playbookDirFlag(cmd)
	return cmd
}

func (t *inventoryTool) run(ctx context.Context, args []string) error {
	switch {
	case t.list && t.graph, t.host != "" && (t.list || t.graph):
		return t.badOptions("Conflicting options used, only one of --host, --graph or --list can be used at the same time.")
	case !t.list && !t.graph && t.host == "":
		return t.badOptions("No action selected, at least one of --host, --graph or --list needs to be specified.")
	case t.toml && !t.graph:
		return errors.New("--toml is not supported; use --yaml, or JSON")
	case !t.alias && (t.file == string(report.JSON) || t.file == string(report.YAML)):
		return usagef("here --output names a file, as for ansible-inventory: write ./%s for that, or --yaml for the format", t.file)
	}
	return t.with(ctx, func(w *workspace.Workspace) error {
		text, err := t.text(w, append(args, "all")[0])
		if err != nil {
			return err
		}
		if t.file != "" {
			return t.save(t.file, []byte(text), sameMode)
		}
		t.console.Print(text)
		return nil
	})
}

func (t *inventoryTool) text(w *workspace.Workspace, group string) (string, error) {
	listing := inventory.Listing{
		Inventory: w.Inventory, PlaybookDirs: []string{cmp.Or(t.config.PlaybookDir, ".")}, Export: t.config.InventoryExport, YAML: t.yaml,
		Extra: w.Vars.Extra,
	}
	switch {
	case t.graph:
		if _, found := w.Inventory.Members(group); !found {
			return "", t.badOptions("Pattern must be valid group name when using --graph")
		}
		return listing.Graph(group, t.withVars)
	case t.host != "":
		hosts, warnings, err := hostpattern.Resolve(w.Inventory, t.host, "")
		for _, warning := range warnings {
			w.Warn(warning)
		}
		if err != nil || len(hosts) != 1 {
			return "", cmp.Or(err, t.badOptions("You must pass a single valid host to --host parameter"))
		}
		return listing.Host(hosts[0])
	case w.Limit != "":
		hosts, err := w.Hosts("all")
		if err != nil {
			return "", fmt.Errorf("--limit: %w", err)
		}
		listing.Only = append([]*inventory.Host{}, hosts...)
	}
	return listing.List()
}

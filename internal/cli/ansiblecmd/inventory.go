package ansiblecmd

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/hostpattern"
	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/cli/session"
)

// inventoryTool is one run of `drover inventory` or ansible-inventory.
type inventoryTool struct {
	session.Session
	list, graph, withVars, yaml, toml bool
	host, file                        string
}

// InventoryCommand returns `drover inventory`, which is also ansible-inventory.
func InventoryCommand(a *app.App) *cobra.Command {
	t := &inventoryTool{Session: session.Session{App: a}}
	cmd := a.Command("inventory [GROUP]", "Show the inventory's hosts, groups and variables", cmdline.Between(nil, 1), t.run)
	cmd.Example = "  drover inventory --graph web\n  drover inventory --host web01 --yaml"
	cmd.ValidArgsFunction = t.CompleteFirstTarget
	flags := cmd.Flags()
	flags.BoolVar(&t.list, "list", false, "show everything, as an inventory program would")
	flags.BoolVar(&t.graph, "graph", false, "show GROUP, or all, as a tree")
	flags.StringVar(&t.host, "host", "", "show the variables of one `host`")
	cmdline.CompleteFlag(cmd, "host", t.CompleteTarget)
	flags.BoolVar(&t.withVars, "vars", false, "with --graph, show variables too")
	flags.BoolVar(&a.Config.InventoryExport, "export", a.Config.InventoryExport, "show each variable where it is set, not under every host")
	flags.BoolVarP(&t.yaml, "yaml", "y", false, "write YAML, not JSON")
	flags.BoolVar(&t.toml, "toml", false, "write TOML, not JSON")
	flags.StringVar(&t.file, "output", "", "write to this `file`")
	t.InventoryFlags(cmd)
	t.PlaybookDirFlag(cmd)
	return cmd
}

func (t *inventoryTool) run(ctx context.Context, args []string) error {
	switch {
	case t.list && t.graph, t.host != "" && (t.list || t.graph):
		return t.BadOptions("Conflicting options used, only one of --host, --graph or --list can be used at the same time.")
	case !t.list && !t.graph && t.host == "":
		return t.BadOptions("No action selected, at least one of --host, --graph or --list needs to be specified.")
	case !t.AsAnsible && (t.file == string(report.JSON) || t.file == string(report.YAML)):
		return cmdline.Usagef("here --output names a file, as for ansible-inventory: write ./%s for that, or --yaml for the format", t.file)
	}
	// Most of what a listing allocates is in use until it is printed, so frequent collections would free little.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	pattern := "all"
	if len(args) > 0 {
		pattern = args[0]
	}
	return t.With(ctx, func(w *workspace.Workspace) error {
		text, err := t.text(w, pattern)
		if err != nil {
			return err
		}
		if t.file != "" {
			return t.Save(t.file, []byte(text), app.SameMode)
		}
		t.Console.Print(text)
		return nil
	})
}

func (t *inventoryTool) text(w *workspace.Workspace, group string) (string, error) {
	listing := inventory.Listing{
		Inventory: w.Inventory, PlaybookDirs: []string{cmp.Or(t.Config.PlaybookDir, ".")}, Export: t.Config.InventoryExport, YAML: t.yaml,
		TOML: t.toml && !t.yaml, Extra: w.Vars.Extra,
	}
	switch {
	case t.graph:
		if _, found := w.Inventory.Members(group); !found {
			return "", t.BadOptions("Pattern must be valid group name when using --graph")
		}
		return listing.Graph(group, t.withVars)
	case t.host != "":
		hosts, warnings, err := hostpattern.Resolve(w.Inventory, t.host, "")
		for _, warning := range warnings {
			w.Warn(warning)
		}
		if err != nil || len(hosts) != 1 {
			return "", cmp.Or(err, t.BadOptions("You must pass a single valid host to --host parameter"))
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

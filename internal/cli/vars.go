package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/explain"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/cli/session"
	"example.com/drover/internal/lang/value"
)

func varsCommand(a *app.App) *cobra.Command {
	s := &session.Session{App: a}
	var book string
	cmd := a.Command("vars HOST [NAME]", "Show a host's variables: the value that wins, and each that it overrides",
		cmdline.Between([]string{"HOST"}, 2),
		func(ctx context.Context, args []string) error {
			return s.With(ctx, func(w *workspace.Workspace) error { return showVars(ctx, s, w, args[0], append(args, "")[1], book) })
		})
	cmd.Long = cmd.Short + `.

With NAME, its templates are evaluated too. Passwords and what comes from a vault
are masked. No host is reached, so the only facts are those in the fact cache.`
	cmd.Example = "  drover vars web01 http_port --playbook site.yml"
	cmd.ValidArgsFunction = s.CompleteFirstTarget
	cmd.Flags().StringVar(&book, "playbook", "", "count the plays and roles of this `playbook` too")
	cmdline.CompleteFlag(cmd, "playbook", session.CompletePlaybook)
	s.InventoryFlags(cmd)
	s.PlaybookDirFlag(cmd)
	cmdline.FormatFlag(cmd, &s.Output.Format)
	return cmd
}

func showVars(ctx context.Context, s *session.Session, w *workspace.Workspace, hostName, name, book string) error {
	host := w.Inventory.Host(hostName)
	if host == nil {
		return app.ExitError{Code: app.ExitNoHosts, Cause: fmt.Errorf("the inventory has no host %s", value.Repr(hostName))}
	}
	variables, err := explain.Variables(ctx, w, host, name, book)
	switch {
	case err != nil:
		return err
	case len(variables) == 0 && name != "":
		return app.ExitError{Code: app.ExitNoHosts, Cause: fmt.Errorf("nothing sets %s for %s", name, hostName)}
	case s.Output.Format != cmdline.Text:
		return s.Console.Encode(report.Format(s.Output.Format), variables)
	}
	var text strings.Builder
	for i, v := range variables {
		if i > 0 {
			text.WriteString("\n")
		}
		if v.Within != "" && (i == 0 || v.Within != variables[i-1].Within) {
			text.WriteString("# " + v.Within + "\n")
		}
		describeVariable(&text, v)
	}
	s.Console.Print(text.String())
	return nil
}

func describeVariable(text *strings.Builder, v explain.Variable) {
	fmt.Fprintf(text, "%s = %s\n", v.Name, value.Repr(v.Value))
	if v.Problem != "" {
		fmt.Fprintf(text, "  not evaluated: %s\n", v.Problem)
	}
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	for i, d := range v.Definitions {
		cells := []string{"  over", where(value.Position{File: d.File, Line: d.Line}), d.Source, value.Repr(d.Value)}
		if i == 0 {
			cells[0] = "  from"
			if value.Equal(d.Value, v.Value) {
				cells = slices.Delete(cells, 3, 4)
			}
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // it writes to memory
}

// where spells a position briefly.
func where(at value.Position) string {
	at.File = relative(at.File)
	return at.String()
}

// relative shortens the path of a file that is under the working folder.
func relative(file string) string {
	dir, _ := os.Getwd() // without one, no path is under it
	if short, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(short) {
		return short
	}
	return file
}

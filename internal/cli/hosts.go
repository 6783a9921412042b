package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/cli/session"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/job"
)

// withoutAgent is the state of a host that only the inventory has.
const withoutAgent api.Presence = "inventory"

type hostsTool struct {
	session.Session
	target             session.TargetFlags
	fold, names, drift bool
}

func hostsCommand(a *app.App) *cobra.Command {
	t := &hostsTool{Session: session.Session{App: a}}
	cmd := a.Command("hosts [TARGET]", "List the hosts that match a target, and how their agents stand", cmdline.Between(nil, 1), t.run)
	cmd.Example = "  drover hosts 'web:&prod:!db1' -i inventory.ini\n  drover hosts --match grain os:Debian"
	cmd.ValidArgsFunction = t.CompleteFirstTarget
	t.InventoryFlags(cmd)
	t.target.Register(cmd)
	cmdline.FormatFlag(cmd, &t.Output.Format)
	cmd.Flags().BoolVar(&t.names, "names", false, "write only the names")
	cmd.Flags().BoolVar(&t.fold, "fold", false, "write one line, with ranges such as web[01-40]")
	cmd.Flags().BoolVar(&t.drift, "drift", false, "list the hosts that differ from a playbook which the server checks, and in which tasks")
	cmd.MarkFlagsMutuallyExclusive("fold", "output")
	cmd.MarkFlagsMutuallyExclusive("drift", "fold", "names")
	return cmd
}

func (t *hostsTool) run(ctx context.Context, args []string) error {
	if len(args) == 0 && t.target.Match != "" {
		return cmdline.Usagef("--match needs a TARGET")
	}
	pattern := append(args, "all")[0]
	return t.With(ctx, func(w *workspace.Workspace) error {
		hosts, _, err := t.Resolve(ctx, w, t.target, pattern)
		if err != nil {
			return err
		}
		if t.drift {
			return t.showDrift(ctx, w, hosts)
		}
		listed := describeHosts(w, hosts, len(args) == 0 && w.Limit == "" && !t.names && !t.fold)
		if err := t.show(listed); err != nil || len(listed) > 0 {
			return err
		}
		return t.CheckMatched(w, hosts, pattern)
	})
}

// describeHosts returns the state of each host. withPending adds the pending agents, which no target matches.
func describeHosts(w *workspace.Workspace, hosts []*inventory.Host, withPending bool) (listed []api.Host) {
	for _, host := range hosts {
		i, found := slices.BinarySearchFunc(w.Agents, host.Name, func(agent api.Host, name string) int { return cmp.Compare(agent.ID, name) })
		if found && w.Agents[i].State != api.Pending {
			listed = append(listed, w.Agents[i])
		} else {
			listed = append(listed, api.Host{ID: host.Name, State: withoutAgent})
		}
	}
	for _, agent := range w.Agents {
		if withPending && agent.State == api.Pending {
			listed = append(listed, agent)
		}
	}
	return listed
}

func (t *hostsTool) show(listed []api.Host) error {
	names := make([]string, len(listed))
	rows := make([][]string, len(listed))
	for i, host := range listed {
		names[i] = host.ID
		rows[i] = []string{host.ID, string(host.State), cmp.Or(host.Address, "-"), app.FormatTime(host.LastContact)}
	}
	switch {
	case t.Output.Format != cmdline.Text && t.names:
		return t.Console.Encode(report.DocumentFormat(t.Output.Format), names)
	case t.Output.Format != cmdline.Text:
		return t.Encode(report.DocumentFormat(t.Output.Format), append([]api.Host{}, listed...))
	case len(names) == 0:
	case t.fold:
		t.Console.Print(job.Fold(names) + "\n")
	case t.names || !t.SpansAgents:
		t.Console.Print(strings.Join(names, "\n") + "\n")
	default:
		t.Table([]string{"HOST", "STATE", "ADDRESS", "LAST CONTACT"}, rows)
	}
	return nil
}

func (t *hostsTool) showDrift(ctx context.Context, w *workspace.Workspace, hosts []*inventory.Host) error {
	drifts, err := w.Client.Drift(ctx)
	if err != nil {
		return err
	}
	chosen := make(map[string]bool, len(hosts))
	for _, host := range hosts {
		chosen[host.Name] = true
	}
	drifts = slices.DeleteFunc(drifts, func(d api.Drift) bool { return !chosen[d.Host] })
	if t.Output.Format != cmdline.Text {
		return t.Encode(report.DocumentFormat(t.Output.Format), drifts)
	}
	var rows [][]string
	for _, d := range drifts {
		for _, task := range d.Tasks {
			rows = append(rows, []string{d.Host, d.Playbook, app.FormatTime(d.Since), task})
		}
	}
	t.Table([]string{"HOST", "PLAYBOOK", "SINCE", "TASK"}, rows)
	return nil
}

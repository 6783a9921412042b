package adhoc

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/session"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
	saltargs "example.com/drover/internal/salt/args"
)

// CallCommand returns `drover call`.
func CallCommand(a *app.App) *cobra.Command {
	r := &adHoc{Session: session.Session{App: a, NoServer: true}}
	where := new(app.AgentFlags)
	var cmd *cobra.Command
	cmd = a.Command("call FUNCTION [ARG | KEY=VALUE]...", "Run a command or a module on this machine", nil,
		func(ctx context.Context, words []string) error {
			if where.ProxyID == "" && cmd.Flags().Changed("proxyid") {
				return cmdline.Usagef("--proxyid needs a device's id")
			}
			if done, err := r.callAsAgent(ctx, where, words); done || err != nil {
				return err
			}
			if where.ProxyID != "" { // what follows would run on this machine
				return cmdline.Usagef("--proxyid takes a device's id and one of its functions, with no -m, -a, --become, --stream or -B")
			}
			// What follows has neither the agent's id nor its roots.
			if m := workspace.Builtin().Modules.Find(r.function(words)); m != nil && m.NeedsRoots {
				return cmdline.Usagef("%s runs as this host's agent, so it takes no -m, -a, --become, --stream or -B; for root, use sudo", m.Name)
			}
			r.Options.InventoryData = value.NewDict(0)
			return r.run(ctx, append([]string{"localhost"}, words...))
		})
	cmd.Long = cmd.Short + ".\n\nIt needs no daemon. Salt's functions have the agent's id, grains and modules, and\n" +
		"the pillar and files of the server that it has joined."
	cmd.Example = "  drover call grains.get os\n  drover call setup filter='ansible_distribution*'\n  drover call -b file path=/srv/app state=directory"
	cmd.ValidArgsFunction = session.CompleteCall
	r.taskFlags(cmd)
	where.Register(cmd)
	r.VariableFlags(cmd)
	r.WorkFlags(cmd)
	r.ReportFlags(cmd)
	return cmd
}

// callAsAgent runs one of Salt's functions, or a module that the agent has synced. It leaves the rest to a workspace.
func (r *adHoc) callAsAgent(ctx context.Context, where *app.AgentFlags, words []string) (done bool, err error) {
	becomes := r.Config.Become || r.Config.BecomeAskPass || r.Config.BecomePasswordFile != ""
	if len(words) == 0 || r.module+r.args != "" || becomes || r.Options.Stream || r.background > 0 {
		return false, nil
	}
	known := workspace.Builtin().Modules
	m := known.Find(words[0])
	if m != nil && !m.IsFunction() && where.ProxyID == "" {
		return false, nil
	}
	host, err := r.OpenCaller(ctx, where)
	if err != nil {
		return false, err
	}
	defer host.Close()
	if m == nil && !slices.Contains(host.Modules(), words[0]) && where.ProxyID == "" {
		return false, nil
	}
	j := new(job.Job)
	j.Work = job.Work{Check: r.Options.Check, Diff: r.Options.Diff, Limit: job.Seconds(r.Config.TaskTimeout.Seconds())}
	j.Calls, err = saltargs.Calls(known, words[0], words[1:], ",")
	if err == nil && m != nil {
		_, err = m.Bind(j.Calls[0].Positional(), j.Calls[0].Kwargs)
	}
	if err != nil {
		return false, err
	}
	r.Config.Verbosity += r.Verbosity
	name := cmp.Or(where.ProxyID, "localhost")
	tell, err := r.BeginJob(j, []string{name})
	if err != nil {
		return false, err
	}
	returned := host.Run(ctx, &j.Work)
	returned.Host = name
	tell(returned)
	return true, cmp.Or(r.Reports.Close(), r.ExitStatus())
}

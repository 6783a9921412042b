package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"example.com/drover/internal/agent"
	"example.com/drover/internal/agent/caller"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/lang/value"
	"example.com/drover/internal/protocol/job"
	saltargs "example.com/drover/internal/salt/args"
	"example.com/drover/internal/salt/conf"
)

// agentFlags say where this machine's agent is.
type agentFlags struct {
	dir, file, proxyID string
	local              bool
	// saltLayout says that dir is laid out as /etc/salt is.
	saltLayout bool
}

func (f *agentFlags) read(dir string) (settings *value.Dict, from string, err error) {
	if f.saltLayout {
		return conf.ReadMinion(dir)
	}
	return conf.Read(f.file, dir)
}

func (f *agentFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.dir, "dir", os.Getenv("DROVER_AGENT_DIR"), "the agent's `folder` (default "+agent.DefaultDir+")")
	cmd.Flags().StringVar(&f.file, "config", "", "the agent's configuration `file` (default: config.yml in its folder)")
	cmd.Flags().StringVar(&f.proxyID, "proxyid", "", "run on the device of this `id`; --dir and --config are then those of drover proxy")
	cmd.Flags().BoolVar(&f.local, "local", false, "use the file_roots and pillar_roots of that file, and no server")
}

// openCaller loads this machine's agent without its daemon. edit, if not nil, may change the configuration first.
func (a *app) openCaller(ctx context.Context, f *agentFlags, edit func(*agent.Config)) (*caller.Caller, error) {
	if f.proxyID != "" {
		return a.openDevice(ctx, f)
	}
	dir := cmp.Or(f.dir, agent.DefaultDir)
	if _, err := os.ReadDir(dir); f.dir == "" && errors.Is(err, fs.ErrPermission) {
		dir = filepath.Join(stateDir(), "agent") // the agent is root's, and much works without it
	}
	raw, from, err := f.read(dir)
	if err != nil {
		return nil, err
	}
	config, err := agent.NewConfig(dir, raw, from, slog.New(slog.NewTextHandler(a.stdio.Err, &slog.HandlerOptions{Level: slog.LevelError})))
	if err != nil {
		return nil, err
	}
	if edit != nil {
		edit(config)
	}
	return caller.Open(ctx, config, f.local)
}

func (a *app) callCommand() *cobra.Command {
	r := &adHoc{session: session{app: a, noServer: true}}
	where := new(agentFlags)
	var cmd *cobra.Command
	cmd = a.command("call FUNCTION [ARG | KEY=VALUE]...", "Run a command or a module on this machine", nil,
		func(ctx context.Context, words []string) error {
			if where.proxyID == "" && cmd.Flags().Changed("proxyid") {
				return usagef("--proxyid needs a device's id")
			}
			if done, err := r.callAsAgent(ctx, where, words); done || err != nil {
				return err
			}
			if where.proxyID != "" { // what follows would run on this machine
				return usagef("--proxyid takes a device's id and one of its functions, with no -m, -a, --become, --stream or -B")
			}
			r.options.InventoryData = value.NewDict(0)
			return r.run(ctx, append([]string{"localhost"}, words...))
		})
	cmd.Long = cmd.Short + ".\n\nIt needs no daemon. Salt's functions have the agent's id, grains and modules, and\n" +
		"the pillar and files of the server that it has joined."
	cmd.Example = "  drover call grains.get os\n  drover call setup filter='ansible_distribution*'\n  drover call -b file path=/srv/app state=directory"
	cmd.ValidArgsFunction = completeCall
	r.taskFlags(cmd)
	where.register(cmd)
	r.variableFlags(cmd)
	r.workFlags(cmd)
	r.reportFlags(cmd)
	return cmd
}

// callAsAgent runs one of Salt's functions, or a module that the agent has synced. It leaves the rest to a workspace.
func (r *adHoc) callAsAgent(ctx context.Context, where *agentFlags, words []string) (done bool, err error) {
	becomes := r.config.Become || r.config.BecomeAskPass || r.config.BecomePasswordFile != ""
	if len(words) == 0 || r.module+r.args != "" || becomes || r.options.Stream || r.background > 0 {
		return false, nil
	}
	known := workspace.Builtin().Modules
	m := known.Find(words[0])
	if m != nil && !m.IsFunction() && where.proxyID == "" {
		return false, nil
	}
	host, err := r.openCaller(ctx, where, nil)
	if err != nil {
		return false, err
	}
	defer host.Close()
	if m == nil && !slices.Contains(host.Modules(), words[0]) && where.proxyID == "" {
		return false, nil
	}
	j := new(job.Job)
	j.Work = job.Work{Check: r.options.Check, Diff: r.options.Diff, Limit: job.Seconds(r.config.TaskTimeout.Seconds())}
	if j.Calls, err = saltargs.Calls(known, words[0], words[1:], ","); err == nil && m != nil {
		_, err = m.Bind(j.Calls[0].Positional(), j.Calls[0].Kwargs)
	}
	if err != nil {
		return false, err
	}
	r.config.Verbosity += r.verbosity
	name := cmp.Or(where.proxyID, "localhost")
	tell, err := r.beginJob(j, []string{name})
	if err != nil {
		return false, err
	}
	returned := host.Run(ctx, &j.Work)
	returned.Host = name
	tell(returned)
	return true, cmp.Or(r.reports.Close(), r.exitStatus())
}

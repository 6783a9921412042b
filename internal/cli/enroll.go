package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/enroll"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/cli/session"
	"example.com/drover/internal/executor/helper/locate"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
)

// enrollTool is one run of `drover enroll`.
type enrollTool struct {
	session.Session
	target session.TargetFlags
}

func enrollCommand(a *app.App) *cobra.Command {
	r := &enrollTool{Session: session.Session{App: a, NoServer: true}}
	e := &enroll.Enroller{ConnectTimeout: time.Minute}
	cmd := a.Command("enroll TARGET", "Install or upgrade the agent over SSH, and join it to the server", cmdline.Exactly("TARGET"),
		func(ctx context.Context, args []string) error {
			r.Options.Server.Address = api.FromEnvironment()
			return r.With(ctx, func(w *workspace.Workspace) error { return r.enroll(ctx, w, e, args[0]) })
		})
	cmd.Long = cmd.Short + `.

Each host gets /usr/local/bin/drover-agent and a systemd service, with its name
in the inventory as its id, and is waited for until it is connected. Run again,
this changes nothing unless the drover-agent beside drover is another.
A host that has the package drover-agent keeps that program and its unit.
One that has no salt-call gets /usr/local/bin/salt-call, a link to the agent.`
	cmd.Example = "  drover enroll -i inventory.ini -b all\n  drover enroll -b dmz --server gateway.example.com:4555"
	cmd.ValidArgsFunction = r.CompleteTarget
	cmd.Flags().StringSliceVar(&e.Servers, "server", nil, "`addresses` at which these hosts reach the server, if not those that it advertises")
	cmd.Flags().Var(cmdline.Duration{Duration: &e.ConnectTimeout}, "wait", "how long each agent has to connect")
	r.InventoryFlags(cmd)
	r.PlaybookDirFlag(cmd)
	r.target.Register(cmd)
	r.WorkFlags(cmd)
	r.ConnectionFlags(cmd)
	cmdline.FormatFlag(cmd, &r.Output.Format, cmdline.JSONLines)
	cmd.Flags().StringVar(&r.Output.JUnit, "junit", "", "also write a JUnit report to this `file`")
	return cmd
}

func (r *enrollTool) enroll(ctx context.Context, w *workspace.Workspace, e *enroll.Enroller, pattern string) error {
	hosts, missing, err := r.Resolve(ctx, w, r.target, pattern)
	if err != nil {
		return err
	} else if len(missing) > 0 {
		return cmdline.Usagef("the inventory has no host %s", missing[0])
	}
	if err := r.CheckMatched(w, hosts, pattern); err != nil {
		return err
	}
	if _, err := w.Client.Server(ctx); err != nil { // before any host is touched
		return app.ServerError(err)
	}
	if err := r.StartAdHocReports(report.RunDocument, report.Merged); err != nil {
		return err
	}
	e.Runner = w.Runner
	e.Client = w.Client
	e.Helpers = &locate.Helpers{Path: r.Config.Helper, Self: true}
	info := &event.Task{Name: "enroll", Module: "enroll", At: session.CommandLine}
	w.Emit(event.TaskStarted{Task: info, Hosts: taskexec.Names(hosts)})
	taskexec.Each(hosts, r.Config.Forks, func(_ int, host *inventory.Host) {
		w.Emit(event.HostDone{Task: info, Result: e.Enroll(ctx, host)})
		w.Pool.Disconnect(host.Name)
	})
	return r.ExitStatus()
}

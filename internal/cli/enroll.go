package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/enroll"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/executor/helper/locate"
	"example.com/drover/internal/protocol/api"
	"example.com/drover/internal/protocol/event"
)

func (a *app) enrollCommand() *cobra.Command {
	r := &adHoc{session: session{app: a, noServer: true}}
	e := &enroll.Enroller{ConnectTimeout: time.Minute}
	cmd := a.command("enroll TARGET", "Install or upgrade the agent over SSH, and join it to the server", exactly("TARGET"),
		func(ctx context.Context, args []string) error {
			r.options.Server.Address = api.FromEnvironment()
			return r.with(ctx, func(w *workspace.Workspace) error { return r.enroll(ctx, w, e, args[0]) })
		})
	cmd.Long = cmd.Short + `.

Each host gets /usr/local/bin/drover-agent and a systemd service, with its name
in the inventory as its id, and is waited for until it is connected. Run again,
this changes nothing unless the drover-agent beside drover is another.
A host that has the package drover-agent keeps that program and its unit.`
	cmd.Example = "  drover enroll -i inventory.ini -b all\n  drover enroll -b dmz --server gateway.example.com:4555"
	cmd.ValidArgsFunction = r.completeTarget
	cmd.Flags().StringSliceVar(&e.Servers, "server", nil, "`addresses` at which these hosts reach the server, if not those that it advertises")
	cmd.Flags().Var(durationFlag{&e.ConnectTimeout}, "wait", "how long each agent has to connect")
	r.inventoryFlags(cmd)
	r.playbookDirFlag(cmd)
	r.target.register(cmd)
	r.workFlags(cmd)
	r.connectionFlags(cmd)
	formatFlag(cmd, &r.output.format, linesOutput)
	cmd.Flags().StringVar(&r.output.junit, "junit", "", "also write a JUnit report to this `file`")
	return cmd
}

func (r *adHoc) enroll(ctx context.Context, w *workspace.Workspace, e *enroll.Enroller, pattern string) error {
	hosts, missing, err := r.resolve(ctx, w, r.target, pattern)
	if err != nil {
		return err
	} else if len(missing) > 0 {
		return usagef("the inventory has no host %s", missing[0])
	}
	if err := r.checkMatched(w, hosts, pattern); err != nil {
		return err
	}
	if _, err := w.Client.Server(ctx); err != nil { // before any host is touched
		return serverError(err)
	}
	if err := r.startAdHocReports(report.RunDocument, report.Merged); err != nil {
		return err
	}
	e.Runner = w.Runner
	e.Client = w.Client
	e.Helpers = &locate.Helpers{Path: r.config.Helper, Self: true}
	info := &event.Task{Name: "enroll", Module: "enroll", At: commandLine}
	w.Emit(event.TaskStarted{Task: info, Hosts: taskexec.Names(hosts)})
	taskexec.Each(hosts, r.config.Forks, func(_ int, host *inventory.Host) {
		w.Emit(event.HostDone{Task: info, Result: e.Enroll(ctx, host)})
		w.Pool.Disconnect(host.Name)
	})
	return r.exitStatus()
}

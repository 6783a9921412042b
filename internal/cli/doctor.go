package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/drover/internal/ansible/inventory"
	"example.com/drover/internal/ansible/taskexec"
	"example.com/drover/internal/ansible/workspace"
	"example.com/drover/internal/cli/app"
	"example.com/drover/internal/cli/cmdline"
	"example.com/drover/internal/cli/doctor"
	"example.com/drover/internal/cli/report"
	"example.com/drover/internal/cli/session"
	"example.com/drover/internal/protocol/event"
)

type doctorTool struct {
	session.Session
	target      session.TargetFlags
	acknowledge bool
}

func doctorCommand(a *app.App) *cobra.Command {
	t := &doctorTool{Session: session.Session{App: a}}
	cmd := a.Command("doctor [TARGET]", "Say at which step each host cannot be reached, and how to mend it", cmdline.Between(nil, 1), t.run)
	cmd.Long = cmd.Short + `.

It connects as "drover run" would with the same flags, and changes nothing on a
host but the helper's cache. Become is tried if -b or the host's variables ask
for it. The exit codes are those of "drover run".

Without a target it examines the server: what its store has lost, and which
servers of its cluster are silent. It then exits 2 if it finds anything.`
	cmd.Example = "  drover doctor all -i inventory.ini\n  drover doctor web3 -u deploy -b -K\n  drover doctor"
	cmd.ValidArgsFunction = t.CompleteFirstTarget
	t.InventoryFlags(cmd)
	t.PlaybookDirFlag(cmd)
	t.target.Register(cmd)
	t.BecomeFlags(cmd)
	t.ConnectionFlags(cmd)
	cmd.Flags().BoolVar(&t.acknowledge, "acknowledge", false, "show the server's losses for the last time")
	cmdline.FormatFlag(cmd, &t.Output.Format)
	return cmd
}

func (t *doctorTool) run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return t.examineServer(ctx)
	} else if t.acknowledge {
		return errors.New("--acknowledge is for the server, and takes no target")
	}
	pattern := args[0]
	started := time.Now()
	t.Options.Server.Pending = true
	t.Options.Server.About = session.DescribeRun(taskexec.ProbeFunction, pattern, false)
	t.Options.Server.About.Match = t.target.Match
	return t.With(ctx, func(w *workspace.Workspace) error {
		if t.SpansAgents {
			t.warnOfServer(ctx, w)
		}
		hosts, missing, err := t.Resolve(ctx, w, t.target, pattern)
		if err != nil {
			return err
		}
		if len(missing) > 0 {
			w.Warn("no such host: " + strings.Join(missing, ", "))
		}
		if err := t.CheckMatched(w, hosts, pattern); err != nil && t.SpansAgents {
			err = fmt.Errorf("%w; the server hides agents that you may not use: see `drover login --status`", err)
			return app.ExitError{Code: app.ExitNoHosts, Cause: err}
		} else if err != nil {
			return err
		}
		findings := t.examine(ctx, w, hosts)
		if ctx.Err() != nil {
			return ctx.Err() // a step that was cut short has not failed
		}
		t.Outcomes.Lost = len(missing) > 0
		for _, f := range findings {
			t.Outcomes.Failed = t.Outcomes.Failed || f.Outcome == event.Failed
			t.Outcomes.Lost = t.Outcomes.Lost || f.Outcome.Lost()
		}
		if t.Output.Format == cmdline.Text {
			report.Findings(t.Console, t.ReportOptions(), findings, time.Since(started))
		} else if err := t.Encode(report.DocumentFormat(t.Output.Format), map[string][]doctor.Finding{"hosts": findings}); err != nil {
			return err
		}
		return t.ExitStatus()
	})
}

func (t *doctorTool) examine(ctx context.Context, w *workspace.Workspace, hosts []*inventory.Host) []doctor.Finding {
	if t.Console.IsTerminal() && t.Output.Format == cmdline.Text {
		t.Reports = report.Several{report.Progress(t.Console)}
	}
	info := &event.Task{At: session.CommandLine, Name: "doctor", Module: taskexec.ProbeFunction}
	w.Emit(event.TaskStarted{Task: info, Hosts: taskexec.Names(hosts)})
	findings := make([]doctor.Finding, len(hosts))
	taskexec.Each(hosts, t.Config.Forks, func(i int, host *inventory.Host) {
		probe := w.Probe(ctx, host)
		w.Emit(event.HostDone{Task: info, Result: probe.Result})
		f := doctor.Diagnose(probe, w.Agents)
		f.Message, f.Advice, f.Command = w.Secrets.Text(f.Message), w.Secrets.Text(f.Advice), w.Secrets.Text(f.Command)
		findings[i] = f
	})
	return findings
}
